#include "keystore/downlink_rows.h"

#include "util/error.h"

namespace slicegate::keystore {
namespace {

DownlinkState decode_state(std::int64_t number) {
  if (number < 0 || number >= std::ssize(kDownlinkStateNames)) {
    throw Error(Fault::damaged,
                "the keystore is damaged: a downlink has no known state; restore a backup");
  }
  return static_cast<DownlinkState>(number);
}

}  // namespace

DownlinkTotals DownlinkTotals::read(Database& database) {
  Statement query(database, "SELECT open, last_event FROM downlink_totals");
  if (!query.step()) {
    throw Error(Fault::damaged, "{} has lost its count of downlinks; restore a backup",
                database.path().string());
  }
  return {query.number(0), query.number(1)};
}

Downlink decode_downlink(const Statement& query) {
  const ByteView sealed = query.bytes(7);
  return {{id_of(query), static_cast<DownlinkId>(query.number(2)), decode_state(query.number(3)),
           query.number(4) != 0, static_cast<GroupNumber>(query.number(5)),
           std::string(query.text(9)), from_micros(query.number(12))},
          query.number(1),
          static_cast<std::size_t>(query.number(6)),
          {sealed.begin(), sealed.end()},
          query.number(8),
          from_micros(query.number(10)),
          from_micros(query.number(11))};
}

DownlinkEvent decode_downlink_event(const Statement& query) {
  return {{id_of(query, 1), static_cast<DownlinkId>(query.number(2)), decode_state(query.number(3)),
           query.number(4) != 0, static_cast<GroupNumber>(query.number(5)),
           std::string(query.text(6)), from_micros(query.number(7))},
          query.number(0)};
}

DownlinkRows::DownlinkRows(Database& database, Time now)
    : database_(database),
      now_(now),
      totals_(DownlinkTotals::read(database)),
      select_(database, "SELECT * FROM downlinks WHERE device_id = ? ORDER BY number"),
      update_(database,
              "UPDATE OR FAIL downlinks SET state = ?, may_have_reached = ?, sealed_data = ?, "
              "changed_at = ?, last_event = ? WHERE device_id = ? AND number = ?"),
      delete_(database, "DELETE FROM downlinks WHERE device_id = ? AND number = ?"),
      insert_(database, "INSERT OR FAIL INTO downlinks", 14),
      insert_events_(database, "INSERT OR FAIL INTO downlink_events", 8) {}

std::vector<Downlink> DownlinkRows::read(DeviceId device) {
  insert_new_downlinks();
  const IdBytes id = id_bytes(device);
  std::vector<Downlink> downlinks;
  for (select_.with(ByteView(id)); select_.step();) downlinks.push_back(decode_downlink(select_));
  return downlinks;
}

std::vector<DeviceId> DownlinkRows::find_listed(std::span<const DeviceId> devices) {
  Statement query(database_,
                  "SELECT device_id FROM downlinks WHERE device_id >= ? ORDER BY device_id");
  std::vector<DeviceId> listed;
  for_each_row_of(query, devices, [&] {
    if (listed.empty() || listed.back() != id_of(query)) listed.push_back(id_of(query));
  });
  return listed;
}

void DownlinkRows::add(Downlink downlink) {
  downlink.number = add_event(downlink);
  new_downlinks_.push_back(std::move(downlink));
  ++totals_.open;
}

void DownlinkRows::insert_new_downlinks() {
  std::vector<IdBytes> ids;
  ids.reserve(new_downlinks_.size());
  const std::int64_t now = to_micros(now_);
  insert_.run<Downlink>(new_downlinks_, [&](const Downlink& each, auto bind) {
    bind(ByteView(ids.emplace_back(id_bytes(each.device))), each.number, std::int64_t{each.id},
         static_cast<std::int64_t>(each.state), std::int64_t{each.may_have_reached},
         std::int64_t{each.group}, static_cast<std::int64_t>(each.data_bytes),
         ByteView(each.sealed_data), each.data_hash, std::string_view(each.idempotency_key), now,
         to_micros(each.expires_at), now, each.number);
  });
  new_downlinks_.clear();
}

void DownlinkRows::update(Downlink& downlink, DownlinkState before) {
  if (before <= DownlinkState::sent && !downlink.is_open()) --totals_.open;
  update_
      .with(static_cast<std::int64_t>(downlink.state), std::int64_t{downlink.may_have_reached},
            downlink.is_open() ? ByteView(downlink.sealed_data) : ByteView(), to_micros(now_),
            add_event(downlink), ByteView(id_bytes(downlink.device)), downlink.number)
      .step();
}

std::int64_t DownlinkRows::add_event(const Downlink& downlink) {
  new_events_.push_back({downlink, ++totals_.last_event});
  ++changes_[static_cast<std::size_t>(downlink.state)];
  return totals_.last_event;
}

void DownlinkRows::cancel(DeviceId device, std::optional<DownlinkId> id) {
  edit(device, [&](std::span<Downlink> downlinks) {
    for (Downlink& downlink : downlinks) {
      if (downlink.is_open() && (!id || downlink.id == id))
        downlink.state = DownlinkState::cancelled;
    }
  });
}

void DownlinkRows::remove(const Downlink& downlink) {
  delete_.with(ByteView(id_bytes(downlink.device)), downlink.number).step();
}

bool DownlinkRows::finish() {
  if (changes_ == StateCounts{}) return false;
  insert_new_downlinks();
  std::vector<IdBytes> ids;
  ids.reserve(new_events_.size());
  insert_events_.run<DownlinkEvent>(new_events_, [&](const DownlinkEvent& event, auto bind) {
    bind(event.number, ByteView(ids.emplace_back(id_bytes(event.device))), std::int64_t{event.id},
         static_cast<std::int64_t>(event.state), std::int64_t{event.may_have_reached},
         std::int64_t{event.group}, std::string_view(event.idempotency_key), to_micros(now_));
  });
  Statement(database_, "UPDATE downlink_totals SET open = ?, last_event = ?")
      .with(totals_.open, totals_.last_event)
      .step();
  return true;
}

}  // namespace slicegate::keystore
