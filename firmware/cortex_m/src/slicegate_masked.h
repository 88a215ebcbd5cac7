// PRESENT with second-order masking: key and state are each three shares whose XOR is the value.
// Functions named as in slicegate_present.h have the same contracts and results.
//
// No physical leakage was measured.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The application supplies this. It must fill `words` with unpredictable bits, and must not return
// if it cannot: bad masks leave every result right, and protect nothing.
void slicegate_random(uint32_t* words, size_t count);

typedef struct {
  uint32_t words[32][3][4];
} slicegate_masked_keys;

// Writes three shares of `size` bytes, back to back. It handles the secret in the clear.
void slicegate_masked_split(uint8_t* shares, const uint8_t* secret, size_t size);

// These take the key's three shares, back to back, and never join them.
void slicegate_masked_expand80(slicegate_masked_keys* keys, const uint8_t shares[3 * 10]);
void slicegate_masked_expand128(slicegate_masked_keys* keys, const uint8_t shares[3 * 16]);

// Gives the round keys new masks. Call it between uses, or an observer can learn one share of
// them in each use.
void slicegate_masked_refresh(slicegate_masked_keys* keys);

// Two blocks that come and go as shares. A share's words are the first block's high and low half,
// then the second's.
void slicegate_masked_encrypt_shares(const slicegate_masked_keys* keys, uint32_t shares[3][4]);
void slicegate_masked_decrypt_shares(const slicegate_masked_keys* keys, uint32_t shares[3][4]);

// These split each block on its way in, and join it on its way out.
void slicegate_masked_ecb_encrypt(const slicegate_masked_keys* keys, uint8_t* blocks, size_t count);
void slicegate_masked_ecb_decrypt(const slicegate_masked_keys* keys, uint8_t* blocks, size_t count);
void slicegate_masked_cbc_encrypt(const slicegate_masked_keys* keys, uint8_t iv[8], uint8_t* blocks,
                                  size_t count);
void slicegate_masked_cbc_decrypt(const slicegate_masked_keys* keys, uint8_t iv[8], uint8_t* blocks,
                                  size_t count);
void slicegate_masked_ctr(const slicegate_masked_keys* keys, uint8_t counter[8], uint8_t* data,
                          size_t size);

#ifdef __cplusplus
}
#endif
