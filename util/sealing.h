// Encryption at rest, and hashing. To seal is to encrypt and authenticate with libsodium's
// XChaCha20-Poly1305 under a random nonce; to open is to verify and decrypt.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "util/hex.h"

namespace slicegate {

void fill_random(std::span<std::uint8_t> bytes);
std::uint64_t random_number();
// Like fill_random, but saves most system calls by keeping random bytes ready. That suits only
// values that are public.
void fill_nonce(std::span<std::uint8_t> nonce);

using Digest = std::array<std::uint8_t, 32>;
// Returns the BLAKE2b hash of `data`.
Digest digest(ByteView data);

// The numbers decide the derived keys, so they are part of the stored formats.
enum class KeyPurpose : std::uint8_t {
  // These keys are derived from the data key.
  keystore_rows = 1,
  key_fingerprints = 2,
  journal = 3,
  row_checksums = 4,
  cluster = 5,
  downlinks = 6,
  rotated_keys = 7,
  downlink_hashes = 8,
  // These keys are derived from the cluster's key.
  journal_stream = 1,
  bulk_stream = 2,
  state_stream = 3,
  peer_messages = 4,
  admin_tokens = 5,
};

class SecretKey {
 public:
  static constexpr std::size_t kBytes = 32;
  // A box is a sealed message: a nonce, the encrypted text and a tag, in that order.
  static constexpr std::size_t kNonceBytes = 24, kTagBytes = 16;
  static constexpr std::size_t kOverheadBytes = kNonceBytes + kTagBytes;

  // Parts describes a box whose nonce, text and tag are not contiguous.
  struct Parts {
    std::uint8_t* nonce;
    std::span<std::uint8_t> text;
    std::uint8_t* tag;
  };

  // Throws Error unless `bytes` has exactly kBytes.
  explicit SecretKey(ByteView bytes);
  SecretKey(const SecretKey&) = default;
  SecretKey& operator=(const SecretKey&) = default;
  ~SecretKey();
  static SecretKey generate();

  // Returns an independent key for that purpose.
  [[nodiscard]] SecretKey derive(KeyPurpose purpose) const {
    return derive_numbered(static_cast<std::uint64_t>(purpose));
  }
  // Returns one of a series of independent keys.
  [[nodiscard]] SecretKey derive_numbered(std::uint64_t number) const;

  // These functions work in place. `seal` encrypts the plaintext in text_of(box), and fills in the
  // nonce and tag. `open` decrypts it, or returns false and may wipe the text if the box or the
  // associated data is not what was sealed.
  void seal(std::span<std::uint8_t> box, ByteView associated_data) const;
  [[nodiscard]] bool open(std::span<std::uint8_t> box, ByteView associated_data) const;
  [[nodiscard]] bool open(const Parts& box, ByteView associated_data) const;
  static std::span<std::uint8_t> text_of(std::span<std::uint8_t> box) {
    return box.subspan(kNonceBytes, box.size() - kOverheadBytes);
  }

  // Returns a key that is the keyed BLAKE2b hash of `data`.
  [[nodiscard]] SecretKey derive_from(ByteView data) const;
  // Returns a keyed BLAKE2b hash, which reveals only whether two inputs are equal to someone who
  // lacks this key.
  [[nodiscard]] std::uint64_t fingerprint(ByteView data) const;
  // Returns a keyed SipHash, which is faster than `fingerprint` and serves to detect damage.
  [[nodiscard]] std::uint64_t checksum(ByteView data) const;

  [[nodiscard]] ByteView bytes() const { return bytes_; }

 private:
  SecretKey() = default;

  std::array<std::uint8_t, kBytes> bytes_{};
};

}  // namespace slicegate
