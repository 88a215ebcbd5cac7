// The construction for ciphers with 64-bit blocks: CMAC for traffic keys, and EAX for frames.

#include <string.h>

#include "../slicegate_listener.h"
#include "bytes.h"
#include "construction.h"
#include "frame.h"
#include "inline.h"

static void encrypt(const slicegate_device* device, uint8_t* blocks, uint8_t count) {
  device->cipher->encrypt(device->schedule, blocks, count);
}

static void xor_block(uint8_t* to, const uint8_t* from) { xor_bytes(to, from, BLOCK_SIZE); }

// CMAC's doubling in GF(2^64). `to` may be `from`.
static void double_block(uint8_t* to, const uint8_t* from) {
  uint8_t carry = (uint8_t)(-(from[0] >> 7) & 0x1b);
  for (uint8_t i = BLOCK_SIZE; i--;) {
    const uint8_t byte = from[i];
    to[i] = (uint8_t)(byte << 1) ^ carry;
    carry = byte >> 7;
  }
}

// Leaves T(1) and T(2) in `key`.
static void derive_key(slicegate_device* device, const uint8_t* root_key,
                       uint8_t key[2 * BLOCK_SIZE]) {
  uint8_t* second = key + BLOCK_SIZE;
  device->cipher->expand(device->schedule, root_key);
  memset(key, 0, BLOCK_SIZE);
  memcpy(second, device->id, BLOCK_SIZE);
  encrypt(device, key, 2);

  double_block(key, key);
  xor_block(key, second);
  key[1] ^= device->key_version;
  put_u32(second, device->segment);
  xor_bytes(key + 4, second, 4);
  memcpy(second, key, BLOCK_SIZE);
  key[0] ^= 1;
  second[0] ^= 2;
  encrypt(device, key, 2);
}

// EAX's three MACs begin with the blocks 0 (nonce), 1 (associated data) and 2 (ciphertext).
static void prepare_eax(slicegate_device* device) {
  _Static_assert(sizeof(slicegate_eax) == (size_t)4 * BLOCK_SIZE, "encrypted as two pairs");
  slicegate_eax* eax = &device->eax;
  memset(eax, 0, sizeof *eax);
  eax->body_prefix[7] = 2;
  encrypt(device, (uint8_t*)eax, 2);

  memcpy(eax->nonce_prefix, eax->subkey, BLOCK_SIZE);
  xor_block(eax->nonce_prefix, device->id);
  double_block(eax->subkey, eax->subkey);
  memcpy(eax->header_mac, eax->subkey, BLOCK_SIZE);
  eax->header_mac[7] ^= 1;
  encrypt(device, (uint8_t*)eax + offsetof(slicegate_eax, nonce_prefix), 2);
}

void slicegate_eax_derive(slicegate_device* device, const uint8_t* root_key) {
  uint8_t key[2 * BLOCK_SIZE];
  derive_key(device, root_key, key);
  device->cipher->expand(device->schedule, key);
  wipe(key, sizeof key);
  prepare_eax(device);
}

// Writes the counter block that is `index` after the first.
ALWAYS_INLINE void offset_block(uint8_t* block, const uint8_t* first_block, uint8_t index) {
  uint16_t sum = index;
  for (uint8_t i = BLOCK_SIZE; i--; sum >>= 8) {
    sum += first_block[i];
    block[i] = (uint8_t)sum;
  }
}

// The keystream is made where the ciphertext goes; its last block may run on into the tag's place.
static void apply_keystream(const slicegate_device* device, const uint8_t* first_block,
                            uint8_t* body, const uint8_t* payload, size_t size) {
  const uint8_t count = (uint8_t)((size + BLOCK_SIZE - 1) / BLOCK_SIZE);
  uint8_t* block = body;
  for (uint8_t index = 0; index < count; ++index, block += BLOCK_SIZE) {
    offset_block(block, first_block, index);
  }
  encrypt(device, body, count);
  while (size--) *body++ ^= *payload++;
}

// Writes the ciphertext's MAC just after it.
static void append_mac(const slicegate_device* device, uint8_t* body, size_t size) {
  uint8_t* mac = body + size;
  uint8_t subkey[BLOCK_SIZE];
  memcpy(subkey, device->eax.subkey, BLOCK_SIZE);
  if (size == 0) {  // the prefix is itself the last block
    memset(mac, 0, BLOCK_SIZE);
    mac[7] = 2;
  } else {
    memcpy(mac, device->eax.body_prefix, BLOCK_SIZE);
    for (; size > BLOCK_SIZE; size -= BLOCK_SIZE, body += BLOCK_SIZE) {
      xor_block(mac, body);
      encrypt(device, mac, 1);
    }
    xor_bytes(mac, body, (uint8_t)size);
    if (size < BLOCK_SIZE) {
      mac[size] ^= 0x80;
      double_block(subkey, subkey);
    }
  }
  xor_block(mac, subkey);
  encrypt(device, mac, 1);
}

void slicegate_eax_seal(const slicegate_device* device, uint8_t* frame, const uint8_t* payload,
                        size_t payload_size) {
  uint8_t nonce_mac[BLOCK_SIZE];
  memcpy(nonce_mac, device->eax.nonce_prefix, BLOCK_SIZE);
  xor_block(nonce_mac, frame);
  xor_block(nonce_mac, device->eax.subkey);
  encrypt(device, nonce_mac, 1);

  uint8_t* body = frame + FRAME_HEADER_SIZE;
  apply_keystream(device, nonce_mac, body, payload, payload_size);
  append_mac(device, body, payload_size);
  xor_block(body + payload_size, nonce_mac);
  xor_block(body + payload_size, device->eax.header_mac);
}

// The nonce does not start with the device's own id, so `nonce_prefix` is of no use here. One pass
// makes the MAC and the keystream, a block at a time, which takes the least flash and stack.
void slicegate_eax_open(const slicegate_device* device, const uint8_t* header, uint8_t* text,
                        size_t size) {
  uint8_t nonce_mac[BLOCK_SIZE], mac[BLOCK_SIZE], block[BLOCK_SIZE];
  memset(nonce_mac, 0, BLOCK_SIZE);
  encrypt(device, nonce_mac, 1);
  xor_block(nonce_mac, header + FRAME_DEVICE_ID_OFFSET);
  encrypt(device, nonce_mac, 1);
  xor_block(nonce_mac, header);
  xor_block(nonce_mac, device->eax.subkey);
  encrypt(device, nonce_mac, 1);

  memcpy(mac, device->eax.body_prefix, BLOCK_SIZE);
  for (uint8_t index = 0;; ++index) {
    const uint8_t part = size < BLOCK_SIZE ? (uint8_t)size : BLOCK_SIZE;
    xor_bytes(mac, text, part);
    offset_block(block, nonce_mac, index);
    encrypt(device, block, 1);
    xor_bytes(text, block, part);
    text += part;
    if (size <= BLOCK_SIZE) break;
    size -= BLOCK_SIZE;
    encrypt(device, mac, 1);
  }

  memcpy(block, device->eax.subkey, BLOCK_SIZE);
  if (size < BLOCK_SIZE) {
    mac[size] ^= 0x80;
    double_block(block, block);
  }
  xor_block(mac, block);
  encrypt(device, mac, 1);
  xor_block(text, mac);
  xor_block(text, nonce_mac);
  xor_block(text, device->eax.header_mac);
}
