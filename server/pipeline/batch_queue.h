// Moves a fixed pool of batches from stage to stage:
//
//   free -> filling -> full -> (a worker opens it) -> (the committer, in order) -> (a worker
//   replies) -> free
//
// A batch that is not full moves on only when no other is ahead of it. So an idle daemon handles a
// frame at once, and a busy one fills a batch while the disk syncs. A batch in which no sender
// waits for an answer also waits until kSyncInterval after the last one. Safe to use from any
// thread.
#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "server/pipeline/batch.h"

namespace slicegate::pipeline {

class BatchQueue {
 public:
  struct Task {
    Batch* batch;  // null once the queue has stopped and is empty
    bool is_reply;
    bool backlogged;
  };

  // A sync costs as much as hundreds of frames, so batches that can wait are this far apart.
  static constexpr Duration kSyncInterval = std::chrono::milliseconds(5);

  BatchQueue(std::size_t batches, Duration delay);

  // Returns how many datagrams were queued. A caller with a timeout may use only half of the pool,
  // which leaves the rest to UDP. Nothing is queued while `batch_limit` batches are in progress, or
  // if memory has run out.
  std::size_t enqueue(std::span<const Datagram> datagrams, ReplySink& sink, Time now,
                      Duration timeout, std::size_t batch_limit);

  [[nodiscard]] std::size_t pool_batches() const { return pool_.size(); }

  // Whether a frame queued now would wait, for earlier ones or for the next sync.
  [[nodiscard]] bool is_busy();

  // A worker waits for a batch to open or to reply to, and reports when it has done so.
  Task next_task();
  void finish(const Task& task);

  // The committer waits for the oldest opened batches, up to `max_bytes` of entries. It gets none
  // once the queue has stopped and is empty. This allocates nothing if `batches` can hold the whole
  // pool.
  void next_commit(std::vector<Batch*>& batches, std::size_t max_bytes);
  void finish_commit(std::span<Batch* const> batches);

  // One thread at a time may claim a small batch, and take it through all stages itself. It calls
  // try_start_claim before it enqueues, so that no worker is woken. If that returns true, it must
  // call `claim`, which waits for earlier batches, and returns null if it leaves the batch to the
  // workers. Nothing else is committed until finish_claim.
  [[nodiscard]] bool try_start_claim();
  Batch* claim(Duration timeout);
  void finish_claim(Batch& batch);

  // A queue that has no threads of its own is served in turns, one at a time. If try_start_turn
  // returns true, the caller must see to it that a turn is taken. take_turn gives the oldest
  // batches, up to `max_bytes` of entries, and returns whether many more are waiting. finish_turn
  // returns whether another turn must follow.
  [[nodiscard]] bool try_start_turn();
  bool take_turn(std::vector<Batch*>& batches, std::size_t max_bytes);
  [[nodiscard]] bool finish_turn(std::span<Batch* const> batches);
  void await_last_turn();

  // Refuses new datagrams. Those that are queued are still processed.
  void stop();

 private:
  using Steady = std::chrono::steady_clock;

  struct PendingBatch {
    Batch* batch;
    bool opened;
  };

  bool try_add(const Datagram& datagram, ReplySink& sink, Time now);
  void close_filling();
  void free_batch(Batch& batch);
  // Returns the time from which the batch that is filling may move on.
  [[nodiscard]] Steady::time_point filling_due() const;
  [[nodiscard]] bool is_filling_left_to_workers() const {
    return filling_ != nullptr && is_clear_ahead() && !is_claiming_;
  }
  [[nodiscard]] std::size_t closed_batches() const {
    return pool_.size() - free_.size() - (filling_ != nullptr ? 1 : 0);
  }
  [[nodiscard]] bool is_clear_ahead() const { return pending_.empty() && !committing_; }
  [[nodiscard]] bool is_drained() const { return stopping_ && free_.size() == pool_.size(); }

  const Duration delay_;
  std::vector<Batch> pool_;

  std::mutex mutex_;
  std::condition_variable has_room_, has_work_, has_opened_, is_clear_;
  std::vector<Batch*> free_;
  Batch* filling_ = nullptr;
  Steady::time_point filling_since_, last_left_at_;
  bool is_filling_awaited_ = false;  // one of its senders waits for an answer
  // Each has the capacity for the whole pool, so moving a batch on cannot fail.
  std::vector<Batch*> full_, committed_;
  std::vector<PendingBatch> pending_;  // all that are closed and not yet with the committer
  bool committing_ = false, is_claiming_ = false, has_turn_ = false, stopping_ = false;
};

}  // namespace slicegate::pipeline
