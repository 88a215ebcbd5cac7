#include "keystore/floors.h"

#include <map>
#include <set>

#include "util/error.h"

namespace slicegate::keystore {
namespace {

// Returns nothing if the row has neither a version nor a counter, or the device has been deleted.
std::optional<std::uint8_t> version_of_floor(const NewKey& floor, History& history) {
  if (floor.version || !floor.last_counter || history.live_count() == 0) return floor.version;
  if (history.live_count() == 1) return history.newest_live()->version;
  throw Error(Fault::invalid,
              "line {} of the floors: device {} has key versions {} and {}, and the line does not "
              "say which one its counter belongs to; add a key_version column; nothing was changed",
              floor.line, to_hex(floor.id), history.oldest_live()->version,
              history.newest_live()->version);
}

void apply_floors(DeviceId id, std::span<const NewKey* const> floors, History& history,
                  FloorReport& report) {
  if (history.live_count() == 0) report.unknown_devices.push_back(id);
  std::set<std::uint8_t> given, unknown;
  for (const NewKey* floor : floors) {
    const std::optional<std::uint8_t> version = version_of_floor(*floor, history);
    if (!version) continue;
    given.insert(*version);
    if (!floor->last_counter) continue;
    if (Row* row = history.find(*version)) {
      row->first_counter = std::max(row->first_counter, std::uint64_t{*floor->last_counter} + 1);
    } else if (history.live_count() > 0 && unknown.insert(*version).second) {
      report.unknown_versions.push_back({id, *version});
    }
  }
  for (const Row& row : history.rows) {
    if (!row.is_live() || given.empty() || given.contains(row.version)) continue;
    report.omitted_versions.push_back({id, row.version});
  }
}

}  // namespace

FloorReport raise_floors(DeviceStore& devices, std::span<const NewKey> floors, const Actor& actor) {
  std::map<DeviceId, std::vector<const NewKey*>> by_id;
  std::vector<DeviceId> ids;
  for (const NewKey& floor : floors) by_id[ids.emplace_back(floor.id)].push_back(&floor);
  FloorReport report;
  report.raised = devices.edit(
      ids, actor, "raise floors", Urgency::ordinary,
      [&](DeviceId id, History& history) { apply_floors(id, by_id[id], history, report); });
  return report;
}

}  // namespace slicegate::keystore
