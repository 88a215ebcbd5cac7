// The tables of downlinks in SQLite. Each change of a downlink's state is also stored as an event,
// for apps to follow. Use these within one transaction. Every function throws Error.
#pragma once

#include "keystore/bulk_insert.h"
#include "keystore/downlink.h"
#include "keystore/staging.h"

namespace slicegate::keystore {

struct DownlinkTotals {
  std::int64_t open, last_event;

  static DownlinkTotals read(Database& database);
};

struct DownlinkEvent : DownlinkStatus {
  std::int64_t number;
};

// How many downlinks have entered each state.
using StateCounts = std::array<std::uint64_t, kDownlinkStateNames.size()>;

// These decode the current row of a `SELECT *` from `downlinks` or `downlink_events`.
Downlink decode_downlink(const Statement& query);
DownlinkEvent decode_downlink_event(const Statement& query);

class DownlinkRows {
 public:
  DownlinkRows(Database& database, Time now);

  // Returns a device's downlinks, oldest first.
  std::vector<Downlink> read(DeviceId device);
  // Returns those of the sorted devices that have a downlink in any state.
  std::vector<DeviceId> find_listed(std::span<const DeviceId> devices);
  void add(Downlink downlink);
  // Calls change(downlinks) with a device's downlinks, and stores the states that it has changed.
  template <class Change>
  void edit(DeviceId device, Change change) {
    std::vector<Downlink> downlinks = read(device);
    std::vector<DownlinkState> before(downlinks.size());
    std::ranges::transform(downlinks, before.begin(), &Downlink::state);
    change(std::span(downlinks));
    for (std::size_t i = 0; i < downlinks.size(); ++i) {
      if (downlinks[i].state != before[i]) update(downlinks[i], before[i]);
    }
  }
  // Cancels the device's open downlinks, or only the one with that id.
  void cancel(DeviceId device, std::optional<DownlinkId> id = std::nullopt);
  // Deletes a downlink that has ended.
  void remove(const Downlink& downlink);

  // Writes the buffered rows and the totals; call it last. Returns whether any state has changed.
  bool finish();

  [[nodiscard]] std::int64_t open() const { return totals_.open; }
  [[nodiscard]] const StateCounts& changes() const { return changes_; }

 private:
  void update(Downlink& downlink, DownlinkState before);
  std::int64_t add_event(const Downlink& downlink);
  void insert_new_downlinks();

  Database& database_;
  const Time now_;
  DownlinkTotals totals_;
  StateCounts changes_{};
  Statement select_, update_, delete_;
  // New rows are inserted many at a time.
  BulkInsert insert_, insert_events_;
  std::vector<Downlink> new_downlinks_;
  std::vector<DownlinkEvent> new_events_;
};

}  // namespace slicegate::keystore
