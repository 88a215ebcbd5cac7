// PRESENT on three shares.

#include "masked_gates.h"
// These build on the gates.
#include "modes.h"
#include "schedule.h"

void slicegate_masked_split(uint8_t* shares, const uint8_t* secret, size_t size) {
  for (size_t i = 0; i < size; ++i) {
    uint32_t fresh[2];
    slicegate_random(fresh, 2);
    shares[i] = (uint8_t)(opaque(secret[i] ^ fresh[0]) ^ fresh[1]);
    shares[size + i] = (uint8_t)fresh[0];
    shares[2 * size + i] = (uint8_t)fresh[1];
  }
}

void slicegate_masked_expand80(slicegate_masked_keys* keys, const uint8_t shares[3 * 10]) {
  expand(keys->words, shares, false);
}

void slicegate_masked_expand128(slicegate_masked_keys* keys, const uint8_t shares[3 * 16]) {
  expand(keys->words, shares, true);
}

// A mask for each pair of shares: the AND gate, with 1 for its other input.
void slicegate_masked_refresh(slicegate_masked_keys* keys) {
  for (round_key* key = keys->words; key <= keys->words + ROUNDS; ++key) {
    masks fresh;
    draw_masks(&fresh);
    UNROLLED for (int i = 0; i < 4; ++i) {
      const uint32_t* mask = fresh.words + 3 * i;
      (*key)[0][i] = opaque((*key)[0][i] ^ mask[0]) ^ mask[1];
      (*key)[1][i] = opaque((*key)[1][i] ^ mask[0]) ^ mask[2];
      (*key)[2][i] = opaque((*key)[2][i] ^ mask[1]) ^ mask[2];
    }
  }
}

void slicegate_masked_encrypt_shares(const slicegate_masked_keys* keys, uint32_t shares[3][4]) {
  encrypt_pair(keys->words, shares);
}

void slicegate_masked_decrypt_shares(const slicegate_masked_keys* keys, uint32_t shares[3][4]) {
  decrypt_pair(keys->words, shares);
}

DEFINE_MODES(slicegate_masked)
