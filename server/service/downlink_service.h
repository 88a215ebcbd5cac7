// Downlinks, and their changes of state. These need the send role.
#pragma once

#include "keystore/keystore.h"
#include "server/service/consumer_namespace.h"
#include "server/service/principal.h"

namespace slicegate::service {

struct DownlinkPage {
  std::vector<keystore::Downlink> downlinks;
  std::optional<std::int64_t> next;  // the `after` of the next page
};

struct DownlinkChanges {
  std::vector<keystore::DownlinkEvent> events;
  bool has_dropped;  // events before these were deleted before the caller came to them
};

struct WatchOptions {
  std::string consumer;  // may be empty
  std::optional<std::string> cursor;
  bool is_from_oldest;
};

class DownlinkService {
 public:
  static constexpr std::size_t kMaxBatch = 10'000;

  DownlinkService(keystore::Keystore& keystore, journal::Feed& feed, std::uint64_t journal_id);

  std::vector<keystore::QueueResult> queue(const Principal& caller,
                                           std::span<const keystore::NewDownlink> downlinks);
  std::size_t cancel(const Principal& caller, std::span<const keystore::DownlinkName> names);
  // Returns the downlinks that were queued while their devices were in the caller's groups.
  DownlinkPage list(const Principal& caller, std::optional<keystore::DeviceId> device,
                    std::int64_t after, std::size_t limit);

  // Returns the position that the options ask for, or else the consumer's, or else the end. A
  // consumer that does not exist is created there.
  std::int64_t start_of(const Principal& caller, const WatchOptions& options);
  void commit(const Principal& caller, const std::string& consumer, const std::string& cursor);
  // Returns the next events, if there are any, and moves the position past them.
  DownlinkChanges changes(const Principal& caller, std::int64_t& position);
  [[nodiscard]] bool has_events_after(std::int64_t position) const {
    return position < keystore_.downlinks.index().last_event();
  }

  [[nodiscard]] keystore::DownlinkIndex::Watcher watch(std::function<void()> on_change) const {
    return {keystore_.downlinks.index(), std::move(on_change)};
  }

  [[nodiscard]] std::string cursor_of(std::int64_t position) const {
    return cursors_.text(position);
  }
  [[nodiscard]] std::shared_ptr<const keystore::Groups> groups() const {
    return keystore_.groups.all();
  }

 private:
  keystore::Keystore& keystore_;
  journal::Feed& feed_;  // stores the consumers
  const journal::Cursors cursors_;
};

}  // namespace slicegate::service
