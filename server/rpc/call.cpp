#include "server/rpc/call.h"

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "server/rpc/wire.h"

namespace slicegate::rpc {
namespace {

// Two bytes on the wire can be a hundred in memory, so a large request is counted before it is
// parsed. Its items are its outermost fields that have a length.
std::size_t count_items(grpc::ByteBuffer& bytes) {
  grpc::ProtoBufferReader reader(&bytes);
  google::protobuf::io::CodedInputStream input(&reader);
  using enum wire::Type;
  std::size_t items = 0;
  for (std::uint32_t tag = 0; (tag = input.ReadTag()) != 0;) {
    const std::uint32_t type = tag & 7;
    std::uint64_t number = type == fixed64 ? 8 : 4;
    if (type == varint || type == with_length) {
      if (!input.ReadVarint64(&number)) break;
    } else if (type != fixed64 && type != fixed32) {
      throw Error(Fault::invalid, "the request is not a message of this API");
    }
    if (type != varint && !input.Skip(static_cast<int>(number))) break;
    if (type == with_length) ++items;
  }
  return items;
}

}  // namespace

grpc::Status unauthenticated() {
  return {grpc::UNAUTHENTICATED,
          "the token is missing, wrong or revoked; send \"authorization: Bearer TOKEN\""};
}

Address Call::address() const {
  std::string peer = context_.peer();
  if (!peer.starts_with("ipv4:") && !peer.starts_with("ipv6:")) return {};
  for (const auto& [escape, bracket] : {std::pair{"%5B", "["}, {"%5D", "]"}}) {
    if (const std::size_t at = peer.find(escape); at != peer.npos) peer.replace(at, 3, bracket);
  }
  try {
    return Address::resolve(std::string_view(peer).substr(5));
  } catch (const Error&) {
    return {};
  }
}

bool Call::read(Message& request) {
  grpc::ByteBuffer bytes;
  if (!stream_.Read(&bytes)) return false;
  require_welcome();
  if (bytes.Length() > 2 * kMaxItems) require_at_most(count_items(bytes), kMaxItems, "items");
  grpc::ProtoBufferReader reader(&bytes);
  if (!request.ParseFromZeroCopyStream(&reader)) {
    throw Error(Fault::invalid, "the request is not a sound {}", request.GetTypeName());
  }
  return true;
}

bool Call::read(Bytes& request) {
  grpc::ByteBuffer bytes;
  std::vector<grpc::Slice> slices;
  if (!stream_.Read(&bytes)) return false;
  require_welcome();
  if (const grpc::Status status = bytes.Dump(&slices); !status.ok()) throw Ending{status};
  request.clear();
  request.reserve(bytes.Length());
  for (const grpc::Slice& slice : slices) request.insert(request.end(), slice.begin(), slice.end());
  return true;
}

bool Call::try_write(const Message& response, bool is_last) {
  const grpc::Slice slice(response.ByteSizeLong());
  response.SerializeWithCachedSizesToArray(const_cast<std::uint8_t*>(slice.begin()));
  return try_write(slice, is_last);
}

bool Call::try_write(const grpc::Slice& response, bool is_last) {
  // The last goes out together with the status.
  return stream_.Write({&response, 1},
                       is_last ? grpc::WriteOptions().set_last_message() : grpc::WriteOptions());
}

void Call::require_welcome() const {
  if (token_->revoked) throw Ending{unauthenticated()};
  require_open_();
  if (context_.IsCancelled()) throw Ending{grpc::Status::CANCELLED};
}

void require_at_most(std::size_t count, std::size_t limit, std::string_view what) {
  if (count <= limit) return;
  throw Error(Fault::over_limit, "a call takes at most {} {}, and this has {}; split it", limit,
              what, count);
}

}  // namespace slicegate::rpc
