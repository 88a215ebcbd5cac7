// Loads, maintains and drops this replica's partitions. Each is a shard with its own key table, and
// all share one pool of threads. Safe to use from any thread.
//
// A partition takes frames wherever it is loaded. Its primary also writes its checkpoints, while a
// standby only reads its journal, so that it has little to catch up on when frames come.
#pragma once

#include "keystore/keystore.h"
#include "server/cluster/cluster_state.h"
#include "server/cluster/members.h"
#include "server/journal/jetstream/partition_journal.h"
#include "server/pipeline/shard.h"

namespace slicegate::cluster {

class PartitionManager {
 public:
  // Waits briefly until that version of the keystore has been applied, and returns the one that
  // has.
  using AwaitKeys = std::function<std::uint64_t(std::uint64_t)>;

  // The key tables follow the keystore's changes from now on.
  PartitionManager(ClusterState& state, const Members& members, keystore::Keystore& keystore,
                   const crypto::Planner& planner, pipeline::Counters& counters,
                   const pipeline::Settings& settings, AwaitKeys await_keys);

  // Loads the partitions that belong here, and drops those that have been loaded where they belong
  // for a while. Returns whether anything changed. Call it from one thread at a time.
  bool rebalance();
  void drop_all();

  // Call each of these periodically, from one thread at a time. They throw Error.
  void maintain_primaries();
  void follow_standbys();

  // Returns null unless the partition is loaded here.
  [[nodiscard]] std::shared_ptr<pipeline::Shard> shard(std::size_t partition) const;
  [[nodiscard]] std::vector<Heartbeat::Loaded> loaded() const;
  // Whether the journals of this replica's primaries can be written.
  [[nodiscard]] bool is_writable() const;
  [[nodiscard]] pipeline::DownlinkSender& downlinks() { return downlinks_; }

 private:
  struct Loaded {
    keystore::KeyTable table;
    std::optional<journal::PartitionJournal> journal;
    std::optional<pipeline::Shard> shard;
    Steady::time_point needed_at;
    std::mutex maintenance_mutex;
  };
  enum class Role : std::uint8_t { primary, standby };

  void load(const std::vector<Partition>& partitions);
  void drop(const std::vector<Partition>& partitions);
  [[nodiscard]] std::vector<std::shared_ptr<Loaded>> all() const;
  [[nodiscard]] Role role_in(std::size_t partition) const;
  // Visits the partitions while NATS can be reached, and then rethrows the first Error.
  void for_each(Role role, const std::function<void(Loaded&)>& visit);

  void reload(const keystore::ChangeScope& scope);
  void set_table(Partition partition, std::shared_ptr<keystore::KeyTable> table);

  ClusterState& state_;
  const Members& members_;
  keystore::GracePeriods& grace_;
  const crypto::Planner& planner_;
  pipeline::Counters& counters_;
  pipeline::DownlinkSender downlinks_;
  ThreadPool threads_;
  const pipeline::Settings settings_;
  const AwaitKeys await_keys_;

  journal::Sequence followed_to_ = 0;  // the feed's end when the standbys last caught up
  std::atomic<bool> has_new_keys_ = false;
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<keystore::KeyTable>> tables_;  // also of partitions that are loading
  std::vector<std::shared_ptr<Loaded>> loaded_;
};

}  // namespace slicegate::cluster
