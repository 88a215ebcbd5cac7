// What the rest of the daemon asks of the pipelines. A single daemon answers with its one Shard,
// and a replica passes each request to the partition that holds the device. All of these are safe
// to use from any thread.
#pragma once

#include "server/pipeline/counters.h"
#include "server/pipeline/group_counts.h"
#include "server/pipeline/inspector.h"
#include "server/pipeline/raw_item.h"
#include "server/pipeline/refusals.h"

namespace slicegate::pipeline {

class Ingest {
 public:
  virtual ~Ingest() = default;

  // Copies the datagrams, of which none may be larger than a batch. Frames that find no room in the
  // queue within the timeout are answered as `overloaded`.
  virtual void submit(std::span<const Datagram> datagrams, ReplySink& sink, Duration timeout) = 0;
  // Like `submit` with no timeout, but it may process the frames on the calling thread, which
  // saves four thread switches. It then blocks until they are answered, and calls `on_queued`
  // first.
  virtual void process(std::span<const Datagram> datagrams, ReplySink& sink,
                       const std::function<void()>& /*on_queued*/) {
    submit(datagrams, sink, {});
  }
  // Whether a frame submitted now would have to wait.
  [[nodiscard]] virtual bool is_busy() = 0;
  // Answers everything that was submitted, and takes no more.
  virtual void drain() = 0;
};

class RawCipher {
 public:
  virtual ~RawCipher() = default;

  // Gives each item its result. A device outside the scope is unknown. Throws Error if a device's
  // partition cannot be reached.
  virtual void run_raw(crypto::Direction direction, std::span<RawItem> items,
                       const keystore::Scope& scope) = 0;
  // Whether run_raw would wait neither for other calls nor for other replicas.
  [[nodiscard]] virtual bool can_run_raw_at_once() { return false; }
};

// What was last accepted under a key, and what was last refused.
struct Activity {
  std::optional<std::uint32_t> highest_counter;  // unset if no frame has been accepted
  Time last_seen;
  Address source;  // its port is 0 if it is not known
  std::optional<Refusal> last_refusal;
  // These are of raw calls, since the daemon started.
  std::optional<Time> last_successful_call;
  std::optional<FailedCall> last_failed_call;
  Gaps gaps;
  bool has_listened;
};

// These throw Error if a partition cannot be reached.
class Diagnosis {
 public:
  virtual ~Diagnosis() = default;

  [[nodiscard]] virtual std::vector<Activity> activity(
      std::span<const keystore::VersionId> keys) = 0;
  [[nodiscard]] virtual std::vector<Inspection> inspect(ByteView datagram) = 0;
  // Returns the recent refusals, newest first.
  [[nodiscard]] virtual std::vector<Refusal> refusals() = 0;
  [[nodiscard]] virtual GroupDevices count_devices(const SilenceLimits& limits) = 0;
};

// The cluster as one replica sees it.
struct ClusterStats {
  std::uint64_t replicas, partitions, unserved_partitions;
  std::uint64_t own_partitions, own_devices, standby_partitions;
  std::uint64_t forwarded_frames, retried_frames, failovers;
  bool is_out_of_space;
};

// One replica's account of itself. Its counts are since its start.
struct ReplicaStats {
  std::uint64_t id;
  bool has_answered;  // if not, only its partitions and devices are known
  std::string host;
  std::optional<std::string> unready_reason;
  std::uint64_t partitions, standby_partitions, devices;
  frame::VerdictCounts frames;
  std::array<double, frame::kVerdictNames.size()> frames_per_second;
  std::uint64_t udp_kernel_drops, resident_bytes;
  double cpu_seconds;
  GroupMessages::Counts group_messages;
};

class ReplicaDirectory {
 public:
  virtual ~ReplicaDirectory() = default;

  // Sets the function that answers for this replica. It is called until the replica has stopped.
  virtual void answer_with(std::function<ReplicaStats()> own_stats) = 0;
  // Asks every replica, and waits briefly for their answers.
  [[nodiscard]] virtual std::vector<ReplicaStats> ask_all() = 0;
};

struct PipelineStats {
  std::uint64_t devices;
  frame::VerdictCounts frames;  // of the frames that came to this process
  const Counters* counters;
  std::optional<ClusterStats> cluster_stats;
};

class Health {
 public:
  virtual ~Health() = default;

  // False while this replica may have missed a change to keys or tokens.
  [[nodiscard]] virtual bool is_current() const = 0;
  // Says why frames cannot be accepted, or returns nothing if they can.
  [[nodiscard]] virtual std::optional<std::string> unready_reason() const = 0;
  [[nodiscard]] virtual PipelineStats stats() const = 0;
};

}  // namespace slicegate::pipeline
