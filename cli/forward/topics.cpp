#include "cli/forward/topics.h"

#include <fmt/format.h>
#include <mosquitto.h>

#include <bit>
#include <ranges>

#include "util/error.h"
#include "util/hex.h"

namespace slicegate::forward {
namespace {

constexpr std::size_t kMaxTemplateBytes = 1024;

// MQTT forbids control characters and noncharacters.
bool is_mqtt_text(std::string_view text) {
  return mosquitto_validate_utf8(text.data(), static_cast<int>(text.size())) == MOSQ_ERR_SUCCESS;
}

void check_template(std::string_view text) {
  if (text.empty() || text.size() > kMaxTemplateBytes || !is_mqtt_text(text)) {
    throw Error(Fault::invalid, "a topic is 1 to {} bytes of UTF-8, without control characters",
                kMaxTemplateBytes);
  }
  if (text.find_first_of("+#") != std::string_view::npos)
    throw Error(Fault::invalid, "a topic cannot have the wildcards + and #");
}

void append_escaped(std::string_view value, std::string& topic) {
  if (value.empty()) topic += '-';
  while (!value.empty()) {
    // In UTF-8, the leading ones of a character's first byte give its length.
    const std::string_view character =
        value.substr(0, std::max(1, std::countl_one(static_cast<std::uint8_t>(value[0]))));
    value.remove_prefix(character.size());
    if (character.find_first_of("/+#$%") == std::string_view::npos && is_mqtt_text(character)) {
      topic += character;
      continue;
    }
    for (const std::uint8_t byte : as_bytes(character)) topic += fmt::format("%{:02X}", byte);
  }
}

std::vector<std::string> levels_of(std::string_view topic) {
  std::vector<std::string> levels;
  for (const auto level : std::views::split(topic, '/'))
    levels.emplace_back(level.begin(), level.end());
  return levels;
}

}  // namespace

TopicTemplate::TopicTemplate(std::string_view text) {
  check_template(text);
  for (std::size_t open = 0; (open = text.find_first_of("{}")) != std::string_view::npos;) {
    const std::size_t close = text.find('}', open);
    if (close == open || close == std::string_view::npos)
      throw Error(Fault::invalid, "the topic's braces do not come in pairs");
    parts_.push_back({Field::text, std::string(text.substr(0, open))});
    parts_.push_back(parse_field(text.substr(open + 1, close - open - 1)));
    text.remove_prefix(close + 1);
  }
  parts_.push_back({Field::text, std::string(text)});
}

TopicTemplate::Part TopicTemplate::parse_field(std::string_view name) {
  constexpr std::string_view kLabel = "label.";
  if (name == "group") return {Field::group};
  if (name == "device_id") return {Field::device_id};
  if (name == "key_version") return {Field::key_version};
  if (name == "gateway") return {Field::gateway};
  if (name == "name") return {Field::name};
  if (name.starts_with(kLabel) && name != kLabel)
    return {Field::label, std::string(name.substr(kLabel.size()))};
  throw Error(Fault::invalid,
              "{{{}}} is none of {{group}}, {{device_id}}, {{key_version}}, {{gateway}}, {{name}} "
              "and {{label.KEY}}",
              name);
}

bool TopicTemplate::needs_details() const {
  return std::ranges::any_of(parts_, [](const Part& part) {
    return part.field == Field::name || part.field == Field::label;
  });
}

std::string TopicTemplate::expand(const v1::Message& message) const {
  std::string topic;
  for (const auto& [field, text] : parts_) {
    switch (field) {
      case Field::text:
        topic += text;
        break;
      case Field::group:
        append_escaped(message.group(), topic);
        break;
      case Field::device_id:
        topic += to_hex(message.device_id());
        break;
      case Field::key_version:
        topic += std::to_string(message.key_version());
        break;
      case Field::gateway:
        append_escaped(message.gateway(), topic);
        break;
      case Field::name:
        append_escaped(message.name(), topic);
        break;
      case Field::label:
        append_escaped(message.labels().contains(text) ? message.labels().at(text) : "", topic);
        break;
    }
  }
  return topic;
}

CommandTopic::CommandTopic(std::string_view text, std::set<std::string> groups)
    : levels_(levels_of(text)),
      group_level_(std::ranges::find(levels_, "{group}") - levels_.begin()),
      device_level_(std::ranges::find(levels_, "{device_id}") - levels_.begin()),
      groups_(std::move(groups)) {
  check_template(text);
  if (std::max(group_level_, device_level_) == levels_.size() ||
      join({}).find_first_of("{}") != std::string::npos) {
    throw Error(Fault::invalid,
                "the topic for downlinks has {{group}} and {{device_id}}, each once and as a whole "
                "level, and no other field");
  }
}

std::string CommandTopic::join(const Recipient& recipient) const {
  std::vector<std::string> levels = levels_;
  levels[group_level_] = recipient.group;
  levels[device_level_] = recipient.device_id;
  return fmt::to_string(fmt::join(levels, "/"));
}

std::vector<std::string> CommandTopic::filters() const {
  if (groups_.empty()) return {join({"+", "+"})};
  std::vector<std::string> filters;
  filters.reserve(groups_.size());
  for (const std::string& group : groups_) filters.push_back(join({group, "+"}));
  return filters;
}

std::string CommandTopic::of(const std::string& group, std::uint64_t device_id) const {
  return join({group, to_hex(device_id)});
}

// The broker's session may still have the subscriptions of a run with other options.
std::optional<CommandTopic::Recipient> CommandTopic::parse(std::string_view topic) const {
  const std::vector<std::string> levels = levels_of(topic);
  if (levels.size() != levels_.size()) return std::nullopt;
  Recipient recipient{levels[group_level_], levels[device_level_]};
  if (join(recipient) != topic || !serves(recipient.group)) return std::nullopt;
  return recipient;
}

}  // namespace slicegate::forward
