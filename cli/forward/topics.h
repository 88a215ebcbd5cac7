// The MQTT topics of messages and of downlinks.
#pragma once

#include <optional>
#include <set>

#include "slicegate/v1/message.pb.h"

namespace slicegate::forward {

inline constexpr const char* kDefaultTopic = "slicegate/{group}/{device_id}/up";
inline constexpr const char* kDefaultCommandTopic = "slicegate/{group}/{device_id}/down";

// Makes each message's topic.
class TopicTemplate {
 public:
  // Throws Error.
  explicit TopicTemplate(std::string_view text);

  [[nodiscard]] bool needs_details() const;
  // A value from the message cannot add a level or a wildcard.
  [[nodiscard]] std::string expand(const v1::Message& message) const;

 private:
  enum class Field : std::uint8_t { text, group, device_id, key_version, gateway, name, label };
  struct Part {
    Field field;
    std::string text;  // the literal text, or the label's key
  };

  static Part parse_field(std::string_view name);

  std::vector<Part> parts_;
};

// The topics on which apps publish downlinks.
class CommandTopic {
 public:
  struct Recipient {
    std::string group, device_id;  // as they are in the topic
  };

  // With no groups it serves all. Throws Error.
  CommandTopic(std::string_view text, std::set<std::string> groups);

  [[nodiscard]] bool serves(const std::string& group) const {
    return groups_.empty() || groups_.contains(group);
  }
  // Returns the filters to subscribe to.
  [[nodiscard]] std::vector<std::string> filters() const;
  [[nodiscard]] std::string of(const std::string& group, std::uint64_t device_id) const;
  // Returns nullopt if the topic has another form, or a group that is not served.
  [[nodiscard]] std::optional<Recipient> parse(std::string_view topic) const;

 private:
  [[nodiscard]] std::string join(const Recipient& recipient) const;

  std::vector<std::string> levels_;
  std::size_t group_level_, device_level_;
  std::set<std::string> groups_;
};

inline std::string state_topic(const std::string& command_topic) {
  return command_topic + "/state";
}

}  // namespace slicegate::forward
