// The gRPC connection from a command-line program to a daemon.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include "cli/client/target.h"

namespace slicegate::client {

class Connection {
 public:
  // Throws Error if the target names no daemon or no token.
  explicit Connection(const Target& target);

  template <class Service>
  [[nodiscard]] auto stub() const {
    return Service::NewStub(channel_);
  }

  // Returns a context for one call, which carries the token.
  [[nodiscard]] std::unique_ptr<grpc::ClientContext> context() const;

  // Throws an Error with the cause and a remedy unless `status` is OK.
  void check(const grpc::Status& status) const;

  // Makes a unary call and returns its response. Throws as `check` does.
  template <class Stub, class Request, class Response>
  Response call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const Request& request = {}) const {
    Stub stub(channel_);
    Response response;
    check((stub.*method)(context().get(), request, &response));
    return response;
  }

 private:
  void prefer_local_socket(const Path& data);

  std::string address_, shown_address_, authorization_;
  Descriptor folder_;
  std::shared_ptr<grpc::Channel> channel_;
};

// Returns whether the failed call may work once the daemon, or a proxy in front of it, is back.
bool is_transient(const grpc::Status& status);

}  // namespace slicegate::client
