// The stages that a frame passes, and the threads that run them:
//
//   submit -> BatchQueue -> Opener -> Committer -> Replier -> ReplySink
//                                                  `-> DownlinkSender -> ReplySink
//
// The pipeline knows no socket and no gRPC. Safe to use from any thread.
#pragma once

#include <optional>
#include <thread>

#include "keystore/grace_periods.h"
#include "server/pipeline/batch_queue.h"
#include "server/pipeline/committer.h"
#include "server/pipeline/opener.h"
#include "server/pipeline/refusals.h"
#include "server/pipeline/replier.h"
#include "server/pipeline/source_scores.h"
#include "server/pipeline/traffic_key_cache.h"
#include "util/periodic_task.h"
#include "util/thread_pool.h"

namespace slicegate::pipeline {

struct Settings {
  std::size_t workers = 1;
  std::uint64_t queue_bytes = 16 << 20;
  Duration batch_delay{};
  // If this is set, the pipeline starts no threads. Its batches pass all stages on this pool, and
  // its owner calls `maintain`.
  ThreadPool* shared_threads = nullptr;
  // If this is null, no downlink is sent. Stop the sender after the pipeline has been drained.
  DownlinkSender* downlinks = nullptr;
};

class Pipeline {
 public:
  // Rebuilds the replay windows and expands every key before it returns.
  Pipeline(keystore::GracePeriods& grace, keystore::KeyTable& table, journal::Journal& journal,
           const crypto::Planner& planner, Counters& counters, const Settings& settings,
           Clock clock = system_time);
  ~Pipeline();

  // Works as Ingest::submit does. During a flood, and with no timeout, a source with a poor score
  // may use only a part of the queue.
  void submit(std::span<const Datagram> datagrams, ReplySink& sink, Duration timeout = {});
  // Works as Ingest::process does.
  void process(std::span<const Datagram> datagrams, ReplySink& sink,
               const std::function<void()>& on_queued);

  [[nodiscard]] bool is_busy() { return queue_.is_busy(); }

  // Call it after changing the key table. When it returns, new keys are expanded, and no further
  // frame will be accepted under the keys as they were.
  void keys_changed();

  // Applies what other replicas have appended to the journal. Throws Error.
  void catch_up();
  // Catches up, writes a checkpoint if one is due, and maintains the journal. Throws Error.
  void maintain();

  // Answers all that was submitted, and takes no more.
  enum class Checkpoint : std::uint8_t { write, skip };
  void drain(Checkpoint checkpoint = Checkpoint::write);

  [[nodiscard]] const Windows& windows() const { return windows_; }
  [[nodiscard]] const Refusals& refusals() const { return refusals_; }
  [[nodiscard]] const SourceScores& scores() const { return scores_; }

 private:
  void start_threads(const Settings& settings);
  void stop_threads();
  void enqueue(std::span<const Datagram> datagrams, ReplySink& sink, Duration timeout,
               Priority priority);
  void work(Opener& opener, Replier& replier);
  void commit(std::vector<Batch*>& batches);
  void take_turn();
  void reply(Replier& replier, const Batch& batch);
  void note_first_frames(const Batch& batch);

  keystore::GracePeriods& grace_;
  const keystore::KeyTable& table_;
  journal::Journal& journal_;
  const crypto::Planner& planner_;
  Counters& counters_;
  const Clock clock_;
  ThreadPool* const shared_threads_;

  Windows windows_;
  Refusals refusals_;
  SourceScores scores_;
  TrafficKeyCache key_cache_;
  BatchQueue queue_;
  // The queue lets one thread at a time use these: the committer's, one that has claimed a
  // batch, or one that takes a turn.
  Committer committer_;
  Opener claimed_opener_;
  Replier claimed_replier_;
  std::vector<Batch*> turn_;

  std::optional<PeriodicTask> advancing_, maintaining_;
  std::vector<std::thread> threads_;
  bool is_drained_ = false;
};

}  // namespace slicegate::pipeline
