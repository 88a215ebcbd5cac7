#include "server/rpc/routes.h"

#include <fmt/core.h>
#include <grpcpp/support/method_handler.h>

namespace slicegate::rpc {

google::protobuf::ArenaOptions Routes::arena_options() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 1 << 10;
  options.max_block_size = 64 << 10;  // small enough that malloc keeps them
  return options;
}

// These are the classes that generated services register with.
Routes& Routes::route(std::string_view method, Staleness staleness, const Handler& handler) {
  namespace internal = grpc::internal;
  const auto guarded = [staleness, handler](Routes* routes, grpc::ServerContext* context,
                                            Call::Stream* stream) {
    return routes->guard_.run(*context, *stream, routes->role_, staleness, handler);
  };
  AddMethod(new internal::RpcServiceMethod(
      paths_.emplace_back(fmt::format("/slicegate.v1.{}/{}", service_, method)).c_str(),
      internal::RpcMethod::BIDI_STREAMING,
      new internal::BidiStreamingHandler<Routes, grpc::ByteBuffer, grpc::ByteBuffer>(guarded,
                                                                                     this)));
  return *this;
}

}  // namespace slicegate::rpc
