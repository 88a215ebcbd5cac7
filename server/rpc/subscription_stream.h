// Streams the journal's messages to one subscriber, as fast as it reads them.
#pragma once

#include "server/rpc/feed_watcher.h"
#include "slicegate/v1/message.pb.h"

namespace slicegate::rpc {

class SubscriptionStream {
 public:
  // Queues the first response, which gives the cursor that it starts from.
  SubscriptionStream(Call& call, service::Subscription subscription,
                     const journal::Cursors& cursors, FeedWatcher& watcher,
                     std::uint64_t heartbeat_interval_us);
  SubscriptionStream(const SubscriptionStream&) = delete;
  SubscriptionStream& operator=(const SubscriptionStream&) = delete;
  ~SubscriptionStream() { watcher_.forget(call_); }

  // Does a bounded amount of work, and arranges for the call to be woken when there is more.
  void advance();

 private:
  struct Encoded {
    Message response;
    journal::Sequence end;
  };

  void read(Reservation memory);
  void queue(ByteView response, journal::Sequence end, Reservation& memory);
  void send_encoded();
  void wait_for_client();
  void wait_for_messages();
  void send_position(v1::SubscribeResponse response = {});

  Call& call_;
  service::Subscription subscription_;
  const journal::Cursors& cursors_;
  FeedWatcher& watcher_;
  Reservation filter_memory_;
  const std::optional<Duration> heartbeat_interval_;

  std::optional<Waiter> waiter_;  // for the memory of the next read
  std::list<Encoded> encoded_;    // read, and waiting for the client to catch up
  journal::Sequence sent_until_ = 0;
  net::Steady::time_point sent_at_;
};

}  // namespace slicegate::rpc
