// One call that has been admitted. It stands between a Stream, which moves its bytes on an event
// loop, and a Handler, which does its work on a thread pool.
#pragma once

#include <condition_variable>
#include <list>

#include "server/net/event_loop.h"
#include "server/rpc/transport/authorizer.h"
#include "util/thread_pool.h"

namespace slicegate::rpc {

// The memory that a queued response takes beside its bytes.
inline constexpr std::size_t kResponseOverheadBytes = 128;

// What the router has found out about a call.
struct Admission {
  const Method& method;
  const Authorizer& authorizer;
  ThreadPool* pool;  // null if the handler is quick enough to run on the event loop
  std::shared_ptr<const keystore::Token> token;  // null for a public call that has none
  std::shared_ptr<Account> account;              // null if the token is
  Address peer;
  // Whether this is an admin or view call by an admin for all groups. Such calls have threads,
  // memory and connections of their own, so that a revocation works whatever other callers do.
  bool is_operator_call = false;
};

class Call : public std::enable_shared_from_this<Call> {
 public:
  // `on_change` runs on the loop when there is output to take, or room for a request.
  Call(Admission admission, net::EventLoop& loop, std::function<void()> on_change)
      : admission_(std::move(admission)),
        loop_(loop),
        on_change_(std::move(on_change)),
        pool_(admission_.pool) {}

  [[nodiscard]] const Method& method() const { return admission_.method; }
  [[nodiscard]] const std::shared_ptr<Account>& account() const { return admission_.account; }
  // A public method may have no token, and must not call this.
  [[nodiscard]] service::Principal principal() const {
    return service::Principal(*admission_.token);
  }
  [[nodiscard]] const std::shared_ptr<const keystore::Token>& token() const {
    return admission_.token;
  }
  [[nodiscard]] bool is_operator_call() const { return admission_.is_operator_call; }
  // The port is 0 if the peer is on the local socket.
  [[nodiscard]] const Address& peer() const { return admission_.peer; }
  // Returns OK while the call may go on.
  [[nodiscard]] grpc::Status check() const;

  // Any thread may call these. They make the handler's `on_wake` run, and the stream's `on_change`.
  void wake() noexcept;
  void notify() noexcept;

  // The handler calls the following.

  // Throws StatusException if the client has gone, or `check` fails.
  void check_active() const;
  // How long ago the request that is being handled arrived.
  [[nodiscard]] net::Steady::duration request_age() const {
    return net::Steady::now() - request_arrived_at_;
  }
  // Queues a response, whose reservation is fitted to it. Throws Error if there is no memory. It
  // is sent when the handler returns, or after `notify`.
  void write(Message response);
  // Whether the client has nearly caught up. If not, `on_wake` runs when it has.
  [[nodiscard]] bool has_room();
  // Blocks until `has_room`. Throws as `check_active` does, and if nothing is read for that long.
  void wait_for_room(std::chrono::seconds timeout);
  // `on_wake` runs about then, to within the interval of the connections' checks.
  void wake_at(net::Steady::time_point time) { wake_at_ = time; }
  // The call succeeds, after its responses.
  void finish() { result_ = grpc::Status::OK; }

  // The stream calls the following.

  void add_request(Message request, bool is_compressed);
  // With an error, the call ends once the earlier requests are handled.
  void end_requests(grpc::Status status);
  [[nodiscard]] std::size_t queued_requests() const;
  // Moves the queued responses over, and returns the status once no more will follow.
  std::optional<grpc::Status> take_output(std::list<Message>& responses);
  void note_sent(std::size_t bytes);
  void wake_if_due(net::Steady::time_point now);
  // After this the handler is destroyed, and `on_change` is not called.
  void close() noexcept;

 private:
  struct Request {
    Message message;
    bool is_compressed;
    net::Steady::time_point arrived_at;
  };

  // The events that the handler can get.
  struct Event {
    std::optional<Request> request;
    std::optional<grpc::Status> requests_end;
  };

  // These two need `mutex_`.
  [[nodiscard]] bool has_event() const;
  void schedule(std::unique_lock<std::mutex> lock) noexcept;

  void run();
  std::optional<Event> next_event();
  void handle(Event event);
  void dispatch(Event& event);

  const Admission admission_;
  net::EventLoop& loop_;
  const std::function<void()> on_change_;
  std::atomic<net::Steady::time_point> wake_at_ = net::Steady::time_point::max();

  // Only the thread that runs the handler uses these.
  std::unique_ptr<Handler> handler_;
  std::optional<grpc::Status> result_;
  net::Steady::time_point request_arrived_at_;

  // No reservation may change while this is locked, because the budget calls `wake`.
  mutable std::mutex mutex_;
  std::condition_variable drained_;
  ThreadPool* pool_;  // changes only while the call is not scheduled
  std::list<Request> requests_;
  std::optional<grpc::Status> requests_end_;
  std::list<Message> responses_;
  std::size_t unsent_bytes_ = 0;
  std::optional<grpc::Status> status_;
  bool is_woken_ = false, wants_room_ = false;
  bool is_scheduled_ = false, is_notified_ = false;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace slicegate::rpc
