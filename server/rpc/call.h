// One gRPC call that has passed the guard. One thread may read while another writes.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/sync_stream.h>

#include <functional>

#include "keystore/tokens.h"
#include "util/address.h"
#include "util/error.h"

namespace google::protobuf {
class MessageLite;
}

namespace slicegate::rpc {

// Thrown to end a call with this status.
struct Ending {
  grpc::Status status;
};

grpc::Status unauthenticated();

class Call {
 public:
  using Message = google::protobuf::MessageLite;
  using Stream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  static constexpr std::size_t kMaxMessageBytes = 16 << 20;
  static constexpr std::size_t kMaxItems = 100'000;

  // `require_open` throws Error if the daemon should not be answering.
  Call(grpc::ServerContext& context, Stream& stream, std::shared_ptr<const keystore::Token> token,
       std::function<void()> require_open)
      : context_(context),
        stream_(stream),
        token_(std::move(token)),
        require_open_(std::move(require_open)) {}

  // The token's name, for the audit log.
  [[nodiscard]] const std::string& actor() const { return token_->name; }
  // Port 0 if it is not an IP address.
  [[nodiscard]] Address address() const;

  // False once the client has sent all. Ends the call as `require_welcome` does, or if the request
  // has too many items.
  bool read(Message& request);
  // Unparsed, and its items not counted.
  bool read(Bytes& request);
  // For a call that takes one request.
  void read_only(auto& request) {
    if (!read(request)) throw Error(Fault::invalid, "the call has no request");
  }

  // False if the client has gone.
  bool try_write(const Message& response, bool is_last = false);
  bool try_write(const grpc::Slice& response, bool is_last = false);
  // Ends the call instead.
  void write(const auto& response) {
    if (!try_write(response)) throw Ending{grpc::Status::CANCELLED};
  }

  // Ends the call if its client has gone, its token has been revoked or `require_open` says so.
  void require_welcome() const;

 private:
  grpc::ServerContext& context_;
  Stream& stream_;
  std::shared_ptr<const keystore::Token> token_;
  std::function<void()> require_open_;
};

// Throws Error past the limit.
void require_at_most(std::size_t count, std::size_t limit, std::string_view what);

}  // namespace slicegate::rpc
