#include "server/pipeline/pipeline.h"

#include "server/pipeline/opener.h"
#include "server/pipeline/replier.h"
#include "util/error.h"
#include "util/log.h"

namespace slicegate::pipeline {

using namespace std::chrono_literals;

Pipeline::Pipeline(keystore::Keystore& keystore, keystore::KeyTable& table,
                   journal::Journal& journal, const crypto::Planner& planner, Counters& counters,
                   const Settings& settings, Clock clock)
    : table_(table),
      journal_(journal),
      planner_(planner),
      counters_(counters),
      clock_(std::move(clock)),
      windows_(table, journal),
      refusals_(table),
      key_keeper_(keystore, table, windows_, planner),
      conveyor_(std::max<std::size_t>(settings.queue_bytes / Batch::kBytes, 2),
                settings.batch_delay) {
  key_keeper_.expand_new_keys();
  advancing_.emplace("keys", 1h, [this] { key_keeper_.advance(); });
  rotating_.emplace("rotations", 1s, [this] { key_keeper_.tend_rotations(); });
  tending_.emplace("journal", 1s, [this] { tend_journal(); });
  tending_->wake();
  threads_.emplace_back([this] { commit(); });
  for (std::size_t i = 0; i < settings.workers; ++i) threads_.emplace_back([this] { work(); });
}

Pipeline::~Pipeline() { drain(); }

void Pipeline::submit(std::span<const Arrival> arrivals, Sender& sender, Duration patience) {
  const std::size_t loaded = conveyor_.load(arrivals, sender, clock_(), patience);
  if (loaded < arrivals.size()) turn_away(arrivals.subspan(loaded), sender, counters_);
}

void Pipeline::work() {
  name_thread("worker");
  Opener opener(table_, planner_, counters_);
  Replier replier(counters_, refusals_);
  for (Conveyor::Task task; (task = conveyor_.next_task()).batch != nullptr;) {
    if (task.is_reply) {
      if (key_keeper_.note(*task.batch)) advancing_->wake();
      replier.reply(*task.batch);
    } else {
      opener.open(*task.batch, task.backlogged);
    }
    conveyor_.finish(task);
  }
}

void Pipeline::commit() {
  name_thread("committer");
  Committer committer(table_, windows_, journal_, counters_, clock_);
  for (std::vector<Batch*> batches;;) {
    conveyor_.next_commit(batches, committer.capacity());
    if (batches.empty()) return;
    committer.commit(batches);
    conveyor_.finish_commit(batches);
  }
}

// Tending goes on when a checkpoint fails, since it is what frees space.
void Pipeline::tend_journal() {
  std::exception_ptr failure;
  try {
    windows_.follow();
    if (journal_.wants_checkpoint(windows_.checkpoint_bytes())) {
      windows_.checkpoint();
      ++counters_.checkpoints;
    }
  } catch (const Error&) {
    failure = std::current_exception();
  }
  journal_.tend(windows_.checkpoint_bytes());
  if (failure) std::rethrow_exception(failure);
}

void Pipeline::keys_changed() {
  // A commit that began before the change ends before this lock is had; a later one checks again.
  windows_.read_lock().unlock();
  key_keeper_.expand_new_keys();
}

void Pipeline::drain() {
  if (threads_.empty()) return;
  conveyor_.stop();
  for (std::thread& thread : threads_) thread.join();
  threads_.clear();
  advancing_.reset(), rotating_.reset(), tending_.reset();
  try {
    key_keeper_.tend_rotations();
    windows_.checkpoint();
  } catch (const Error& error) {
    log(Level::warning, "{}; nothing is lost, but the next start reads more of the journal",
        error.what());
  }
}

}  // namespace slicegate::pipeline
