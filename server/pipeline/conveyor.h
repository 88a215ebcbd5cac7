// Moves a fixed pool of batches from stage to stage:
//
//   free -> filling -> full -> (a worker opens it) -> (the committer, in order) -> (a worker
//   replies) -> free
//
// A batch is whatever has arrived. One that is not full leaves only when nothing is ahead of it, so
// an idle daemon takes a frame at once and a busy one gathers a batch while the disk syncs.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "server/pipeline/batch.h"

namespace slicegate::pipeline {

class Conveyor {
 public:
  struct Task {
    Batch* batch;  // null once it has stopped and drained
    bool is_reply;
    bool backlogged;
  };

  Conveyor(std::size_t batches, Duration delay);

  // Returns how many found room. A caller that can wait leaves the last room to those that cannot.
  std::size_t load(std::span<const Arrival> arrivals, Sender& sender, Time now, Duration patience);

  // Whether a frame loaded now would wait for earlier ones.
  [[nodiscard]] bool is_busy();

  // For the workers.
  Task next_task();
  void finish(const Task& task);

  // For the committer: the oldest opened batches up to that size in all. None once it has drained.
  void next_commit(std::vector<Batch*>& batches, std::size_t max_bytes);
  void finish_commit(std::span<Batch* const> batches);

  // Takes no more, and lets the rest run out.
  void stop();

 private:
  using Steady = std::chrono::steady_clock;

  struct InLine {
    Batch* batch;
    bool opened;
  };

  void close_filling();
  [[nodiscard]] bool is_clear_ahead() const { return line_.empty() && !committing_; }
  [[nodiscard]] bool is_drained() const { return stopping_ && free_.size() == pool_.size(); }

  const Duration delay_;
  std::vector<Batch> pool_;

  std::mutex mutex_;
  std::condition_variable room_, work_, opened_;
  std::vector<Batch*> free_;
  Batch* filling_ = nullptr;
  Steady::time_point filling_due_;
  std::deque<Batch*> full_, committed_;
  std::deque<InLine> line_;  // all that are closed and not yet with the committer
  bool committing_ = false, stopping_ = false;
};

}  // namespace slicegate::pipeline
