#include "server/cluster/partition_manager.h"

#include <numeric>

#include "keystore/loading.h"
#include "util/log.h"
#include "util/parallel_for.h"
#include "util/text.h"

namespace slicegate::cluster {
namespace {

// After this long, every replica sends a partition's frames to its new owner.
constexpr auto kDropDelay = 3 * Members::kInterval;
// Loading and dropping mostly wait for NATS.
constexpr std::size_t kAtOnce = 8;
// A partition's thread waits for NATS during each append, so there are more threads than cores.
constexpr std::size_t kLeastThreads = 16;

using Tables = std::vector<std::shared_ptr<keystore::KeyTable>>;

keystore::TableOf among(const Tables& tables) {
  return [&tables](keystore::DeviceId id) { return tables[partition_of(id, tables.size())].get(); };
}

}  // namespace

PartitionManager::PartitionManager(ClusterState& state, const Members& members,
                                   keystore::Keystore& keystore, const crypto::Planner& planner,
                                   pipeline::Counters& counters, const pipeline::Settings& settings,
                                   AwaitKeys await_keys)
    : state_(state),
      members_(members),
      grace_(keystore.grace),
      planner_(planner),
      counters_(counters),
      downlinks_(keystore.downlinks, keystore.file.keys(), planner),
      threads_("partition", std::max(kLeastThreads, settings.workers)),
      settings_{.workers = 1,
                .queue_bytes = settings.queue_bytes,
                .shared_threads = &threads_,
                .downlinks = &downlinks_},
      await_keys_(std::move(await_keys)),
      tables_(state.metadata.partitions),
      loaded_(state.metadata.partitions) {
  keystore.changes.subscribe([this](const keystore::ChangeScope& scope) { reload(scope); });
}

bool PartitionManager::rebalance() {
  const std::shared_ptr<const View> view = members_.view();
  const std::vector<std::shared_ptr<Loaded>> loaded = all();
  const bool has_new_keys = has_new_keys_.exchange(false);
  std::vector<Partition> missing, spare;
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    const auto partition = static_cast<Partition>(i);
    const Placement& placement = view->partitions[i];
    const bool belongs_here = placement.belongs_at(members_.self());
    if (!loaded[i]) {
      if (belongs_here) missing.push_back(partition);
      continue;
    }
    if (has_new_keys) loaded[i]->shard->keys_changed();
    if (belongs_here || !placement.is_settled()) {
      loaded[i]->needed_at = Steady::now();
    } else if (Steady::now() - loaded[i]->needed_at > kDropDelay) {
      spare.push_back(partition);
    }
  }
  if (!spare.empty()) drop(spare);
  if (!missing.empty()) load(missing);
  return !missing.empty() || !spare.empty();
}

void PartitionManager::load(const std::vector<Partition>& partitions) {
  const Steady::time_point started = Steady::now();
  std::vector<std::shared_ptr<Loaded>> loading;
  {
    Tables fresh(tables_.size());
    for (const Partition partition : partitions) {
      const auto& loaded = loading.emplace_back(std::make_shared<Loaded>());
      fresh[partition] = {loaded, &loaded->table};
    }
    // The tables follow changes before they are loaded, so that they miss none.
    for (const Partition partition : partitions) set_table(partition, fresh[partition]);
    keystore::load_keys(state_.file, among(fresh));
  }
  parallel_for(partitions.size(), kAtOnce, [&](std::size_t i) {
    Loaded& loaded = *loading[i];
    try {
      loaded.journal.emplace(
          state_.store, state_.kv, subject_of(partitions[i]),
          journal::PartitionJournal::Links{await_keys_, [this] { return state_.feed.expired(); }});
      loaded.shard.emplace(grace_, loaded.table, *loaded.journal, planner_, counters_, settings_);
    } catch (const Error&) {
      set_table(partitions[i], nullptr);
      throw;
    }
    loaded.needed_at = Steady::now();
    const std::lock_guard lock(mutex_);
    loaded_[partitions[i]] = loading[i];
    has_new_keys_ = true;  // some may have been added meanwhile
  });
  log(Level::info, "took on {} in {}", count_of(partitions.size(), "partition"),
      format_duration(std::chrono::duration_cast<Duration>(Steady::now() - started)));
}

void PartitionManager::drop(const std::vector<Partition>& partitions) {
  parallel_for(partitions.size(), kAtOnce, [&](std::size_t i) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Loaded> loaded = std::move(loaded_[partitions[i]]);
    lock.unlock();
    if (loaded) {
      using Checkpoint = pipeline::Pipeline::Checkpoint;
      const bool is_primary = role_in(partitions[i]) == Role::primary;
      const std::lock_guard maintaining(loaded->maintenance_mutex);
      loaded->shard->pipeline().drain(is_primary ? Checkpoint::write : Checkpoint::skip);
    }
    set_table(partitions[i], nullptr);
  });
}

void PartitionManager::drop_all() {
  std::vector<Partition> partitions(tables_.size());
  std::iota(partitions.begin(), partitions.end(), 0);
  drop(partitions);
  downlinks_.stop();
}

void PartitionManager::maintain_primaries() {
  for_each(Role::primary, [](Loaded& loaded) { loaded.shard->pipeline().maintain(); });
}

void PartitionManager::follow_standbys() {
  const journal::Sequence end = state_.feed.extent().end;
  if (end == followed_to_) return;
  for_each(Role::standby, [](Loaded& loaded) {
    loaded.journal->follow();
    loaded.shard->pipeline().catch_up();
  });
  followed_to_ = end;
}

void PartitionManager::for_each(Role role, const std::function<void(Loaded&)>& visit) {
  std::exception_ptr failure;
  const std::vector<std::shared_ptr<Loaded>> loaded = all();
  for (std::size_t i = 0; i < loaded.size() && members_.is_in_touch(); ++i) {
    if (!loaded[i] || role_in(i) != role) continue;
    try {
      const std::lock_guard maintaining(loaded[i]->maintenance_mutex);
      visit(*loaded[i]);
    } catch (const Error& error) {
      // A conflict means that another replica has written a checkpoint, which the next call reads.
      if (!failure && error.fault() != Fault::conflict) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

PartitionManager::Role PartitionManager::role_in(std::size_t partition) const {
  const bool is_primary = members_.view()->partitions[partition].primary() == members_.self();
  return is_primary ? Role::primary : Role::standby;
}

// The shards expand the new keys later, in rebalance(). Here that could deadlock, since a committer
// may hold its lock while it waits for this very change.
void PartitionManager::reload(const keystore::ChangeScope& scope) {
  if (scope.devices.empty() && !scope.all_devices) return;
  std::unique_lock lock(mutex_);
  const Tables tables = tables_;
  lock.unlock();
  if (std::ranges::count(tables, nullptr) == std::ssize(tables)) return;
  if (scope.all_devices) keystore::load_keys(state_.file, among(tables));
  keystore::reload_keys(state_.file, scope, among(tables));
  has_new_keys_ = true;
}

void PartitionManager::set_table(Partition partition, std::shared_ptr<keystore::KeyTable> table) {
  const std::lock_guard lock(mutex_);
  tables_[partition].swap(table);
}

std::vector<std::shared_ptr<PartitionManager::Loaded>> PartitionManager::all() const {
  const std::lock_guard lock(mutex_);
  return loaded_;
}

std::shared_ptr<pipeline::Shard> PartitionManager::shard(std::size_t partition) const {
  const std::lock_guard lock(mutex_);
  if (partition >= loaded_.size()) return nullptr;
  const std::shared_ptr<Loaded>& loaded = loaded_[partition];
  return loaded ? std::shared_ptr<pipeline::Shard>(loaded, &*loaded->shard) : nullptr;
}

std::vector<Heartbeat::Loaded> PartitionManager::loaded() const {
  std::vector<Heartbeat::Loaded> list;
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    if (loaded_[i]) list.push_back({i, loaded_[i]->table.devices()});
  }
  return list;
}

bool PartitionManager::is_writable() const {
  const std::vector<std::shared_ptr<Loaded>> loaded = all();
  for (std::size_t i = 0; i < loaded.size(); ++i) {
    if (loaded[i] && !loaded[i]->journal->is_writable() && role_in(i) == Role::primary)
      return false;
  }
  return true;
}

}  // namespace slicegate::cluster
