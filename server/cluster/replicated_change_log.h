// The change log of a cluster, which keeps this replica's copy of the keystore equal to the
// others'.
//
// A change is stored in NATS as a patch. It counts from the moment that the one KeystoreHead names
// it, which is set by compare-and-set. Safe to use from any thread, and every function throws
// Error.
//
// Loading the devices of a large import would outlast the lease. They are therefore loaded in
// pieces after their patch counts as applied, and later patches come in between. The import waits
// for that too.
#pragma once

#include <condition_variable>

#include "server/cluster/cluster_state.h"
#include "server/cluster/keystore_pieces.h"
#include "server/cluster/members.h"
#include "server/cluster/peers.h"

namespace slicegate::cluster {

class ReplicatedChangeLog final : public keystore::ChangeLog {
 public:
  // `send_heartbeat_soon` makes this replica announce its version.
  ReplicatedChangeLog(ClusterState& state, Members& members, Peers& peers,
                      std::function<void()> send_heartbeat_soon);

  // Applies the changes that this replica's key-value store has heard of.
  void catch_up();
  // Replaces the patches with a snapshot, if that is due. One replica calls it now and then.
  void compact();

  // The newest version that this replica has heard of, the one that its listeners have applied, and
  // the one up to which they also have the devices of large imports.
  [[nodiscard]] std::uint64_t latest() const { return head().version; }
  [[nodiscard]] std::uint64_t applied() const { return applied_; }
  [[nodiscard]] std::uint64_t imported() const { return imported_; }
  // Waits briefly until that version has been applied, and returns the one that has.
  std::uint64_t await(std::uint64_t version);

  // Whether the other replicas should let this one's change go first.
  [[nodiscard]] bool is_changing() const { return changing_ > 0; }
  void refresh() override;
  [[nodiscard]] bool is_replicated() const override { return true; }

 private:
  using Attempt = std::function<bool(const KeystoreHead&, nats::Revision)>;

  bool store(const keystore::Change& change) override;
  void await_replicas(const keystore::Change& change) override;
  // Returns whether every replica's heartbeat has shown that version within the timeout.
  bool await_heartbeats(std::uint64_t Heartbeat::* field, std::uint64_t version, Duration timeout);
  void ask_to_refresh();
  void fence(std::span<const keystore::DeviceId> devices, std::uint64_t version) const;
  [[nodiscard]] KeystoreHead head() const {
    return state_.kv.get(KeystoreHead::kName).as<KeystoreHead>();
  }
  [[nodiscard]] bool is_snapshot_due(const KeystoreHead& head) const;

  // These need `applying_mutex_`.
  void apply(const KeystoreHead& head);
  void apply_patches(const KeystoreHead& head);
  void announce(const keystore::Patch::Devices& devices);
  void announce(const keystore::ChangeScope& scope);
  void load_some_imported_devices();
  // Calls `attempt` with the latest head and its revision, until it returns true.
  void retry_until_first(const Attempt& attempt);
  // Returns false if another replica has replaced that revision.
  bool try_put_head(const KeystoreHead& head, nats::Revision revision);

  ClusterState& state_;
  Members& members_;
  Peers& peers_;
  const std::function<void()> send_heartbeat_soon_;

  FairMutex applying_mutex_;
  std::uint64_t stored_;                      // the file's version
  std::vector<keystore::DeviceId> unloaded_;  // of large imports; sorted
  std::atomic<int> changing_ = 0;
  nats::Revision purged_ = 0, to_purge_ = 0;
  Steady::time_point no_snapshot_before_;

  std::mutex applied_mutex_;
  std::condition_variable advanced_;
  std::atomic<std::uint64_t> applied_ = stored_, imported_ = stored_;
};

}  // namespace slicegate::cluster
