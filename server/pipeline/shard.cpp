#include "server/pipeline/shard.h"

namespace slicegate::pipeline {

std::vector<Activity> Shard::activity(std::span<const keystore::VersionId> keys) {
  std::vector<Activity> found;
  found.reserve(keys.size());
  const auto windows_lock = pipeline_.windows().read_lock();
  const auto table_lock = table_.read_lock();
  for (const auto& [id, version] : keys) {
    const Slot slot = table_.slot_of(id, version);
    const Window window = pipeline_.windows().get(slot, id, version);
    found.push_back({window.is_empty() ? std::nullopt : std::optional(window.highest),
                     from_micros(window.last_seen_us), window.source,
                     pipeline_.refusals().last(slot, id)});
    found.back().gaps = window.gaps();
    found.back().has_listened = window.has_listened;
    if (const auto success = raw_calls_.history().successes.last(slot, id)) {
      found.back().last_successful_call = success->at;
    }
    if (const auto failure = raw_calls_.history().failures.last(slot, id)) {
      found.back().last_failed_call = {static_cast<ItemStatus>(failure->code), failure->at};
    }
  }
  return found;
}

PipelineStats Shard::stats() const { return {table_.devices(), counters_.verdicts(), &counters_}; }

}  // namespace slicegate::pipeline
