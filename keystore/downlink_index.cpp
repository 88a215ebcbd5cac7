#include "keystore/downlink_index.h"

namespace slicegate::keystore {

// A listening uplink waits for at most this many updates.
constexpr std::size_t kDevicesPerLock = 1024;

DownlinkIndex::Watcher::Watcher(const DownlinkIndex& index, std::function<void()> on_change)
    : index_(index) {
  const std::lock_guard lock(index.watchers_mutex_);
  entry_ = index.watchers_.insert(index.watchers_.end(), std::move(on_change));
}

DownlinkIndex::Watcher::~Watcher() {
  const std::lock_guard lock(index_.watchers_mutex_);
  index_.watchers_.erase(entry_);
}

DownlinkIndex::DownlinkIndex(KeystoreFile& file, ChangeLog& changes) : file_(file) {
  reload({.all_devices = true});
  changes.subscribe([this](const ChangeScope& scope) { reload(scope); });
}

void DownlinkIndex::add_row(const Statement& query, Summaries& summaries) {
  const auto state = static_cast<DownlinkState>(query.number(2));
  if (state == DownlinkState::delivered) return;
  Summary& summary = summaries[id_of(query)];
  if (state <= DownlinkState::sent) {
    summary.has_open = true;
  } else {
    summary.ended.push_back(static_cast<DownlinkId>(query.number(1)));
  }
}

// Deleting or moving a device cancels its downlinks, so a change of keys may concern the index too.
void DownlinkIndex::reload(const ChangeScope& scope) {
  if (!scope.all_devices && scope.downlinks.empty() && (scope.devices.empty() || open_ == 0))
    return;
  auto reader = file_.read();
  const std::lock_guard reloading(reload_mutex_);
  if (scope.all_devices) {
    Summaries all;
    Statement query(reader.database(), "SELECT device_id, id, state FROM downlinks");
    while (query.step()) add_row(query, all);
    const std::lock_guard lock(mutex_);
    devices_.swap(all);
  }
  std::vector<DeviceId> devices(scope.downlinks.begin(), scope.downlinks.end());
  std::ranges::copy_if(scope.devices, std::back_inserter(devices),
                       [&](DeviceId id) { return devices_.contains(id); });
  sort_and_deduplicate(devices);
  for (std::span<const DeviceId> rest = devices; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), kDevicesPerLock));
    reload_devices(reader.database(), some);
    rest = rest.subspan(some.size());
  }
  const DownlinkTotals totals = DownlinkTotals::read(reader.database());
  open_ = totals.open;
  if (last_event_.exchange(totals.last_event) == totals.last_event) return;
  const std::lock_guard lock(watchers_mutex_);
  for (const auto& on_change : watchers_) on_change();
}

void DownlinkIndex::reload_devices(Database& database, std::span<const DeviceId> devices) {
  Summaries some;
  Statement query(
      database,
      "SELECT device_id, id, state FROM downlinks WHERE device_id >= ? ORDER BY device_id");
  for_each_row_of(query, devices, [&] { add_row(query, some); });
  const std::lock_guard lock(mutex_);
  for (const DeviceId device : devices) devices_.erase(device);
  devices_.merge(some);
}

}  // namespace slicegate::keystore
