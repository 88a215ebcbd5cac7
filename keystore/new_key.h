// A key to be imported, from a key file or a call.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "crypto/cipher.h"
#include "keystore/scope.h"

namespace slicegate::keystore {

using DeviceId = std::uint64_t;

// Identifies one key of one device.
struct VersionId {
  DeviceId device;
  std::uint8_t version;

  auto operator<=>(const VersionId&) const = default;
};

enum class Usage : std::uint8_t { framed, raw };

constexpr std::string_view name(Usage usage) { return usage == Usage::raw ? "raw" : "framed"; }

constexpr std::optional<Usage> find_usage(std::string_view text) {
  for (const Usage usage : {Usage::framed, Usage::raw}) {
    if (text == name(usage)) return usage;
  }
  return std::nullopt;
}

constexpr std::string_view name(crypto::BlockOrder order) {
  return order == crypto::BlockOrder::reversed ? "reversed" : "standard";
}

inline constexpr std::size_t kMaxNameBytes = 256;
inline constexpr std::size_t kMaxImportRows = 20'000'000;

// A field that is not set takes its default, or in a rotation stays as it is.
struct NewKey {
  crypto::Key key;
  DeviceId id = 0;
  std::string name, group;
  std::optional<std::uint32_t> last_counter;
  std::uint32_t line = 0;
  std::uint8_t key_bytes = 0;  // 0 if there is no key
  std::optional<crypto::Cipher> cipher;
  std::optional<std::uint8_t> version;
  std::optional<Usage> usage;
  std::optional<crypto::BlockOrder> block_order;

  // Returns the first counter that is above the floor.
  [[nodiscard]] std::uint64_t first_counter() const {
    return last_counter ? std::uint64_t{*last_counter} + 1 : 0;
  }
};

// Returns why a key of that cipher and usage cannot have the block order, or nothing if it can.
std::string block_order_problem(crypto::BlockOrder order, crypto::Cipher cipher, Usage usage);

// Throws Error if a device's name is too long, or is not text.
void validate_name(std::string_view device_name);

// Throws Error if the key is invalid whatever is stored, such as one of the wrong length.
void validate(const NewKey& key, bool rotate);

// Returns "present-80, present-128, ...", for messages.
std::string cipher_names();

}  // namespace slicegate::keystore
