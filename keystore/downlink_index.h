// An index in memory of the devices that have undelivered downlinks, so that the other devices'
// listening uplinks need no SQL. It follows the keystore's changes. Safe to use from any thread.
#pragma once

#include <list>
#include <unordered_map>

#include "keystore/change_log.h"
#include "keystore/downlink_rows.h"

namespace slicegate::keystore {

class DownlinkIndex {
 public:
  // While a Watcher exists, new downlink events call its `on_change`, which must not block.
  class Watcher {
   public:
    Watcher(const DownlinkIndex& index, std::function<void()> on_change);
    Watcher(const Watcher&) = delete;
    Watcher& operator=(const Watcher&) = delete;
    ~Watcher();

   private:
    const DownlinkIndex& index_;
    std::list<std::function<void()>>::iterator entry_;
  };

  DownlinkIndex(KeystoreFile& file, ChangeLog& changes);

  [[nodiscard]] std::shared_lock<FairMutex> read_lock() const { return std::shared_lock(mutex_); }
  // Whether the device has an open downlink, or `handled` names one that is not yet delivered. It
  // needs the lock.
  [[nodiscard]] bool concerns(DeviceId device, DownlinkId handled) const {
    if (devices_.empty()) return false;
    const auto found = devices_.find(device);
    return found != devices_.end() &&
           (found->second.has_open || std::ranges::count(found->second.ended, handled) > 0);
  }

  [[nodiscard]] std::int64_t open() const { return open_; }
  [[nodiscard]] std::int64_t last_event() const { return last_event_; }

 private:
  struct Summary {
    bool has_open = false;
    std::vector<DownlinkId> ended;  // those that ended without being delivered
  };
  using Summaries = std::unordered_map<DeviceId, Summary>;

  static void add_row(const Statement& query, Summaries& summaries);
  void reload(const ChangeScope& scope);
  void reload_devices(Database& database, std::span<const DeviceId> devices);

  KeystoreFile& file_;
  std::mutex reload_mutex_;
  mutable FairMutex mutex_;
  Summaries devices_;
  std::atomic<std::int64_t> open_ = 0, last_event_ = 0;
  mutable std::mutex watchers_mutex_;
  mutable std::list<std::function<void()>> watchers_;
};

}  // namespace slicegate::keystore
