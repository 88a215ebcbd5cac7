// A shard is one of several disjoint shares of the devices, for readers that work in parallel.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace slicegate::service {

class Shard {
 public:
  static constexpr std::uint32_t kMaxCount = 256;

  // The default is the one shard that has every device.
  Shard() = default;
  // These two throw Error if there is no such shard. The text is INDEX/COUNT.
  Shard(std::uint32_t index, std::uint32_t count);
  static Shard parse(std::string_view text);

  [[nodiscard]] std::uint32_t index() const { return index_; }
  [[nodiscard]] std::uint32_t count() const { return count_; }

  // Stored positions depend on this function, so it must never change. It multiplies by the golden
  // ratio, which also spreads ids that are consecutive or all even.
  [[nodiscard]] bool includes(std::uint64_t device_id) const {
    return ((device_id * 0x9e3779b97f4a7c15 >> 32) * count_ >> 32) == index_;
  }

  // Returns the name under which a consumer keeps this shard's position.
  [[nodiscard]] std::string consumer_name(const std::string& consumer) const;

 private:
  std::uint32_t index_ = 0, count_ = 1;
};

}  // namespace slicegate::service
