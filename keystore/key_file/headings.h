// What the heading of a column says. For JSON, the heading is a member's path: "labels[0].name".
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace slicegate::keystore {

enum class Field : std::uint8_t {
  device_id,
  cipher,
  key,
  key_version,
  usage,
  last_counter,
  name,
  key_order,
  block_order,
  group
};
inline constexpr std::array<std::string_view, 10> kFieldNames{
    "device_id",    "cipher", "key",       "key_version", "usage",
    "last_counter", "name",   "key_order", "block_order", "group"};

// The path up to and including its last dot. It is empty for a plain heading.
std::string_view parent_of(std::string_view heading);
// The heading without its parent, folded, and without remarks on its format such as "(hex)".
std::string name_of(std::string_view heading);

struct Spelling {
  Field field;
  int rank;  // of several columns for one field, the highest rank wins
};

// The field that such a heading usually stands for, if any.
std::optional<Spelling> recognize(std::string_view heading);

// Whether the heading says "LSB", "little endian" or the like.
bool announces_reversed_bytes(std::string_view heading);
bool announces_decimal(std::string_view heading);

// Whether the heading is one such as "status" or "isDisabled".
bool is_status_heading(std::string_view heading);
// Whether that value in such a column says that the device is out of service.
bool marks_as_disabled(std::string_view heading, std::string_view value);

// Returns the heading for use in a message, cut short where a key may stand among its words.
std::string show_heading(std::string_view heading);

}  // namespace slicegate::keystore
