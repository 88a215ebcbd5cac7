// The log of accepted messages as subscribers see it, with the named consumers' positions.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/journal/log.h"
#include "util/error.h"

namespace slicegate::journal {

using Consumers = std::map<std::string, Sequence, std::less<>>;

class Feed : public Log {
 public:
  static constexpr std::size_t kMaxConsumers = 1000;

  // Updates the extent and the consumers with every change that any process made before this call.
  virtual void refresh() = 0;
  // Waits until the log has entries after `position`. Returns false on timeout.
  virtual bool wait_past(Sequence position, Duration timeout) const = 0;
  // Returns a position before which every entry is older than `time`, without reading any record.
  // It is the start of the segment, or the span between index points, that contains that time.
  [[nodiscard]] virtual Sequence position_before(Time time) const = 0;

  [[nodiscard]] virtual Consumers consumers() const = 0;
  // Durably stores a consumer's position, or deletes the consumer if `position` is nullopt.
  virtual void set_consumer(const std::string& name, std::optional<Sequence> position) = 0;

 protected:
  // Returns `consumers` with the change of a `set_consumer` call applied. Throws Error if the
  // consumer to delete does not exist, or if there would be more than kMaxConsumers.
  static Consumers with_consumer(Consumers consumers, const std::string& name,
                                 std::optional<Sequence> position) {
    if (position) {
      consumers[name] = *position;
    } else if (consumers.erase(name) == 0) {
      throw Error(Fault::not_found, "there is no consumer \"{}\"", name);
    }
    if (position && consumers.size() > kMaxConsumers) {
      throw Error(Fault::over_limit,
                  "there are {} consumers already; delete one that is not in use", kMaxConsumers);
    }
    return consumers;
  }
};

}  // namespace slicegate::journal
