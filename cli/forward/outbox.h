// The items on their way to a broker or a webhook, and the interface to either.
#pragma once

#include <span>
#include <vector>

#include "cli/forward/health.h"
#include "util/files.h"
#include "util/limited_log.h"

namespace slicegate::forward {

// An Item is a message or a downlink's change of state, as the target gets it.
struct Item {
  std::string topic;  // empty for a webhook
  std::string json;
  std::string cursor;  // the position just after it
};

// The file for items that the target refuses. It is thread-safe, and throws Error.
class DeadLetters {
 public:
  explicit DeadLetters(Path path);

  // Appends one line for each item, and syncs the file.
  void add(std::span<const Item> items, const std::string& cause);

 private:
  const Path path_;
  const Descriptor file_;
  std::mutex mutex_;
  LimitedLog log_{Level::warning, 10};
};

// An Outbox holds the items that are being sent, and tracks how far they have been dealt with. One
// thread sends, and any may read the cursor.
class Outbox {
 public:
  // `dead_letters` may be null.
  Outbox(DeadLetters* dead_letters, RelayCounters& counters)
      : dead_letters_(dead_letters), counters_(counters) {}

  void fill(std::vector<Item> items);
  [[nodiscard]] std::span<const Item> pending() const { return pending_; }

  // These two remove the first `count` pending items. `refuse` moves them to the dead letters, or
  // throws Error if there is no such file.
  void confirm(std::size_t count);
  void refuse(std::size_t count, const std::string& cause);

  // The cursor is the position that may be committed. It is empty at first.
  [[nodiscard]] std::string cursor() const;
  void set_cursor(const std::string& cursor);

 private:
  void remove(std::size_t count);

  DeadLetters* const dead_letters_;
  RelayCounters& counters_;
  std::vector<Item> items_;
  std::span<const Item> pending_;
  mutable std::mutex mutex_;
  std::string cursor_;
};

// A Destination is a connection to the target. Its functions throw TransientError or Error.
class Destination {
 public:
  virtual ~Destination() = default;

  // Sends some of the pending items in order, and confirms or refuses each of them.
  virtual void send(Outbox& outbox) = 0;
  // This is called about once a second while there is nothing to send.
  virtual void keep_alive() {}
};

}  // namespace slicegate::forward
