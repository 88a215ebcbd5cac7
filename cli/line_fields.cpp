#include "cli/line_fields.h"

#include <algorithm>

#include "keystore/key_file/headings.h"
#include "keystore/key_file/values.h"

namespace slicegate::cli {

Json parse_object(std::string_view text, std::string_view what) {
  constexpr int kMaxDepth = 32;
  bool is_too_deep = false;
  const auto watch_depth = [&](int depth, Json::parse_event_t event, const Json&) {
    using enum Json::parse_event_t;
    if ((event == object_start || event == array_start) && depth >= kMaxDepth) is_too_deep = true;
    return !is_too_deep;
  };
  // The callback halves the parser's speed, and most lines have too few brackets to need it.
  const bool may_be_deep =
      std::ranges::count(text, '{') + std::ranges::count(text, '[') > kMaxDepth;
  Json line =
      Json::parse(text, may_be_deep ? Json::parser_callback_t(watch_depth) : nullptr, false);
  if (is_too_deep || !line.is_object()) {
    throw Error(Fault::invalid, "{} is not a JSON object, nested at most {} deep", what, kMaxDepth);
  }
  return line;
}

LineFields::LineFields(const Json& line) {
  constexpr int kExactRank = 10;
  for (const auto& [name, value] : line.get_ref<const Json::object_t&>()) {
    if (value.is_null()) continue;
    members_.push_back({keystore::fold(name), kExactRank, &name, &value});
    // These common names are exact already, so the search for other spellings is skipped.
    if (name == "device_id" || name == "payload") continue;
    if (const std::optional<keystore::Spelling> spelling = keystore::recognize(name)) {
      const auto field = static_cast<std::size_t>(spelling->field);
      members_.push_back(
          {keystore::fold(keystore::kFieldNames[field]), spelling->rank, &name, &value});
    }
  }
  std::ranges::sort(members_, std::greater(), &Member::rank);
}

const Json* LineFields::find(std::string_view field) const {
  const std::string folded = keystore::fold(field);
  const auto best = std::ranges::find(members_, folded, &Member::field);
  if (best == members_.end()) return nullptr;
  for (const Member& other : members_) {
    if (other.field != folded || other.rank != best->rank) continue;
    if (*other.value != *best->value)
      throw Error(Fault::invalid, "two fields give different values for {}", field);
    other.is_used = true;
  }
  return best->value;
}

std::string LineFields::text(std::string_view field) const {
  const Json* value = find(field);
  if (value == nullptr) return {};
  if (!value->is_string()) throw Error(Fault::invalid, "{} is not a string", field);
  return *value;
}

std::string LineFields::bytes(std::string_view field) const {
  const std::optional<Bytes> bytes = from_hex(text(field));
  if (!bytes) throw Error(Fault::invalid, "{} is not whole bytes of hex", field);
  return std::string(as_text(*bytes));
}

// A member may be listed under two fields.
void LineFields::refuse_unused(std::string_view known_fields) const {
  for (const Member& member : members_) {
    const auto is_its_use = [&](const Member& each) {
      return each.name == member.name && each.is_used;
    };
    if (std::ranges::any_of(members_, is_its_use)) continue;
    throw Error(Fault::invalid, "\"{}\" is none of the fields {}",
                keystore::show_heading(*member.name), known_fields);
  }
}

}  // namespace slicegate::cli
