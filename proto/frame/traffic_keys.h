// Derives traffic keys, and builds the AEAD jobs that use them. A traffic key belongs to one device
// and one segment of its counters.
#pragma once

#include <span>
#include <vector>

#include "crypto/aead.h"
#include "proto/frame/frame.h"

namespace slicegate::frame {

using TrafficKey = crypto::AeadKey;

// Points to the parts of a traffic key, so that a caller can store them in separate arrays.
struct KeyParts {
  crypto::KeyRef key;
  const crypto::AeadContext* context;

  static KeyParts of(const TrafficKey& whole) {
    return {{&whole.key, &whole.round_keys}, &whole.context};
  }
};

// The inputs from which one traffic key is derived.
struct Derivation {
  crypto::Cipher cipher;
  std::uint8_t key_version;
  std::uint32_t segment;
  DeviceId device_id;
  const crypto::Key* root_key;
  // If this is not 0, the derived context has it in its nonce, and is only for that downlink.
  std::uint32_t downlink_id = 0;
};

// Derives traffic keys in batches, and wipes them when it is destroyed. Not thread-safe.
class Deriver {
 public:
  // The recommended batch size: it fills the widest engine and still fits the CPU's cache.
  static constexpr std::size_t kBatch = 512;

  Deriver() = default;
  Deriver(const Deriver&) = delete;
  Deriver& operator=(const Deriver&) = delete;
  ~Deriver();

  // Returns one key for each derivation, in order. The keys are valid until the next call. The
  // derivations may use different ciphers.
  std::span<const TrafficKey> derive(crypto::Executor& executor,
                                     std::span<const Derivation> derivations);

 private:
  std::vector<TrafficKey> keys_;
  std::vector<crypto::AeadDerivation> jobs_;
};

// Returns the job that seals or opens the frame at `bytes` in place. Sealing leaves the tag in the
// job, and the caller copies it to the frame.
inline crypto::AeadJob frame_job(const KeyParts& parts, const Header& header, std::uint8_t* bytes) {
  return {parts.key,
          parts.context,
          header.nonce_tail(),
          {bytes + kHeaderBytes, header.payload_bytes},
          tag_of(bytes, header)};
}

// Returns the job that, when sealed, yields the tag of the acknowledgement of `uplink`.
inline crypto::AeadJob acknowledgement_job(const KeyParts& parts, const Header& uplink) {
  return {parts.key, parts.context, uplink.acknowledgement().nonce_tail()};
}

}  // namespace slicegate::frame
