#include "server/pipeline/pipeline.h"

#include "util/error.h"
#include "util/log.h"

namespace slicegate::pipeline {

using namespace std::chrono_literals;

// How long a caller of `process` waits for earlier batches, before it leaves its own to the
// workers.
constexpr Duration kClaimTimeout = 1ms;

Pipeline::Pipeline(keystore::GracePeriods& grace, keystore::KeyTable& table,
                   journal::Journal& journal, const crypto::Planner& planner, Counters& counters,
                   const Settings& settings, Clock clock)
    : grace_(grace),
      table_(table),
      journal_(journal),
      planner_(planner),
      counters_(counters),
      clock_(std::move(clock)),
      shared_threads_(settings.shared_threads),
      windows_(table, journal),
      key_cache_(table, windows_, planner),
      queue_(std::max<std::size_t>(settings.queue_bytes / Batch::kBytes, 2), settings.batch_delay),
      committer_(table, windows_, journal, counters, clock_),
      claimed_opener_(table, planner, counters),
      claimed_replier_(counters, refusals_, &scores_) {
  if (settings.downlinks != nullptr) claimed_replier_.send_downlinks(table, *settings.downlinks);
  key_cache_.expand_new_keys();
  if (shared_threads_ != nullptr) {
    turn_.reserve(queue_.pool_batches());
    return;
  }
  advancing_.emplace("keys", 1h, [this] { key_cache_.advance(); });
  maintaining_.emplace("journal", 1s, [this] { maintain(); });
  maintaining_->wake();
  try {
    start_threads(settings);
  } catch (...) {
    stop_threads();
    throw;
  }
}

Pipeline::~Pipeline() { drain(); }

// The workers' stages are built here, where a failure reaches the caller. On their own threads it
// would end the process.
void Pipeline::start_threads(const Settings& settings) {
  std::vector<Batch*> batches;
  batches.reserve(queue_.pool_batches());
  threads_.emplace_back([this, room = std::move(batches)]() mutable { commit(room); });
  for (std::size_t i = 0; i < settings.workers; ++i) {
    auto opener = std::make_unique<Opener>(table_, planner_, counters_);
    auto replier = std::make_unique<Replier>(counters_, refusals_, &scores_);
    if (settings.downlinks != nullptr) replier->send_downlinks(table_, *settings.downlinks);
    threads_.emplace_back(
        [this, first = std::move(opener), last = std::move(replier)] { work(*first, *last); });
  }
}

void Pipeline::stop_threads() {
  queue_.stop();
  if (shared_threads_ != nullptr) queue_.await_last_turn();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
}

void Pipeline::submit(std::span<const Datagram> datagrams, ReplySink& sink, Duration timeout) {
  // A caller that can wait has a token, and is slowed down rather than shed.
  if (timeout > Duration::zero() || !scores_.is_active()) {
    return enqueue(datagrams, sink, timeout, Priority::good);
  }
  while (!datagrams.empty()) {
    const Priority priority = scores_.priority_of(datagrams.front().route.source);
    std::size_t count = 1;
    while (count < datagrams.size() &&
           scores_.priority_of(datagrams[count].route.source) == priority) {
      ++count;
    }
    enqueue(datagrams.first(count), sink, timeout, priority);
    datagrams = datagrams.subspan(count);
  }
}

void Pipeline::process(std::span<const Datagram> datagrams, ReplySink& sink,
                       const std::function<void()>& on_queued) {
  const bool may_claim = shared_threads_ == nullptr && queue_.try_start_claim();
  submit(datagrams, sink);
  if (!may_claim) return;
  on_queued();
  Batch* const batch = queue_.claim(kClaimTimeout);
  if (batch == nullptr) return;
  claimed_opener_.open(*batch);
  committer_.commit({&batch, 1});
  reply(claimed_replier_, *batch);
  queue_.finish_claim(*batch);
}

void Pipeline::enqueue(std::span<const Datagram> datagrams, ReplySink& sink, Duration timeout,
                       Priority priority) {
  const std::size_t limit = SourceScores::batch_limit(priority, queue_.pool_batches());
  const std::size_t enqueued = queue_.enqueue(datagrams, sink, clock_(), timeout, limit);
  if (shared_threads_ != nullptr && queue_.try_start_turn())
    shared_threads_->add([this] { take_turn(); });
  if (enqueued < datagrams.size()) reply_overloaded(datagrams.subspan(enqueued), sink, counters_);
}

void Pipeline::work(Opener& opener, Replier& replier) {
  name_thread("worker");
  for (BatchQueue::Task task; (task = queue_.next_task()).batch != nullptr;) {
    if (task.is_reply) {
      reply(replier, *task.batch);
    } else {
      opener.open(*task.batch, task.backlogged);
    }
    queue_.finish(task);
  }
}

// The next turn goes to the back of the pool's queue, so that a busy pipeline delays no other.
void Pipeline::take_turn() {
  const bool backlogged = queue_.take_turn(turn_, committer_.capacity());
  for (Batch* batch : turn_) claimed_opener_.open(*batch, backlogged);
  committer_.commit(turn_);
  for (const Batch* batch : turn_) reply(claimed_replier_, *batch);
  try {
    key_cache_.advance();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): later frames are noted too
  }
  if (queue_.finish_turn(turn_)) shared_threads_->add([this] { take_turn(); });
}

void Pipeline::reply(Replier& replier, const Batch& batch) {
  if (key_cache_.note(batch) && advancing_) advancing_->wake();
  note_first_frames(batch);
  replier.reply(batch);
}

void Pipeline::note_first_frames(const Batch& batch) {
  try {
    std::vector<frame::DeviceId> ids;
    for (std::size_t i = 0; i < batch.frames.size(); ++i) {
      if (batch.frames[i].starts_grace && batch.verdicts[i] == Verdict::accepted) {
        ids.push_back(batch.header(i).device_id);
      }
    }
    if (!ids.empty()) grace_.note_first_frames(ids);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): later frames are noted too
  }
}

void Pipeline::commit(std::vector<Batch*>& batches) {
  name_thread("committer");
  for (;;) {
    queue_.next_commit(batches, committer_.capacity());
    if (batches.empty()) return;
    committer_.commit(batches);
    queue_.finish_commit(batches);
  }
}

void Pipeline::catch_up() { key_cache_.expand(windows_.lock_and_catch_up()); }

// The journal is maintained even if a checkpoint fails, since that is what frees space.
void Pipeline::maintain() {
  std::exception_ptr failure;
  try {
    catch_up();
    if (journal_.wants_checkpoint(windows_.checkpoint_bytes())) {
      windows_.checkpoint();
      ++counters_.checkpoints;
    }
  } catch (const Error&) {
    failure = std::current_exception();
  }
  journal_.maintain(windows_.checkpoint_bytes());
  if (failure) std::rethrow_exception(failure);
}

void Pipeline::keys_changed() {
  // A commit that began before the change ends before this lock is granted. A later one sees the
  // new epoch, and looks its keys up again.
  windows_.read_lock().unlock();
  key_cache_.expand_new_keys();
}

void Pipeline::drain(Checkpoint checkpoint) {
  if (std::exchange(is_drained_, true)) return;
  stop_threads();
  advancing_.reset();
  maintaining_.reset();
  if (checkpoint == Checkpoint::skip) return;
  try {
    windows_.checkpoint();
  } catch (const std::exception& error) {
    log(Level::warning, "{}; nothing is lost, but the next start reads more of the journal",
        error.what());
  }
}

}  // namespace slicegate::pipeline
