#include "util/sealing.h"

#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "util/error.h"

namespace slicegate {
namespace {

void init_sodium() {
  static const bool kReady = sodium_init() >= 0;
  if (!kReady) throw Error(Fault::unavailable, "libsodium cannot start");
}

SecretKey::Parts parts_of_box(std::span<std::uint8_t> box) {
  return {box.data(), SecretKey::text_of(box), box.last(SecretKey::kTagBytes).data()};
}

}  // namespace

void fill_random(std::span<std::uint8_t> bytes) {
  init_sodium();
  randombytes_buf(bytes.data(), bytes.size());
}

std::uint64_t random_number() {
  std::array<std::uint8_t, sizeof(std::uint64_t)> bytes;
  fill_random(bytes);
  return std::bit_cast<std::uint64_t>(bytes);
}

void fill_nonce(std::span<std::uint8_t> nonce) {
  thread_local std::array<std::uint8_t, 64 * SecretKey::kNonceBytes> pool;
  thread_local std::size_t left = 0;
  if (left < nonce.size()) {
    fill_random(pool);
    left = pool.size();
  }
  left -= nonce.size();
  std::memcpy(nonce.data(), &pool.at(left), nonce.size());
}

Digest digest(ByteView data) {
  init_sodium();
  Digest result;
  crypto_generichash(result.data(), result.size(), data.data(), data.size(), nullptr, 0);
  return result;
}

SecretKey::SecretKey(ByteView bytes) {
  init_sodium();
  if (bytes.size() != kBytes) {
    throw Error(Fault::invalid, "a sealing key has {} bytes, not {}", kBytes, bytes.size());
  }
  std::ranges::copy(bytes, bytes_.begin());
}

SecretKey::~SecretKey() { sodium_memzero(bytes_.data(), bytes_.size()); }

SecretKey SecretKey::generate() {
  SecretKey key;
  fill_random(key.bytes_);
  return key;
}

SecretKey SecretKey::derive_numbered(std::uint64_t number) const {
  SecretKey key;
  crypto_kdf_derive_from_key(key.bytes_.data(), kBytes, number, "slicegat", bytes_.data());
  return key;
}

void SecretKey::seal(std::span<std::uint8_t> box, ByteView associated_data) const {
  const auto [nonce, text, tag] = parts_of_box(box);
  fill_nonce({nonce, kNonceBytes});
  crypto_aead_xchacha20poly1305_ietf_encrypt_detached(
      text.data(), tag, nullptr, text.data(), text.size(), associated_data.data(),
      associated_data.size(), nullptr, nonce, bytes_.data());
}

bool SecretKey::open(std::span<std::uint8_t> box, ByteView associated_data) const {
  return box.size() >= kOverheadBytes && open(parts_of_box(box), associated_data);
}

bool SecretKey::open(const Parts& box, ByteView associated_data) const {
  return crypto_aead_xchacha20poly1305_ietf_decrypt_detached(
             box.text.data(), nullptr, box.text.data(), box.text.size(), box.tag,
             associated_data.data(), associated_data.size(), box.nonce, bytes_.data()) == 0;
}

SecretKey SecretKey::derive_from(ByteView data) const {
  SecretKey key;
  crypto_generichash(key.bytes_.data(), kBytes, data.data(), data.size(), bytes_.data(), kBytes);
  return key;
}

std::uint64_t SecretKey::fingerprint(ByteView data) const {
  std::array<std::uint8_t, crypto_generichash_BYTES_MIN> hash;
  crypto_generichash(hash.data(), hash.size(), data.data(), data.size(), bytes_.data(), kBytes);
  std::uint64_t first = 0;
  std::memcpy(&first, hash.data(), sizeof first);
  return first;
}

std::uint64_t SecretKey::checksum(ByteView data) const {
  std::array<std::uint8_t, crypto_shorthash_BYTES> sum;
  crypto_shorthash(sum.data(), data.data(), data.size(), bytes_.data());
  return std::bit_cast<std::uint64_t>(sum);
}

}  // namespace slicegate
