// Calls the daemon, and reconnects when it has gone away.
#pragma once

#include "cli/client/connection.h"
#include "cli/forward/health.h"

namespace slicegate::forward {

// A DaemonLink is for one thread at a time.
class DaemonLink {
 public:
  using Call = std::function<grpc::Status(const client::Connection&, grpc::ClientContext&)>;

  // Throws Error if the target names no daemon or no token.
  DaemonLink(const client::Target& daemon, Link& link)
      : daemon_(daemon), link_(link), connection_(daemon) {}

  // Makes a call once, and throws Error if it fails.
  void call(const Call& call);
  // Repeats a call until it works, or returns false after a stop, which also cancels the call.
  // Throws Error if it can never work.
  bool retry(const std::stop_token& stop, const Call& call);

  void set_working() { link_.set_working(); }

 private:
  void attempt(const std::stop_token& stop, const Call& call);

  const client::Target& daemon_;
  Link& link_;
  std::optional<client::Connection> connection_;  // empty after a failure
};

}  // namespace slicegate::forward
