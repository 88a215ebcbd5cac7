#include "server/rpc/messages.h"

#include <google/protobuf/descriptor.h>

#include "server/rpc/wire.h"

namespace slicegate::rpc {
namespace {

// An object, a string or an unknown field takes at most about this much beside its contents.
constexpr std::size_t kBytesPerField = 96;

struct FieldCount {
  std::size_t items = 0;  // the outermost fields that have a length
  std::size_t all = 0;
};

// No request has a type that contains itself, so the recursion is shallow.
FieldCount count_fields(std::span<std::uint8_t> bytes, const google::protobuf::Descriptor& type) {
  FieldCount count;
  for (wire::Fields fields(bytes); fields.has_more(); ++count.all) {
    const wire::Field field = fields.next();
    if ((field.tag & 7) != wire::with_length) continue;
    ++count.items;
    const auto* known = type.FindFieldByNumber(static_cast<int>(field.tag >> 3));
    if (known != nullptr && known->message_type() != nullptr) {
      count.all += count_fields(field.bytes, *known->message_type()).all;
    }
  }
  return count;
}

}  // namespace

// Two bytes on the wire can be a hundred in memory, so a request is counted before it is parsed.
void parse(Message& request, google::protobuf::Message& parsed) {
  Bytes& bytes = request.bytes;
  const FieldCount count = count_fields(bytes, *parsed.GetDescriptor());
  require_at_most(count.items, kMaxItems, "items");
  request.memory.grow_to(3 * bytes.size() + kBytesPerField * count.all);
  if (!parsed.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    throw Error(Fault::invalid, "the request is not a sound {}", parsed.GetTypeName());
  }
  bytes = Bytes();
}

Reservation reserve_response(std::size_t size_bytes, Reservation& memory) {
  memory.grow_to(size_bytes + kResponseOverheadBytes);
  return memory.split(size_bytes + kResponseOverheadBytes);
}

Message serialize(const google::protobuf::Message& response, Reservation& memory) {
  const std::size_t size = response.ByteSizeLong();
  Message message{.memory = reserve_response(size, memory)};
  message.bytes.resize(size);
  response.SerializeWithCachedSizesToArray(message.bytes.data());
  return message;
}

void respond(Call& call, const google::protobuf::Message& response, Reservation memory) {
  call.write(serialize(response, memory));
}

keystore::GroupNames group_names(const google::protobuf::RepeatedPtrField<std::string>& names) {
  require_at_most(names.size(), keystore::TokenStore::kMaxGroupsPerToken, "groups");
  return {names.begin(), names.end()};
}

Duration span_of(std::uint64_t micros) {
  constexpr Duration kLongest = std::chrono::years(1000);
  return Duration(std::min<std::uint64_t>(micros, kLongest.count()));
}

google::protobuf::ArenaOptions arena_options() {
  google::protobuf::ArenaOptions options;
  options.start_block_size = 1 << 10;
  options.max_block_size = 64 << 10;  // small enough that malloc keeps them
  return options;
}

}  // namespace slicegate::rpc
