// PRESENT by itself, in constant time, for a device with framing of its own. The modes are those
// of the daemon's raw calls. They work in place, at any alignment, and authenticate nothing.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// One set serves both directions. It holds no pointer, so it may be copied or kept in flash.
typedef struct {
  uint32_t words[32][1][4];
} slicegate_present_keys;

void slicegate_present_expand80(slicegate_present_keys* keys, const uint8_t key[10]);
void slicegate_present_expand128(slicegate_present_keys* keys, const uint8_t key[16]);

// `count` is in blocks of eight bytes. Two take as long as one, except in CBC encryption.
void slicegate_present_ecb_encrypt(const slicegate_present_keys* keys, uint8_t* blocks,
                                   size_t count);
void slicegate_present_ecb_decrypt(const slicegate_present_keys* keys, uint8_t* blocks,
                                   size_t count);

// These leave in `iv` what continues the chain.
void slicegate_present_cbc_encrypt(const slicegate_present_keys* keys, uint8_t iv[8],
                                   uint8_t* blocks, size_t count);
void slicegate_present_cbc_decrypt(const slicegate_present_keys* keys, uint8_t iv[8],
                                   uint8_t* blocks, size_t count);

// Encrypts or decrypts `size` bytes. The counter is big-endian and wraps, and is left at the first
// value not used. Never use one value twice under a key.
void slicegate_present_ctr(const slicegate_present_keys* keys, uint8_t counter[8], uint8_t* data,
                           size_t size);

#ifdef __cplusplus
}
#endif
