// One replica of a cluster: it connects the parts below, and runs their periodic tasks. Start
// reading here. A frame goes this way:
//
//   Router -> Peers -> (at the partition's replica) serve_frames -> Shard -> PartitionJournal
//
// Whether a frame is accepted is decided by the conditional append to its partition's subject. So
// replicas that disagree about who serves a partition are slower, but never wrong.
#pragma once

#include "keystore/keystore.h"
#include "server/cluster/partition_client.h"
#include "server/cluster/partition_manager.h"
#include "server/cluster/replica_directory.h"
#include "server/cluster/replicated_change_log.h"
#include "server/cluster/router.h"
#include "server/cluster/space_guard.h"
#include "util/thread_pool.h"

namespace slicegate::cluster {

class Replica final : public pipeline::Health {
 public:
  // Fetching the keystore, joining and loading partitions all happen in the background. Throws
  // Error.
  Replica(ClusterState& state, const Settings& cluster, const crypto::Planner& planner,
          const pipeline::Settings& settings);
  ~Replica() override { stop(); }

  // Whether this replica has loaded its share, and every partition has a replica. Throws Error if
  // damaged data prevents that.
  [[nodiscard]] bool has_joined() const;
  // Waits for the others to take over its partitions, while it still takes frames and calls.
  void hand_over_partitions();
  // Answers all frames that were submitted, and leaves the cluster.
  void stop();

  // Applies every change to the keystore that any replica has made so far.
  void catch_up();
  // Runs `work` while no replica applies retention.
  void without_retention(const std::function<void()>& work);

  keystore::Keystore& keystore() { return keystore_; }
  Router& router() { return router_; }
  PartitionClient& client() { return client_; }
  const pipeline::DownlinkSender& downlinks() { return partitions_.downlinks(); }
  ReplicaDirectory& directory() { return directory_; }

  [[nodiscard]] bool is_current() const override { return lease_.is_valid(changes_.applied()); }
  [[nodiscard]] std::optional<std::string> unready_reason() const override;
  [[nodiscard]] pipeline::PipelineStats stats() const override;

 private:
  [[nodiscard]] MemberId choose_server(Partition partition, std::size_t failed_attempts) const;
  [[nodiscard]] bool keys_are_behind() const;
  // The primary of the first partition does the work that one replica must do for all.
  [[nodiscard]] bool is_coordinator() const;
  void serve(peer::Request request, Peers::Done done);
  std::optional<peer::Response> answer_call(peer::Request& request) const;
  [[nodiscard]] Heartbeat heartbeat() const;

  // Periodic tasks.
  std::function<void()> recording_damage(void (Replica::*task)());
  void send_heartbeat();
  void follow_keys();
  void rebalance();
  void apply_retention();

  ClusterState& state_;
  const bool has_standbys_;
  pipeline::Counters shard_counters_;  // their frame counts are not shown, since the router counts
  Members members_;
  Lease lease_;
  ReplicatedChangeLog changes_;
  keystore::Keystore keystore_;
  PartitionManager partitions_;
  SpaceGuard space_;
  ReplicaDirectory directory_;

  std::atomic<bool> cannot_apply_keys_ = true;  // true until the first have been fetched
  std::atomic<bool> should_refresh_keys_ = false, is_leaving_ = false, has_stopped_ = false;
  std::atomic<int> backups_ = 0;
  mutable std::mutex damage_mutex_;
  std::optional<Error> damage_;
  Steady::time_point last_contact_ = Steady::now();  // with NATS

  ThreadPool peer_calls_;
  Peers peers_;
  Router router_;
  PartitionClient client_;
  PeriodicTask heartbeat_task_, keys_task_, rebalance_task_, primaries_task_, standbys_task_,
      retention_task_, space_task_, snapshot_task_, keystore_task_;
};

}  // namespace slicegate::cluster
