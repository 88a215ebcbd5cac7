// Counts each group's devices, silent devices and messages. Safe to use from any thread.
#pragma once

#include "server/service/backend.h"
#include "server/service/stats.h"
#include "util/periodic_task.h"

namespace slicegate::service {

class GroupMonitor {
 public:
  // The metrics add up the groups that have no series of their own under this name.
  static constexpr std::string_view kOtherGroups = "(other)";

  explicit GroupMonitor(const Backend& backend);

  // Counts now, and returns the scope's groups in order of name. For an unlimited scope, it omits
  // groups with no devices and no setting. Throws Error if a partition cannot be reached.
  std::vector<GroupStats> count(const keystore::Scope& scope,
                                const pipeline::GroupMessages::Counts& messages);
  // Returns up to `max_groups` groups, and the sum of the others, from the last count in the
  // background. Groups with a setting come first, and then the oldest. It does not block.
  [[nodiscard]] std::vector<GroupStats> for_metrics(
      std::size_t max_groups, const pipeline::GroupMessages::Counts& messages) const;

  void stop() { counting_.stop(); }

 private:
  pipeline::GroupDevices count_devices(const keystore::Scope& scope);
  void count_in_background();

  const Backend& backend_;
  std::mutex counting_mutex_;  // one count at a time, so that callers cannot slow the commits
  std::chrono::steady_clock::time_point next_count_at_;
  mutable std::mutex mutex_;
  std::shared_ptr<const pipeline::GroupDevices> last_count_;
  PeriodicTask counting_;
};

}  // namespace slicegate::service
