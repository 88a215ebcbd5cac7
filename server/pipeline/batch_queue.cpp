#include "server/pipeline/batch_queue.h"

#include <algorithm>

namespace slicegate::pipeline {

// A larger batch is worth the thread switches, which let its stages overlap with the next one's.
constexpr std::size_t kMaxClaimedBytes = 32 << 10;

BatchQueue::BatchQueue(std::size_t batches, Duration delay) : delay_(delay), pool_(batches) {
  for (Batch& batch : pool_) free_.push_back(&batch);
  full_.reserve(batches);
  committed_.reserve(batches);
  pending_.reserve(batches);
}

std::size_t BatchQueue::enqueue(std::span<const Datagram> datagrams, ReplySink& sink, Time now,
                                Duration timeout, std::size_t batch_limit) {
  const std::size_t reserved = timeout > Duration::zero() ? pool_.size() / 2 : 0;
  const Steady::time_point start = Steady::now();
  std::size_t enqueued = 0;
  std::unique_lock lock(mutex_);
  const Steady::time_point due_before = filling_due();
  const bool is_limited = batch_limit < pool_.size();
  while (enqueued < datagrams.size() && !stopping_) {
    if (is_limited && closed_batches() >= batch_limit) break;
    if (filling_ != nullptr && filling_->has_room(datagrams[enqueued])) {
      if (!try_add(datagrams[enqueued], sink, now)) break;
      ++enqueued;
    } else if (filling_ != nullptr) {
      close_filling();
      has_work_.notify_one();
    } else if (free_.size() > reserved) {
      filling_ = free_.back();  // the last used, which is likeliest to be in the cache
      free_.pop_back();
      filling_since_ = start;
      is_filling_awaited_ = false;
    } else if (reserved == 0 ||
               has_room_.wait_until(lock, start + timeout) == std::cv_status::timeout) {
      break;
    }
  }
  const bool needs_worker = is_filling_left_to_workers() && filling_due() != due_before;
  lock.unlock();
  if (needs_worker) has_work_.notify_one();
  return enqueued;
}

BatchQueue::Steady::time_point BatchQueue::filling_due() const {
  if (filling_ == nullptr) return Steady::time_point::max();
  const Steady::time_point due = filling_since_ + delay_;
  return is_filling_awaited_ ? due : std::max(due, last_left_at_ + kSyncInterval);
}

bool BatchQueue::try_add(const Datagram& datagram, ReplySink& sink, Time now) {
  try {
    filling_->add(datagram, &sink, now);
    is_filling_awaited_ =
        is_filling_awaited_ || sink.wants_verdicts() || frame::has_confirmed_frame(datagram.bytes);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

bool BatchQueue::is_busy() {
  const std::lock_guard lock(mutex_);
  return !is_clear_ahead() || (filling_ != nullptr && filling_due() > filling_since_);
}

void BatchQueue::close_filling() {
  full_.push_back(filling_);
  pending_.push_back({filling_, false});
  filling_ = nullptr;
  last_left_at_ = Steady::now();
}

BatchQueue::Task BatchQueue::next_task() {
  std::unique_lock lock(mutex_);
  for (;;) {
    const bool may_leave = is_filling_left_to_workers();
    if (may_leave && (stopping_ || Steady::now() >= filling_due())) close_filling();
    std::vector<Batch*>& queue = committed_.empty() ? full_ : committed_;
    if (!queue.empty()) {
      const Task task{queue.front(), &queue == &committed_, full_.size() > pool_.size() / 2};
      queue.erase(queue.begin());
      if (!committed_.empty() || !full_.empty()) has_work_.notify_one();
      return task;
    }
    if (is_drained()) return {};
    if (may_leave) {
      has_work_.wait_until(lock, filling_due());
    } else {
      has_work_.wait(lock);
    }
  }
}

void BatchQueue::finish(const Task& task) {
  std::unique_lock lock(mutex_);
  if (!task.is_reply) {
    std::ranges::find(pending_, task.batch, &PendingBatch::batch)->opened = true;
    lock.unlock();
    return has_opened_.notify_one();
  }
  free_batch(*task.batch);
}

void BatchQueue::free_batch(Batch& batch) {
  batch.clear();
  free_.push_back(&batch);
  has_room_.notify_all();
  if (!is_drained()) return;
  has_work_.notify_all();
  has_opened_.notify_one();
}

void BatchQueue::next_commit(std::vector<Batch*>& batches, std::size_t max_bytes) {
  std::unique_lock lock(mutex_);
  const auto is_ready = [&] { return !pending_.empty() && pending_.front().opened; };
  has_opened_.wait(lock, [&] { return (is_ready() && !committing_) || is_drained(); });
  batches.clear();
  for (std::size_t size = 0;
       is_ready() && (size += pending_.front().batch->entry_bytes()) <= max_bytes;) {
    batches.push_back(pending_.front().batch);
    pending_.erase(pending_.begin());
  }
  committing_ = !batches.empty();
}

void BatchQueue::finish_commit(std::span<Batch* const> batches) {
  {
    const std::lock_guard lock(mutex_);
    committed_.insert(committed_.end(), batches.begin(), batches.end());
    committing_ = false;
  }
  has_work_.notify_one();
  is_clear_.notify_one();
}

bool BatchQueue::try_start_claim() {
  const std::lock_guard lock(mutex_);
  return delay_ == Duration::zero() && !std::exchange(is_claiming_, true);
}

Batch* BatchQueue::claim(Duration timeout) {
  std::unique_lock lock(mutex_);
  const auto is_claimable = [&] {
    return filling_ != nullptr && filling_->size_bytes() <= kMaxClaimedBytes &&
           filling_due() <= Steady::now();
  };
  is_clear_.wait_for(lock, timeout, [&] { return is_clear_ahead() || !is_claimable(); });
  is_claiming_ = false;
  if (is_clear_ahead() && is_claimable()) {
    committing_ = true;
    last_left_at_ = Steady::now();
    return std::exchange(filling_, nullptr);
  }
  if (is_filling_left_to_workers()) has_work_.notify_one();
  return nullptr;
}

void BatchQueue::finish_claim(Batch& batch) {
  const std::lock_guard lock(mutex_);
  committing_ = false;
  if (!pending_.empty()) has_opened_.notify_one();
  if (is_filling_left_to_workers()) has_work_.notify_one();
  is_clear_.notify_one();
  free_batch(batch);
}

bool BatchQueue::try_start_turn() {
  const std::lock_guard lock(mutex_);
  return (filling_ != nullptr || !full_.empty()) && !std::exchange(has_turn_, true);
}

bool BatchQueue::take_turn(std::vector<Batch*>& batches, std::size_t max_bytes) {
  const std::lock_guard lock(mutex_);
  if (filling_ != nullptr) close_filling();
  batches.clear();
  for (std::size_t size = 0;
       !full_.empty() && (size += full_.front()->entry_bytes()) <= max_bytes;) {
    batches.push_back(full_.front());
    full_.erase(full_.begin());
    pending_.erase(pending_.begin());
  }
  return full_.size() > pool_.size() / 2;
}

bool BatchQueue::finish_turn(std::span<Batch* const> batches) {
  const std::lock_guard lock(mutex_);
  for (Batch* batch : batches) free_batch(*batch);
  has_turn_ = filling_ != nullptr || !full_.empty();
  is_clear_.notify_all();
  return has_turn_;
}

void BatchQueue::await_last_turn() {
  std::unique_lock lock(mutex_);
  is_clear_.wait(lock, [&] { return is_drained() && !has_turn_; });
}

void BatchQueue::stop() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  has_room_.notify_all();
  has_work_.notify_all();
  has_opened_.notify_one();
}

}  // namespace slicegate::pipeline
