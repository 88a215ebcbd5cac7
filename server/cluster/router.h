// Takes frames for any partition, and sends each to the replica that serves it, which may be this
// one. Safe to use from any thread.
//
// As with a batch, a load is whatever has arrived, and leaves at once if nothing is ahead of it.
#pragma once

#include <condition_variable>
#include <deque>
#include <list>

#include "server/cluster/load.h"
#include "server/cluster/peers.h"
#include "server/pipeline/pipeline.h"

namespace slicegate::cluster {

class Router {
 public:
  // `servers` gives the replica to send to, for each partition.
  Router(Peers& peers, MemberId self, std::size_t partitions,
         std::function<std::vector<MemberId>()> servers, const pipeline::Settings& settings);
  ~Router() { drain(); }

  // As in pipeline::Core.
  void submit(std::span<const pipeline::Arrival> arrivals, pipeline::Sender& sender,
              Duration patience);
  [[nodiscard]] bool is_busy();
  void drain();

  // Each frame is counted once, by the replica that it came to.
  [[nodiscard]] frame::VerdictCounts verdicts() const { return counters_.verdicts(); }
  [[nodiscard]] std::uint64_t forwarded() const { return forwarded_; }
  [[nodiscard]] const pipeline::Refusals& refusals() const { return refusals_; }

 private:
  struct Trip {
    explicit Trip(std::size_t partitions) : load(partitions) {}

    Load load;
    Steady::time_point started_at;
    std::atomic<std::size_t> pending = 0;
  };
  using Trips = std::list<Trip>;

  void run();
  void send(Trips::iterator trip);
  void release(Trips::iterator trip);

  Peers& peers_;
  const MemberId self_;
  const std::size_t partitions_;
  const std::function<std::vector<MemberId>()> servers_;
  const pipeline::Settings settings_;

  pipeline::Counters counters_;
  std::atomic<std::uint64_t> forwarded_ = 0;
  const keystore::KeyTable no_keys_;
  pipeline::Refusals refusals_{no_keys_};

  std::mutex mutex_;
  std::condition_variable room_, work_;
  Trips spare_, waiting_, away_;  // only the last that waits can be less than full
  std::size_t weight_ = 0;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace slicegate::cluster
