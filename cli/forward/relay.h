// A Relay carries one of the daemon's streams to the target, at least once and in order:
//
//   1. `read` takes responses from the daemon, and formats them into a bounded queue.
//   2. `send` moves all that is queued to the outbox, and sends it until the target has confirmed
//   it.
//   3. `commit_regularly` stores the position before which everything is confirmed.
#pragma once

#include <condition_variable>

#include "cli/forward/daemon_link.h"
#include "cli/forward/sources.h"

namespace slicegate::forward {

class Relay {
 public:
  struct Links {
    Link &reading, &sending, &committing;
  };

  // Calls the daemon once, so that a wrong address or token is an error and not a wait, and so that
  // a new consumer exists from here on. `dead_letters` may be null. Throws Error.
  Relay(const client::Target& daemon, std::unique_ptr<Source> source,
        std::unique_ptr<Destination> destination, const Links& links, DeadLetters* dead_letters,
        RelayCounters& counters);

  // Each of these is a thread's job, until a stop. `read` and `send` also return at the end of the
  // source. They throw Error at a failure that retrying cannot mend.
  void read(const std::stop_token& stop);
  void send(const std::stop_token& stop);
  void commit_regularly(const std::stop_token& stop);

  // Commits what has been delivered, with one attempt. Throws Error.
  void commit();

 private:
  void push(Batch batch, const std::stop_token& stop);
  // Returns all that is queued, which may be nothing after a second, or nullopt at the end.
  std::optional<Batch> take(const std::stop_token& stop);
  grpc::Status commit_once(const client::Connection& connection, grpc::ClientContext& context);

  const std::unique_ptr<Source> source_;
  const std::unique_ptr<Destination> destination_;
  DaemonLink reading_;
  Link& sending_;
  Outbox outbox_;

  std::mutex queue_mutex_;
  std::condition_variable_any queue_changed_;
  Batch queue_;
  std::size_t queued_bytes_ = 0;
  bool has_ended_ = false;

  std::mutex commit_mutex_;  // keeps the commits in order
  DaemonLink committing_;
  std::string committed_;
};

}  // namespace slicegate::forward
