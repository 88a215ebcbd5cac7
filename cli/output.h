// Output helpers that the commands share.
#pragma once

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "util/error.h"
#include "util/hex.h"
#include "util/text.h"

namespace slicegate::cli {

using Json = nlohmann::ordered_json;

// Returns one line of JSON, escaped to ASCII so that a device's name cannot control the terminal.
inline std::string json_text(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

inline void print_json(const Json& object) { fmt::print("{}\n", json_text(object)); }

template <class Value>
Json only_if(bool known, const Value& value) {
  return known ? Json(value) : Json();
}

// Returns a message's labels sorted by key, since protobuf keeps a map in no order.
template <class Message>
std::map<std::string, std::string> labels_of(const Message& message) {
  return {message.labels().begin(), message.labels().end()};
}

inline void flush_output() {
  if (std::fflush(stdout) != 0) throw_errno("cannot write the output");
}

inline std::string hex_of(const std::string& bytes) { return to_hex(as_bytes(bytes)); }

inline std::string time_text(std::int64_t micros) { return format_time(from_micros(micros)); }

inline std::string age_text(std::int64_t micros) {
  return format_duration(std::max(system_time() - from_micros(micros), Duration::zero())) + " ago";
}

// Returns a protobuf enum value's name in lower case without its prefix: "VERDICT_BAD_TAG" becomes
// "bad_tag".
inline std::string enum_text(std::string_view name, std::string_view prefix) {
  std::string text(name.substr(std::min(name.size(), prefix.size())));
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

}  // namespace slicegate::cli
