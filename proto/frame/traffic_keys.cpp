#include "proto/frame/traffic_keys.h"

#include <bitset>

namespace slicegate::frame {

using crypto::big_endian, crypto::wipe, crypto::write_word;

Deriver::~Deriver() { wipe(keys_.data(), keys_.size() * sizeof(TrafficKey)); }

std::span<const TrafficKey> Deriver::derive(crypto::Executor& executor,
                                            std::span<const Derivation> derivations) {
  if (keys_.size() < derivations.size()) {
    wipe(keys_.data(), keys_.size() * sizeof(TrafficKey));
    keys_.resize(std::max(derivations.size(), kBatch));
  }
  std::bitset<crypto::kAllCipherCount> is_used;
  for (const Derivation& each : derivations) is_used.set(static_cast<std::size_t>(each.cipher));
  for (const crypto::Cipher cipher : crypto::kAllCiphers) {
    if (!is_used[static_cast<std::size_t>(cipher)]) continue;
    jobs_.clear();
    for (std::size_t i = 0; i < derivations.size(); ++i) {
      const Derivation& each = derivations[i];
      if (each.cipher != cipher) continue;
      // The label is device id ‖ 01 ‖ key version ‖ 00 00 ‖ segment.
      auto& label = jobs_
                        .emplace_back(crypto::AeadDerivation{
                            each.root_key, {}, &keys_[i], big_endian(each.downlink_id)})
                        .label;
      write_word(label.data(), big_endian(each.device_id));
      write_word(&label[8], big_endian(std::uint64_t{1} << 56 |
                                       std::uint64_t{each.key_version} << 48 | each.segment));
    }
    crypto::aead_derive(executor, cipher, jobs_);
  }
  return std::span(keys_).first(derivations.size());
}

}  // namespace slicegate::frame
