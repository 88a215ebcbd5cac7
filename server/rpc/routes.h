// A service as a table of handlers behind the guard.
//
// It takes the place of the generated service class, which reads and parses a whole request before
// its handler can look at the token. Here every call is a stream of bytes, which on the wire it is.
#pragma once

#include <google/protobuf/arena.h>
#include <grpcpp/impl/service_type.h>

#include <deque>

#include "server/rpc/guard.h"

namespace slicegate::rpc {

struct Parts;

class Routes final : public grpc::Service {
 public:
  Routes(std::string_view service, Role role, Parts& parts, Guard& guard)
      : service_(service), role_(role), parts_(parts), guard_(guard) {}

  // A call that does its own reading and writing.
  Routes& add(std::string_view method, void (*handler)(Parts&, Call&), Staleness staleness = {}) {
    return route(method, staleness, [this, handler](Call& call) { handler(parts_, call); });
  }

  template <class Request, class Response>
  Routes& add(std::string_view method, void (*handler)(Parts&, Call&, Request&, Response&),
              Staleness staleness = {}) {
    return route(method, staleness, [this, handler](Call& call) {
      google::protobuf::Arena arena(arena_options());
      Request& request = *google::protobuf::Arena::CreateMessage<Request>(&arena);
      Response& response = *google::protobuf::Arena::CreateMessage<Response>(&arena);
      call.read_only(request);
      handler(parts_, call, request, response);
      call.try_write(response, true);
    });
  }

 private:
  static google::protobuf::ArenaOptions arena_options();
  Routes& route(std::string_view method, Staleness staleness, const Handler& handler);

  const std::string_view service_;
  const Role role_;
  Parts& parts_;
  Guard& guard_;
  std::deque<std::string> paths_;  // gRPC keeps pointers to them
};

}  // namespace slicegate::rpc
