// One message of a raw device, to be encrypted or decrypted directly under the device's key.
#pragma once

#include <optional>

#include "crypto/modes/block_modes.h"
#include "crypto/modes/mode_rules.h"
#include "keystore/new_key.h"
#include "util/clock.h"
#include "util/hex.h"

namespace slicegate::pipeline {

using crypto::Mode;

// These are numbered as in the gRPC API.
enum class ItemStatus : std::uint8_t {
  ok = 1,
  unknown_device,
  wrong_usage,
  disabled,
  unknown_key_version,
  bad_mode,
  bad_iv,
  bad_length,
  bad_padding,
  bad_tag,
};

struct RawItem {
  // To be encrypted, the data needs this much room after it, for a tag or a block of padding.
  static constexpr std::size_t kMaxGrowth = crypto::kMaxTagBytes;

  keystore::DeviceId id;
  std::optional<std::uint32_t> version;  // if unset, the newest is used and filled in
  Mode mode;
  bool pkcs7;
  std::optional<std::uint8_t> tag_bytes;  // if unset, the mode's largest
  // This is unset if the caller has given an order that does not exist.
  std::optional<crypto::CounterOrder> counter_order = crypto::CounterOrder::big;
  ItemStatus status;
  crypto::Cipher cipher;  // filled in once the key is found
  ByteView iv, associated;
  std::span<std::uint8_t> data;  // transformed in place, and left empty unless the status is ok
  std::size_t refused_bytes;     // how much data a refused item had
  const keystore::Scope* scope;  // if it is set, devices outside it are unknown

  void refuse(ItemStatus cause) {
    status = cause;
    refused_bytes = data.size();
    data = {};
  }
};

struct FailedCall {
  ItemStatus status;
  Time at;
};

}  // namespace slicegate::pipeline
