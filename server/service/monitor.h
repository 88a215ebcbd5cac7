// Takes snapshots of the daemon's state, and decides whether it is ready. Safe to use from any
// thread.
#pragma once

#include <deque>

#include "server/service/group_monitor.h"

namespace slicegate::service {

// What the UDP adapter reports about itself.
class UdpHealth {
 public:
  virtual ~UdpHealth() = default;

  // False while any listener cannot receive. It does not block.
  [[nodiscard]] virtual bool is_working() const = 0;
  [[nodiscard]] virtual UdpStats stats() const = 0;
};

class Monitor {
 public:
  Monitor(Facts facts, const Backend& backend, const UdpHealth& udp, const ApiCounters& api);

  // Returns the snapshot for the metrics, without waiting for anything.
  [[nodiscard]] Stats stats() const;
  // Returns the snapshot for a status call, which has no groups. A replica also asks the others for
  // theirs, and tries to learn what they have added to the journal.
  [[nodiscard]] Stats refreshed_stats() const;
  // Works as GroupMonitor::count does, with the messages of all replicas.
  std::vector<GroupStats> count_groups(const keystore::Scope& scope);

  // Says why frames cannot be accepted, or returns nothing if they can.
  [[nodiscard]] std::optional<std::string> unready_reason() const;
  [[nodiscard]] bool is_ready() const { return !unready_reason(); }
  [[nodiscard]] bool is_current() const { return health_.is_current(); }
  void set_stopping() {
    stopping_ = true;
    groups_.stop();
  }

 private:
  struct Sample {
    std::chrono::steady_clock::time_point at;
    frame::VerdictCounts frames;
  };
  [[nodiscard]] Sample sample() const;
  [[nodiscard]] Stats own_stats() const;
  [[nodiscard]] pipeline::ReplicaStats replica_stats() const;
  void take_sample();
  void log_refusals(const Sample& then, const Sample& now);

  const Facts facts_;
  const Time started_at_ = system_time();
  const keystore::Keystore& keystore_;
  const pipeline::DownlinkSender& downlinks_;
  const pipeline::Health& health_;
  pipeline::ReplicaDirectory* const replicas_;
  journal::Feed& feed_;
  const UdpHealth& udp_;
  const ApiCounters& api_;
  std::atomic<bool> stopping_ = false;

  mutable std::mutex mutex_;
  std::deque<Sample> samples_;
  std::chrono::steady_clock::time_point quiet_until_;  // refusals are not logged again before this
  GroupMonitor groups_;
  PeriodicTask sampling_;
};

}  // namespace slicegate::service
