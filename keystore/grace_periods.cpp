#include "keystore/grace_periods.h"

#include <algorithm>

namespace slicegate::keystore {

// Past this, a device is not noted. Its next frame brings it again.
constexpr std::size_t kMaxFirstFrames = 1 << 20;

void GracePeriods::note_first_frames(std::span<const DeviceId> ids) {
  const std::lock_guard lock(first_frames_mutex_);
  if (first_frames_.size() < kMaxFirstFrames) {
    first_frames_.insert(first_frames_.end(), ids.begin(), ids.end());
  }
}

void GracePeriods::time_provisional_grace(DeviceId id, std::int64_t retires_at, Duration ends_at) {
  const auto known = provisional_.find(id);
  if (known != provisional_.end() && known->second.retires_at == retires_at) return;
  provisional_[id] = {retires_at, ends_at};
  first_provisional_end_ = std::min(first_provisional_end_, ends_at);
}

const GracePeriods::ProvisionalGrace* GracePeriods::provisional_grace_of(const Row& row) const {
  const auto found = provisional_.find(row.id);
  const bool matches =
      row.grace && found != provisional_.end() && row.retires_at == found->second.retires_at;
  return matches ? &found->second : nullptr;
}

void GracePeriods::start_noted() {
  std::vector<DeviceId> ids;
  {
    const std::lock_guard lock(first_frames_mutex_);
    ids.swap(first_frames_);
  }
  if (ids.empty()) return;
  const std::lock_guard lock(mutex_);
  const ClockReading now = file_.clock().read();
  devices_.edit(ids, {std::string(kDaemonActor)}, "", Urgency::ordinary,
                [&](DeviceId id, History& history) {
                  Row* newer = history.newest_live();
                  if (history.live_count() < 2 || !newer->grace) return;
                  Row* older = history.oldest_live();
                  const Duration grace(*std::exchange(newer->grace, std::nullopt));
                  older->retires_at = to_micros(now.latest + grace);
                  if (now.confirmed) return;
                  older->grace = grace.count();
                  time_provisional_grace(id, *older->retires_at, now.monotonic + grace);
                });
}

// Finds the provisional periods that an earlier run or another replica left. How long they have run
// is unknown, so they start again. This reads every retiring row, so it is done rarely.
void GracePeriods::adopt_provisional_graces(const ClockReading& now) {
  if (now.monotonic < next_grace_scan_) return;
  auto reader = file_.read();
  Statement query(reader.database(),
                  "SELECT device_id, retires_at, grace FROM keys INDEXED BY keys_retiring "
                  "WHERE retires_at IS NOT NULL AND grace IS NOT NULL AND length(device_id) = 8");
  while (query.step()) {
    time_provisional_grace(id_of(query), query.number(1),
                           now.monotonic + Duration(query.number(2)));
  }
  next_grace_scan_ = now.monotonic + CheckedClock::kConfirmAfter;
}

void GracePeriods::retire_by_date(const ClockReading& now) {
  std::vector<DeviceId> due;
  {
    auto reader = file_.read();
    Statement query(reader.database(),
                    "SELECT device_id FROM keys "
                    "WHERE retires_at <= ? AND grace IS NULL AND length(device_id) = 8");
    for (query.with(to_micros(now.wall)); query.step();) due.push_back(id_of(query));
  }
  retire_after_grace(due, [&](const Row& row) {
    return !row.grace && row.retires_at && *row.retires_at <= to_micros(now.wall);
  });
}

void GracePeriods::retire_by_monotonic_time(const ClockReading& now) {
  if (now.monotonic < first_provisional_end_) return;
  std::vector<DeviceId> due;
  Duration next_end = Duration::max();
  for (const auto& [id, grace] : provisional_) {
    if (grace.ends_at <= now.monotonic) {
      due.push_back(id);
    } else {
      next_end = std::min(next_end, grace.ends_at);
    }
  }
  retire_after_grace(due, [&](const Row& row) { return provisional_grace_of(row) != nullptr; });
  for (const DeviceId id : due) provisional_.erase(id);
  first_provisional_end_ = next_end;
}

void GracePeriods::retire_after_grace(std::span<const DeviceId> ids,
                                      const std::function<bool(const Row&)>& is_due) {
  if (ids.empty()) return;
  devices_.edit(ids, {std::string(kDaemonActor)}, "retire after grace", Urgency::urgent,
                [&](DeviceId, History& history) {
                  Row* older = history.oldest_live();
                  if (older != nullptr && is_due(*older)) history.retire(*older);
                });
}

void GracePeriods::confirm_provisional_graces(const ClockReading& now) {
  if (provisional_.empty()) return;
  std::vector<DeviceId> ids;
  ids.reserve(provisional_.size());
  for (const auto& entry : provisional_) ids.push_back(entry.first);
  devices_.edit(
      ids, {std::string(kDaemonActor)}, "", Urgency::ordinary, [&](DeviceId, History& history) {
        Row* older = history.oldest_live();
        const ProvisionalGrace* grace = older != nullptr ? provisional_grace_of(*older) : nullptr;
        if (grace == nullptr) return;
        older->retires_at = to_micros(now.wall + (grace->ends_at - now.monotonic));
        older->grace.reset();
      });
  provisional_.clear();
  first_provisional_end_ = Duration::max();
}

void GracePeriods::retire_expired() {
  const std::lock_guard lock(mutex_);
  const ClockReading now = file_.clock().read();
  adopt_provisional_graces(now);
  retire_by_monotonic_time(now);
  if (!now.confirmed) return;
  retire_by_date(now);
  confirm_provisional_graces(now);
}

}  // namespace slicegate::keystore
