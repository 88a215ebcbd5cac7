#include "server/pipeline/group_counts.h"

namespace slicegate::pipeline {
namespace {

// At most a tenth of a millisecond's work, which is how long a commit may have to wait.
constexpr std::size_t kSlotsPerLock = 1024;

class SilenceCounter {
 public:
  SilenceCounter(const keystore::KeyTable& table, const Windows& windows,
                 const SilenceLimits& limits)
      : table_(table),
        windows_(windows),
        limits_us_(limits.rbegin()->first + 1),
        silent_(limits_us_.size()) {
    for (const auto& [group, time] : limits) limits_us_[group] = to_micros(time);
  }

  // Returns the number of silent devices by their group's number.
  std::vector<std::uint64_t> count() && {
    for (std::size_t slot = 0; slot < table_.slots();) {
      const auto windows_lock = windows_.read_lock();
      const auto table_lock = table_.read_lock();
      for (const std::size_t end = std::min(slot + kSlotsPerLock, table_.slots()); slot < end;
           ++slot) {
        count_if_silent(static_cast<Slot>(slot));
      }
    }
    return std::move(silent_);
  }

 private:
  void count_if_silent(Slot slot) {
    const keystore::HotKey& key = table_.hot(slot);
    if (!key.live || key.disabled || key.usage != keystore::Usage::framed ||
        key.group >= limits_us_.size() || !limits_us_[key.group] || is_recent(slot)) {
      return;
    }
    // A device with two versions is counted at its newer one, unless the older is in use.
    bool counts = true;
    if (key.has_other_version) {
      table_.for_each_live_key(key.id, [&](Slot other) {
        if (table_.hot(other).version > key.version || is_recent(other)) counts = false;
      });
    }
    if (counts) ++silent_[key.group];
  }

  [[nodiscard]] bool is_recent(Slot slot) const {
    const keystore::HotKey& key = table_.hot(slot);
    const std::int64_t last_seen_us = windows_.last_seen_us(slot, key.id, key.version);
    return last_seen_us != 0 && last_seen_us > limits_us_[key.group];
  }

  const keystore::KeyTable& table_;
  const Windows& windows_;
  std::vector<std::optional<std::int64_t>> limits_us_;
  std::vector<std::uint64_t> silent_;
};

}  // namespace

GroupDevices count_devices(const keystore::KeyTable& table, const Windows& windows,
                           const SilenceLimits& limits) {
  std::vector<std::uint64_t> silent;
  if (!limits.empty()) silent = SilenceCounter(table, windows, limits).count();
  const std::vector<std::uint32_t> devices = table.devices_by_group();
  silent.resize(devices.size());
  GroupDevices counts;
  for (std::size_t group = 0; group < devices.size(); ++group) {
    if (devices[group] == 0) continue;
    // Devices may have left the group during the count.
    counts[static_cast<keystore::GroupNumber>(group)] = {
        devices[group], std::min<std::uint64_t>(silent[group], devices[group])};
  }
  return counts;
}

}  // namespace slicegate::pipeline
