#include "server/rpc/cipher_messages.h"
#include "server/rpc/services.h"

namespace slicegate::rpc {
namespace {

using crypto::Direction, pipeline::RawItem;

// Moves each item's data to where padding or a tag can follow it.
Bytes make_room(std::span<RawItem> items) {
  std::size_t size = 0;
  for (const RawItem& item : items) size += item.data.size() + RawItem::kMaxGrowth;
  Bytes room(size);
  std::uint8_t* at = room.data();
  for (RawItem& item : items) {
    std::ranges::copy(item.data, at);
    item.data = {at, item.data.size()};
    at += item.data.size() + RawItem::kMaxGrowth;
  }
  return room;
}

grpc::Slice transform(Parts& parts, Direction direction, Bytes& request) {
  std::vector<RawItem> items;
  read_items(request, items);
  Bytes room;
  if (direction == Direction::encrypt) room = make_room(items);
  parts.core.run_raw(direction, items);
  grpc::Slice response(results_bytes(items));
  write_results(items, const_cast<std::uint8_t*>(response.begin()));
  return response;
}

template <Direction kDirection>
void transform_once(Parts& parts, Call& call) {
  Bytes request;
  call.read_only(request);
  call.try_write(transform(parts, kDirection, request), true);
}

template <Direction kDirection>
void transform_stream(Parts& parts, Call& call) {
  for (Bytes request; call.read(request);) call.write(transform(parts, kDirection, request));
}

}  // namespace

std::unique_ptr<grpc::Service> make_cipher_service(Parts& parts, Guard& guard) {
  using enum Direction;
  auto routes = std::make_unique<Routes>("CipherService", Role::crypt, parts, guard);
  routes->add("Decrypt", transform_once<decrypt>)
      .add("Encrypt", transform_once<encrypt>)
      .add("DecryptStream", transform_stream<decrypt>)
      .add("EncryptStream", transform_stream<encrypt>);
  return routes;
}

}  // namespace slicegate::rpc
