// The construction for AES: CMAC (SP 800-38B) for traffic keys, and CCM (SP 800-38C) for frames.

#include <string.h>

#include "../protocol/bytes.h"
#include "../protocol/construction.h"
#include "../protocol/frame.h"
#include "../slicegate_listener.h"

enum { AES_BLOCK_SIZE = 16, NONCE_SIZE = 13 };

// A block's first byte encodes the size of its length field, and in the MAC also that of the tag.
enum {
  COUNTER_FLAGS = AES_BLOCK_SIZE - NONCE_SIZE - 2,
  MAC_FLAGS = (FRAME_TAG_SIZE - 2) / 2 << 3 | COUNTER_FLAGS
};

// Adds twice `from`, in CMAC's field GF(2^128).
static void xor_doubled(uint8_t* to, const uint8_t* from) {
  uint8_t carry = (uint8_t)(-(from[0] >> 7) & 0x87);
  for (uint8_t i = AES_BLOCK_SIZE; i--;) {
    to[i] ^= (uint8_t)(from[i] << 1) ^ carry;
    carry = from[i] >> 7;
  }
}

// The label is one whole block, so its CMAC needs only the first subkey.
static void derive(slicegate_device* device, const uint8_t* root_key) {
  const slicegate_cipher* cipher = device->cipher;
  uint8_t subkey[AES_BLOCK_SIZE], key[FRAME_LABEL_SIZE];
  cipher->expand(device->schedule, root_key);
  memset(subkey, 0, sizeof subkey);
  cipher->encrypt(device->schedule, subkey, 1);
  slicegate_frame_label(device, key);
  xor_doubled(key, subkey);
  cipher->encrypt(device->schedule, key, 1);
  cipher->expand(device->schedule, key);
  wipe(subkey, sizeof subkey);
  wipe(key, sizeof key);
}

static void format_block(uint8_t* block, uint8_t flags, const uint8_t* nonce, size_t number) {
  block[0] = flags;
  memcpy(block + 1, nonce, NONCE_SIZE);
  block[14] = (uint8_t)(number >> 8);
  block[15] = (uint8_t)number;
}

// Each step encrypts the MAC together with the next counter block, because a bitsliced AES takes
// two blocks in the time of one. Counter 0, which encrypts the tag, comes last.
static void seal(const slicegate_device* device, uint8_t* frame, const uint8_t* payload,
                 size_t size) {
  uint8_t pair[2 * AES_BLOCK_SIZE];
  uint8_t* const mac = pair;
  uint8_t* const keystream = pair + AES_BLOCK_SIZE;
  uint8_t* body = frame + FRAME_HEADER_SIZE;
  format_block(mac, MAC_FLAGS, frame, size);
  for (uint8_t counter = 1;; ++counter) {
    format_block(keystream, COUNTER_FLAGS, frame, size > 0 ? counter : 0);
    device->cipher->encrypt(device->schedule, pair, 2);
    if (size == 0) break;
    const uint8_t part = size < AES_BLOCK_SIZE ? (uint8_t)size : AES_BLOCK_SIZE;
    for (uint8_t i = 0; i < part; ++i) {
      const uint8_t byte = *payload++;
      mac[i] ^= byte;
      *body++ = byte ^ keystream[i];
    }
    size -= part;
  }
  for (uint8_t i = 0; i < FRAME_TAG_SIZE; ++i) body[i] = mac[i] ^ keystream[i];
}

const slicegate_construction slicegate_ccm = {derive, seal};

// This takes the same steps as `seal`.
void slicegate_ccm_open(const slicegate_device* device, const uint8_t* header, uint8_t* text,
                        size_t size) {
  uint8_t pair[2 * AES_BLOCK_SIZE];
  uint8_t* const mac = pair;
  uint8_t* const keystream = pair + AES_BLOCK_SIZE;
  format_block(mac, MAC_FLAGS, header, size);
  for (uint8_t counter = 1;; ++counter) {
    format_block(keystream, COUNTER_FLAGS, header, size > 0 ? counter : 0);
    device->cipher->encrypt(device->schedule, pair, 2);
    if (size == 0) break;
    const uint8_t part = size < AES_BLOCK_SIZE ? (uint8_t)size : AES_BLOCK_SIZE;
    xor_bytes(text, keystream, part);
    xor_bytes(mac, text, part);
    text += part;
    size -= part;
  }
  for (uint8_t i = 0; i < FRAME_TAG_SIZE; ++i) text[i] ^= mac[i] ^ keystream[i];
}
