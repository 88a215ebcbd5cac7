// One thread that waits for new messages on behalf of all subscribers that have caught up. Safe to
// use from any thread.
#pragma once

#include <condition_variable>
#include <thread>

#include "server/journal/feed.h"
#include "server/rpc/transport/call.h"

namespace slicegate::rpc {

class FeedWatcher {
 public:
  explicit FeedWatcher(const journal::Feed& feed) : feed_(feed), thread_([this] { run(); }) {}
  ~FeedWatcher();

  // Wakes the call once, when the feed has messages after that position. Calls are woken in rounds
  // 5 to 100 ms apart, so that each finds several messages when they come quickly.
  void wake_when_past(Call& call, journal::Sequence position);
  // As wake_when_past, but always waits for a round, so that many calls read the same messages.
  void wake_in_next_round(Call& call, journal::Sequence position);
  [[nodiscard]] journal::Sequence feed_end() const { return feed_.extent().end; }
  // Call it before the call is destroyed.
  void forget(Call& call);

 private:
  void run();

  const journal::Feed& feed_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Call*, journal::Sequence> waiting_;
  bool is_pausing_ = false, stopping_ = false;
  std::thread thread_;
};

}  // namespace slicegate::rpc
