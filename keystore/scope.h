// Which groups of devices a caller may see and change.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slicegate::keystore {

// Keys, tokens and the journal store a group as its number. GroupStore has the names.
using GroupNumber = std::uint16_t;
inline constexpr GroupNumber kDefaultGroup = 0;
inline constexpr std::string_view kDefaultGroupName = "default";

// Either all groups, including those that do not exist yet, or a fixed set of them.
class Scope {
 public:
  Scope() = default;
  explicit Scope(std::vector<GroupNumber> groups) : groups_(std::move(groups)) {
    std::ranges::sort(*groups_);
    groups_->erase(std::unique(groups_->begin(), groups_->end()), groups_->end());
  }

  [[nodiscard]] bool is_limited() const { return groups_.has_value(); }
  // Returns the groups of a limited scope, in order.
  [[nodiscard]] const std::vector<GroupNumber>& groups() const { return groups_.value(); }

  [[nodiscard]] bool includes(GroupNumber group) const {
    return !groups_ || std::ranges::binary_search(*groups_, group);
  }
  [[nodiscard]] bool includes(const Scope& other) const {
    return !groups_ || (other.groups_ && std::ranges::includes(*groups_, *other.groups_));
  }

  // The stored form is each group's number in two little-endian bytes, or empty for all groups. So
  // a limited scope that is stored must have a group.
  [[nodiscard]] std::string encode() const;
  static Scope decode(std::string_view bytes);

 private:
  std::optional<std::vector<GroupNumber>> groups_;
};

// The caller that makes a change or submits a frame. Anything outside its scope is unknown to it.
struct Actor {
  std::string name;
  Scope scope{};
};

}  // namespace slicegate::keystore
