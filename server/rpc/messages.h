// Converts between the bytes of a call and protobuf's objects.
#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/message.h>

#include "server/rpc/transport/call.h"

namespace slicegate::rpc {

// Throws Error if the request is unsound, has too many items, or finds no memory for its objects.
void parse(Message& request, google::protobuf::Message& parsed);

// The result's reservation is taken from `memory`, which is grown if need be. Throws Error if it
// cannot be.
Message serialize(const google::protobuf::Message& response, Reservation& memory);
// Splits off what a response of that size needs, and first grows `memory` if it is too small.
Reservation reserve_response(std::size_t size_bytes, Reservation& memory);

// Queues a response, and releases what it does not need of `memory`.
void respond(Call& call, const google::protobuf::Message& response, Reservation memory);
inline void respond(Call& call, const google::protobuf::Message& response) {
  respond(call, response, Reservation(call.account()));
}

// Throws Error if a request names too many groups.
keystore::GroupNames group_names(const google::protobuf::RepeatedPtrField<std::string>& names);

// Returns a duration from a request, capped so that adding it to a time cannot overflow.
Duration span_of(std::uint64_t micros);

google::protobuf::ArenaOptions arena_options();

}  // namespace slicegate::rpc
