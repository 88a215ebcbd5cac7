// The changes to downlinks that no caller asks for: expiry, deleting old ones, and a restore.

#include "keystore/downlink_store.h"

namespace slicegate::keystore {

// Each transaction changes about this many downlinks, so that other changes come in between.
constexpr std::int64_t kDownlinksPerStep = 4096;

void DownlinkStore::maintain() {
  if (index_.last_event() == 0) return;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while ((expire_some() || delete_some_events()) && std::chrono::steady_clock::now() < deadline) {
  }
}

std::vector<DeviceId> DownlinkStore::select_devices(const char* sql, std::int64_t parameter) {
  auto reader = file_.read();
  Statement query(reader.database(), sql);
  std::vector<DeviceId> devices;
  for (query.with(parameter, kDownlinksPerStep); query.step();) devices.push_back(id_of(query));
  return devices;
}

// The clock need not be confirmed, since sending a command late is worse than expiring it early.
bool DownlinkStore::expire_some() {
  const Time now = file_.clock()();
  const std::vector<DeviceId> devices =
      select_devices("SELECT device_id FROM downlinks WHERE state < 2 AND expires_at <= ? LIMIT ?",
                     to_micros(now));
  if (devices.empty()) return false;
  commit(devices, Urgency::ordinary, Confirmation::unneeded, [&](Database&, DownlinkRows& rows) {
    for (const DeviceId device : devices) {
      rows.edit(device, [&](std::span<Downlink> downlinks) {
        for (Downlink& downlink : downlinks) {
          if (downlink.is_open() && downlink.expires_at <= now)
            downlink.state = DownlinkState::expired;
        }
      });
    }
  });
  return true;
}

// Deleting by age forgets idempotency keys, so it waits for a confirmed clock.
bool DownlinkStore::delete_some_events() {
  const ClockReading now = file_.clock().read();
  std::int64_t last = 0;
  std::vector<DeviceId> devices;
  {
    auto reader = file_.read();
    Statement query(reader.database(), "SELECT * FROM downlink_events ORDER BY number LIMIT ?");
    for (query.with(kDownlinksPerStep); query.step();) {
      const DownlinkEvent event = decode_downlink_event(query);
      const bool is_old = now.confirmed && now.wall - event.changed_at > limits_.event_age;
      if (!is_old && event.number > index_.last_event() - limits_.events) break;
      last = event.number;
      devices.push_back(event.device);
    }
  }
  if (devices.empty()) return false;
  sort_and_deduplicate(devices);
  const auto write = [&](Database& database) {
    Statement ended(database,
                    "DELETE FROM downlinks WHERE device_id = ? AND state >= 2 AND last_event <= ?");
    for (const DeviceId device : devices) ended.with(ByteView(id_bytes(device)), last).step();
    Statement(database, "DELETE FROM downlink_events WHERE number <= ?").with(last).step();
    return database.rows_changed() > 0;
  };
  changes_.commit({write, {.downlinks = devices}, Urgency::ordinary, Confirmation::unneeded});
  return true;
}

std::size_t DownlinkStore::after_restore(bool cancels) {
  const auto open = static_cast<std::size_t>(index_.open());
  changes_.commit({[](Database& database) {
    database.execute("UPDATE downlinks SET may_have_reached = 1 WHERE state < 2");
    return true;
  }});
  while (cancels) {
    const std::vector<DeviceId> devices = select_devices(
        "SELECT device_id FROM downlinks WHERE state < 2 AND expires_at > ? LIMIT ?", 0);
    if (devices.empty()) break;
    commit(devices, Urgency::ordinary, Confirmation::unneeded, [&](Database&, DownlinkRows& rows) {
      for (const DeviceId device : devices) rows.cancel(device);
    });
  }
  return open;
}

}  // namespace slicegate::keystore
