#include "server/pipeline/counters.h"

namespace slicegate::pipeline {

void GroupMessages::add(std::span<Batch* const> batches) noexcept {
  const std::lock_guard lock(mutex_);
  // A run of one group is counted in a local, since repeated increments of one address are slow.
  keystore::GroupNumber group = keystore::kDefaultGroup;
  std::uint64_t run = 0;
  const auto end_run = [&] {
    if (group >= by_group_.size()) by_group_.resize(group + 1);
    by_group_[group] += std::exchange(run, 0);
  };
  try {
    for (const Batch* batch : batches) {
      for (std::size_t i = 0; i < batch->frames.size(); ++i) {
        if (batch->verdicts[i] != Verdict::accepted) continue;
        if (batch->frames[i].group != group) end_run();
        group = batch->frames[i].group;
        ++run;
      }
    }
    end_run();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the frames are stored already
  }
}

GroupMessages::Counts GroupMessages::counts() const {
  std::unique_lock lock(mutex_);
  const std::vector<std::uint64_t> by_group = by_group_;
  lock.unlock();
  Counts counts;
  for (std::size_t group = 0; group < by_group.size(); ++group) {
    if (by_group[group] > 0) counts[static_cast<keystore::GroupNumber>(group)] = by_group[group];
  }
  return counts;
}

}  // namespace slicegate::pipeline
