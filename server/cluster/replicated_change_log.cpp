#include "server/cluster/replicated_change_log.h"

#include <malloc.h>

#include <set>
#include <thread>

#include "server/cluster/keystore_copy.h"
#include "server/journal/jetstream/records.h"
#include "util/invariant.h"
#include "util/log.h"
#include "util/parallel_for.h"
#include "util/scoped_increment.h"

namespace slicegate::cluster {
namespace {

using namespace std::chrono_literals;
using keystore::Database, keystore::LastImport, keystore::Patch;

constexpr std::uint64_t kLeastPatchBytes = 1 << 20;
// Until the next snapshot, NATS holds the sealed keys of deleted devices.
constexpr auto kLongestPatchAge = 24h;
// A snapshot that does not fit interrupts the frames, so it is seldom tried again.
constexpr auto kPauseWithoutSpace = 10min;
constexpr int kMaxAttempts = 100;
constexpr auto kLongestWaitForOthers = 30s, kLongestImportLoad = 300s;
// An import runs at most this many steps ahead of the other replicas, so that they keep their
// leases.
constexpr std::uint64_t kStepsAhead = 3;
constexpr std::size_t kDevicesAtOnce = 16'384, kFencesAtOnce = 8;

}  // namespace

ReplicatedChangeLog::ReplicatedChangeLog(ClusterState& state, Members& members, Peers& peers,
                                         std::function<void()> send_heartbeat_soon)
    : state_(state),
      members_(members),
      peers_(peers),
      send_heartbeat_soon_(std::move(send_heartbeat_soon)),
      stored_(read_copy_version(state.file.read().database())) {
  if (stored_ <= latest()) return;
  throw Error(Fault::damaged, "{} is newer than the cluster's keystore",
              state.file.path().string());
}

bool ReplicatedChangeLog::store(const keystore::Change& change) {
  const std::lock_guard lock(applying_mutex_);
  std::optional<Patch::Devices> devices;
  retry_until_first([&](const KeystoreHead& head, nats::Revision revision) {
    const keystore::KeystoreFile::Writer writer = state_.file.write();
    keystore::Transaction transaction(writer.database);
    const LastImport before = LastImport::read(writer.database);
    const std::optional<Patch> patch = Patch::record(writer.database, change.write);
    if (!patch) return true;
    check_invariant(stored_ == head.version, "a change is made to the latest keystore");
    Patch::Devices changed = patch->devices(writer.database, before);
    write_copy_version(writer.database, state_.metadata, stored_ + 1);
    if (!try_put_head(put_patch(state_.store, head, *patch, state_.file.clock()()), revision))
      return false;
    transaction.commit();
    ++stored_;
    devices = std::move(changed);
    return true;
  });
  if (devices) announce(*devices);
  return devices.has_value();
}

// The compare-and-set alone is safe. Waiting only keeps a series of changes from starving one that
// has lost to it.
void ReplicatedChangeLog::retry_until_first(const Attempt& attempt) {
  const Steady::time_point deadline = Steady::now() + kLongestWaitForOthers;
  while (!is_changing() && Steady::now() < deadline && members_.is_in_touch() &&
         members_.refresh()->has_other(members_.self(), Heartbeat::changing_keys)) {
    apply(head());
    std::this_thread::sleep_for(50ms);
  }
  std::optional<ScopedIncrement> changing;
  for (int i = 0; i < kMaxAttempts; ++i) {
    state_.kv.sync();
    const journal::KvEntry entry = state_.kv.get(KeystoreHead::kName);
    apply(entry.as<KeystoreHead>());
    if (attempt(entry.as<KeystoreHead>(), entry.revision)) return;
    if (!changing) changing.emplace(changing_);
    send_heartbeat_soon_();
    std::this_thread::sleep_for(Duration(random_number() % 10'000));
  }
  throw Error(Fault::unavailable, "other replicas keep changing the keys; call again");
}

bool ReplicatedChangeLog::try_put_head(const KeystoreHead& head, nats::Revision revision) {
  try {
    state_.kv.put(KeystoreHead::kName, view_of(head), revision);
    return true;
  } catch (const Error& error) {
    if (error.fault() == Fault::conflict) return false;
    throw Error(Fault::unavailable, "{}; the change is made wholly or not at all, so call again",
                error.what());
  }
}

// A replica that has not confirmed a change by the timeout has no lease until it has applied it.
// The fences cover one that was suspended between checking its lease and appending.
void ReplicatedChangeLog::await_replicas(const keystore::Change& change) {
  const std::uint64_t version = applied_;
  try {
    ask_to_refresh();
    if (change.confirmation == keystore::Confirmation::unneeded) {
      await_heartbeats(&Heartbeat::keys, version - std::min(version, kStepsAhead),
                       Lease::kSurelyOver);
      return;
    }
    await_heartbeats(&Heartbeat::keys, version, Lease::kSurelyOver);
    fence(change.scope.devices, version);
    if (change.scope.devices.size() > keystore::Importer::kMaxUnstagedRows &&
        !await_heartbeats(&Heartbeat::imported_keys, version, kLongestImportLoad)) {
      throw Error(Fault::unavailable, "one is still loading its devices");
    }
  } catch (const Error& error) {
    throw Error(Fault::unavailable,
                "the change is stored, but may not hold on every replica yet ({}); call again",
                error.what());
  }
}

void ReplicatedChangeLog::ask_to_refresh() {
  peer::Request request;
  request.mutable_refresh_keys();
  for (const auto view = members_.view(); const auto& [member, heartbeat] : view->members) {
    if (heartbeat.imported_keys < applied_) peers_.call(member, request, [](const auto&) {});
  }
}

bool ReplicatedChangeLog::await_heartbeats(std::uint64_t Heartbeat::* field, std::uint64_t version,
                                           Duration timeout) {
  const Steady::time_point deadline = Steady::now() + timeout;
  const auto is_behind = [&](const auto& member) { return member.second.*field < version; };
  for (Duration pause = 2ms; std::ranges::any_of(members_.refresh()->members, is_behind);
       pause = std::min<Duration>(pause + pause / 2, 100ms)) {
    if (Steady::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

void ReplicatedChangeLog::fence(std::span<const keystore::DeviceId> devices,
                                std::uint64_t version) const {
  std::set<Partition> concerned;
  for (const keystore::DeviceId id : devices)
    concerned.insert(partition_of(id, state_.metadata.partitions));
  const std::vector<Partition> partitions(concerned.begin(), concerned.end());
  if (partitions.empty()) return;
  parallel_for(partitions.size(), kFencesAtOnce, [&](std::size_t i) {
    journal::fence(state_.store, subject_of(partitions[i]), version);
  });
}

void ReplicatedChangeLog::refresh() {
  state_.kv.sync();
  if (applied_ >= latest()) return;
  const std::lock_guard lock(applying_mutex_);
  apply(head());
}

void ReplicatedChangeLog::catch_up() {
  while (imported_ < latest()) {
    const std::lock_guard lock(applying_mutex_);
    const journal::KvEntry entry = state_.kv.get(KeystoreHead::kName);
    try {
      apply(entry.as<KeystoreHead>());
    } catch (const Error& error) {
      state_.kv.rethrow(error, KeystoreHead::kName, entry.revision);
    }
    if (unloaded_.empty()) return;
    load_some_imported_devices();
  }
}

// A replica that is so far behind that its next patch has been purged starts from the snapshot.
void ReplicatedChangeLog::apply(const KeystoreHead& head) {
  try {
    if (stored_ > 0 || head.snapshot_version == 0) return apply_patches(head);
  } catch (const Error& error) {
    if (error.fault() != Fault::not_found || stored_ >= head.snapshot_version) throw;
  }
  install_snapshot(state_.store, head, state_.metadata, state_.file);
  stored_ = head.snapshot_version;
  apply_patches(head);
}

void ReplicatedChangeLog::apply_patches(const KeystoreHead& head) {
  if (applied_ < stored_) {
    unloaded_.clear();
    announce(keystore::ChangeScope{.all_devices = true, .tokens = true, .groups = true});
  }
  for_each_patch(state_.store, head, stored_, [&](const Patch& patch) {
    keystore::KeystoreFile::Writer writer = state_.file.write();
    keystore::Transaction transaction(writer.database);
    const LastImport before = LastImport::read(writer.database);
    patch.apply(writer.database);
    const Patch::Devices devices = patch.devices(writer.database, before);
    write_copy_version(writer.database, state_.metadata, stored_ + 1);
    transaction.commit();
    writer.lock.unlock();
    ++stored_;
    announce(devices);
  });
}

void ReplicatedChangeLog::announce(const Patch::Devices& devices) {
  if (!devices.added.empty()) {
    unloaded_.insert(unloaded_.end(), devices.added.begin(), devices.added.end());
    keystore::sort_and_deduplicate(unloaded_);
  }
  announce(keystore::ChangeScope{
      .devices = devices.edited, .downlinks = devices.downlinks, .tokens = true, .groups = true});
}

void ReplicatedChangeLog::announce(const keystore::ChangeScope& scope) {
  notify(scope);
  {
    const std::lock_guard lock(applied_mutex_);
    applied_ = stored_;
    if (unloaded_.empty()) imported_ = stored_;
    advanced_.notify_all();
  }
  send_heartbeat_soon_();
}

void ReplicatedChangeLog::load_some_imported_devices() {
  const std::size_t count = std::min(unloaded_.size(), kDevicesAtOnce);
  notify({.devices = std::span(unloaded_).last(count)});
  unloaded_.resize(unloaded_.size() - count);
  if (!unloaded_.empty()) return;
  unloaded_.shrink_to_fit();
  // SQLite has allocated and freed several times the import's size, in small pieces.
  malloc_trim(0);
  imported_ = stored_;
}

std::uint64_t ReplicatedChangeLog::await(std::uint64_t version) {
  std::unique_lock lock(applied_mutex_);
  if (advanced_.wait_for(lock, nats::kRequestTimeout, [&] { return applied_ >= version; }))
    return applied_;
  throw Error(Fault::unavailable, "this replica's keys are behind the cluster's");
}

bool ReplicatedChangeLog::is_snapshot_due(const KeystoreHead& head) const {
  const bool is_large = head.patch_bytes > std::max(kLeastPatchBytes, head.snapshot_bytes);
  const bool is_old = head.patch_bytes > 0 &&
                      state_.file.clock()() - from_micros(head.first_patched_at) > kLongestPatchAge;
  // The hidden rows of an import are about to be revealed or deleted.
  return (is_large || is_old) && Steady::now() >= no_snapshot_before_ &&
         LastImport::read(state_.file.read().database()).hidden_number() < 0 &&
         imported_ == head.version;
}

void ReplicatedChangeLog::compact() {
  const KeystoreHead now = head();
  // Pieces go one call later than their snapshot, so that a replica just behind it need not fetch
  // it.
  if (const nats::Revision first = std::exchange(to_purge_, now.first_piece); first > purged_) {
    purge_pieces(state_.store, first);
    purged_ = first;
  }
  if (!is_snapshot_due(now)) return;
  // This replica can apply no change meanwhile, so the others are asked to make none.
  const ScopedIncrement changing(changing_);
  send_heartbeat_soon_();
  std::this_thread::sleep_for(Members::kInterval);
  const std::lock_guard lock(applying_mutex_);
  try {
    retry_until_first([&](const KeystoreHead& head, nats::Revision revision) {
      return try_put_head(put_snapshot(state_.store, head, state_.file), revision);
    });
  } catch (const nats::ApiError& error) {
    if (error.is_out_of_space()) no_snapshot_before_ = Steady::now() + kPauseWithoutSpace;
    throw;
  }
  log(Level::info, "stored a snapshot of the keystore");
}

}  // namespace slicegate::cluster
