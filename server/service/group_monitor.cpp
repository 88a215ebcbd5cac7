#include "server/service/group_monitor.h"

#include "util/log.h"

namespace slicegate::service {
namespace {

using namespace std::chrono_literals;
using keystore::GroupNumber;
using Steady = std::chrono::steady_clock;

constexpr auto kShortestInterval = 2s, kLongestInterval = 60s;
// Within those limits, the interval is this many times as long as a count takes.
constexpr int kPausePerCount = 100;

template <class Map>
typename Map::mapped_type value_or_zero(const Map& map, GroupNumber number) {
  const auto found = map.find(number);
  return found == map.end() ? typename Map::mapped_type{} : found->second;
}

std::vector<GroupStats> all_stats(const keystore::Groups& groups,
                                  const pipeline::GroupDevices& devices,
                                  const pipeline::GroupMessages::Counts& messages) {
  std::vector<GroupStats> stats;
  stats.reserve(groups.size());
  for (GroupNumber number = 0; stats.size() < groups.size(); ++number) {
    const pipeline::DeviceCounts counts = value_or_zero(devices, number);
    stats.push_back({groups[number].name, groups[number].silent_after, counts.devices,
                     counts.silent, value_or_zero(messages, number)});
  }
  return stats;
}

}  // namespace

GroupMonitor::GroupMonitor(const Backend& backend)
    : backend_(backend), counting_("groups", kShortestInterval, [this] { count_in_background(); }) {
  counting_.wake();
}

pipeline::GroupDevices GroupMonitor::count_devices(const keystore::Scope& scope) {
  const std::lock_guard counting(counting_mutex_);
  const std::shared_ptr<const keystore::Groups> groups = backend_.keystore.groups.all();
  const Time now = system_time();
  pipeline::SilenceLimits limits;
  for (std::size_t i = 0; i < groups->size(); ++i) {
    const auto number = static_cast<GroupNumber>(i);
    const std::optional<Duration>& silent_after = (*groups)[i].silent_after;
    if (silent_after && scope.includes(number)) limits[number] = now - *silent_after;
  }
  pipeline::GroupDevices counts = backend_.diagnosis.count_devices(limits);
  if (scope.is_limited()) return counts;
  const std::lock_guard lock(mutex_);
  last_count_ = std::make_shared<pipeline::GroupDevices>(counts);
  return counts;
}

void GroupMonitor::count_in_background() {
  const Steady::time_point started = Steady::now();
  if (started < next_count_at_ || !backend_.health.is_current()) return;
  try {
    count_devices({});
  } catch (const Error& error) {  // the cluster reports its own faults
    return log(Level::debug, "{}", error.what());
  }
  next_count_at_ = started + std::min<Steady::duration>(kPausePerCount * (Steady::now() - started),
                                                        kLongestInterval);
}

std::vector<GroupStats> GroupMonitor::count(const keystore::Scope& scope,
                                            const pipeline::GroupMessages::Counts& messages) {
  const pipeline::GroupDevices devices = count_devices(scope);
  std::vector<GroupStats> listed;
  for (GroupNumber number = 0;
       GroupStats & group : all_stats(*backend_.keystore.groups.all(), devices, messages)) {
    const bool is_in_use = group.devices > 0 || group.silent_after;
    if (scope.is_limited() ? scope.includes(number) : is_in_use) listed.push_back(std::move(group));
    ++number;
  }
  std::ranges::sort(listed, {}, &GroupStats::name);
  return listed;
}

std::vector<GroupStats> GroupMonitor::for_metrics(
    std::size_t max_groups, const pipeline::GroupMessages::Counts& messages) const {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const pipeline::GroupDevices> devices = last_count_;
  lock.unlock();
  if (!devices) return {};
  std::vector<GroupStats> groups = all_stats(*backend_.keystore.groups.all(), *devices, messages);
  if (groups.size() <= max_groups) return groups;
  std::vector<GroupStats> shown;
  GroupStats others{std::string(kOtherGroups)};
  for (const bool has_setting : {true, false}) {
    for (const GroupStats& group : groups) {
      if (group.silent_after.has_value() != has_setting) continue;
      if (shown.size() < max_groups) {
        shown.push_back(group);
        continue;
      }
      others.devices += group.devices;
      others.silent += group.silent;
      others.messages += group.messages;
    }
  }
  shown.push_back(others);
  return shown;
}

}  // namespace slicegate::service
