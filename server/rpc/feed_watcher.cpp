#include "server/rpc/feed_watcher.h"

#include "util/periodic_task.h"

namespace slicegate::rpc {
namespace {

// The feed's wait cannot be interrupted, so this is how long stopping may take.
constexpr auto kFeedTimeout = std::chrono::milliseconds(250);
// Serving a subscriber wakes three threads, which costs more than a hundred messages do.
// So the pause between rounds grows with the number of subscribers.
constexpr Duration kShortestPause = std::chrono::milliseconds(5),
                   kLongestPause = std::chrono::milliseconds(100),
                   kPausePerSubscriber = std::chrono::milliseconds(1);

}  // namespace

FeedWatcher::~FeedWatcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void FeedWatcher::wake_when_past(Call& call, journal::Sequence position) {
  const std::lock_guard lock(mutex_);
  if (!is_pausing_ && feed_.extent().end > position) return call.wake();
  waiting_[&call] = position;
  changed_.notify_one();
}

void FeedWatcher::wake_in_next_round(Call& call, journal::Sequence position) {
  const std::lock_guard lock(mutex_);
  waiting_[&call] = position;
  changed_.notify_one();
}

void FeedWatcher::forget(Call& call) {
  const std::lock_guard lock(mutex_);
  waiting_.erase(&call);
}

void FeedWatcher::run() {
  name_thread("feed watcher");
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [&] { return stopping_ || !waiting_.empty(); });
    if (stopping_) return;
    const journal::Sequence end = feed_.extent().end;
    const std::size_t woken = std::erase_if(waiting_, [&](const auto& entry) {
      if (entry.second < end) entry.first->wake();
      return entry.second < end;
    });
    is_pausing_ = woken > 0;
    lock.unlock();
    if (woken > 0) {
      std::this_thread::sleep_for(std::clamp(
          static_cast<Duration::rep>(woken) * kPausePerSubscriber, kShortestPause, kLongestPause));
    } else {
      feed_.wait_past(end, kFeedTimeout);
    }
    lock.lock();
    is_pausing_ = false;
  }
}

}  // namespace slicegate::rpc
