// ECB, CBC and CTR over the kernels of rounds.h.
#pragma once

#include <stddef.h>

#include "rounds.h"

typedef void kernel(const round_key* keys, uint32_t shares[SHARES][4]);

INLINE void run(kernel* direction, const round_key* keys, uint64_t pair[2]) {
  uint32_t shares[SHARES][4];
  UNROLLED for (int i = 0; i < 2; ++i) {
    shares[0][2 * i] = (uint32_t)(pair[i] >> 32);
    shares[0][2 * i + 1] = (uint32_t)pair[i];
  }
  split(shares);
  direction(keys, shares);
  join(shares);
  UNROLLED for (int i = 0; i < 2; ++i) pair[i] = join64(shares[0][2 * i], shares[0][2 * i + 1]);
}

INLINE void ecb(kernel* direction, const round_key* keys, uint8_t* blocks, size_t count) {
  for (size_t i = 0; i < count; i += 2) {
    const int both = i + 1 < count;
    uint64_t pair[2] = {load64(blocks + 8 * i), both ? load64(blocks + 8 * i + 8) : 0};
    run(direction, keys, pair);
    store64(blocks + 8 * i, pair[0]);
    if (both) store64(blocks + 8 * i + 8, pair[1]);
  }
}

INLINE void cbc_encrypt(const round_key* keys, uint8_t iv[8], uint8_t* blocks, size_t count) {
  uint64_t chain = load64(iv);
  for (; count--; blocks += 8) {
    uint64_t pair[2] = {chain ^ load64(blocks), 0};
    run(encrypt_pair, keys, pair);
    chain = pair[0];
    store64(blocks, chain);
  }
  store64(iv, chain);
}

INLINE void cbc_decrypt(const round_key* keys, uint8_t iv[8], uint8_t* blocks, size_t count) {
  uint64_t chain = load64(iv);
  for (size_t i = 0; i < count; i += 2) {
    const int both = i + 1 < count;
    const uint64_t first = load64(blocks + 8 * i), last = both ? load64(blocks + 8 * i + 8) : first;
    uint64_t pair[2] = {first, last};
    run(decrypt_pair, keys, pair);
    store64(blocks + 8 * i, pair[0] ^ chain);
    if (both) store64(blocks + 8 * i + 8, pair[1] ^ first);
    chain = last;
  }
  store64(iv, chain);
}

INLINE void ctr(const round_key* keys, uint8_t counter[8], uint8_t* data, size_t size) {
  uint64_t next = load64(counter);
  while (size > 0) {
    uint64_t pair[2] = {next, next + 1};
    run(encrypt_pair, keys, pair);
    for (int i = 0; i < 2 && size > 0; ++i, ++next) {
      if (size >= 8) {
        store64(data, load64(data) ^ pair[i]);
        data += 8;
        size -= 8;
      } else {
        for (; size > 0; --size, pair[i] <<= 8) *data++ ^= (uint8_t)(pair[i] >> 56);
      }
    }
  }
  store64(counter, next);
}

// Defines the functions that slicegate_present.h and slicegate_masked.h have in common.
#define DEFINE_MODES(name)                                                                         \
  void name##_ecb_encrypt(const name##_keys* keys, uint8_t* blocks, size_t count) {                \
    ecb(encrypt_pair, keys->words, blocks, count);                                                 \
  }                                                                                                \
  void name##_ecb_decrypt(const name##_keys* keys, uint8_t* blocks, size_t count) {                \
    ecb(decrypt_pair, keys->words, blocks, count);                                                 \
  }                                                                                                \
  void name##_cbc_encrypt(const name##_keys* keys, uint8_t iv[8], uint8_t* blocks, size_t count) { \
    cbc_encrypt(keys->words, iv, blocks, count);                                                   \
  }                                                                                                \
  void name##_cbc_decrypt(const name##_keys* keys, uint8_t iv[8], uint8_t* blocks, size_t count) { \
    cbc_decrypt(keys->words, iv, blocks, count);                                                   \
  }                                                                                                \
  void name##_ctr(const name##_keys* keys, uint8_t counter[8], uint8_t* data, size_t size) {       \
    ctr(keys->words, counter, data, size);                                                         \
  }
