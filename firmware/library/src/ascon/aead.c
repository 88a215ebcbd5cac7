// Ascon-AEAD128 (SP 800-232) without associated data, and its use for traffic keys and frames.

#include <string.h>

#include "../protocol/bytes.h"
#include "../protocol/construction.h"
#include "../protocol/frame.h"
#include "../slicegate_listener.h"
#include "permutation.h"

enum { WORD_SIZE = 8, KEY_SIZE = 16, OUTER_ROUNDS = 12, INNER_ROUNDS = 8 };

// This byte follows the message, and zeros then fill its block.
enum { PADDING = 1 };

typedef struct {
  uint64_t state[5];
  uint64_t key[2];
} ascon;

__attribute__((noinline)) static void add_key(uint64_t* words, const ascon* self) {
  for (uint8_t i = 0; i < 2; ++i) words[i] ^= self->key[i];
}

// The nonce comes in halves, because a header has them in the other order.
__attribute__((noinline)) static void load_state(ascon* self, const uint8_t* key,
                                                 const uint8_t* nonce_first,
                                                 const uint8_t* nonce_second) {
  static const uint8_t initial_value[WORD_SIZE] = {0x01, 0x00, 0x8c, 0x80, 0x00, 0x10, 0x00, 0x00};
  self->state[0] = slicegate_ascon_load(initial_value);
  self->state[1] = self->key[0] = slicegate_ascon_load(key);
  self->state[2] = self->key[1] = slicegate_ascon_load(key + WORD_SIZE);
  self->state[3] = slicegate_ascon_load(nonce_first);
  self->state[4] = slicegate_ascon_load(nonce_second);
}

// This is apart from load_state, so that its registers are off the stack during the permutation.
__attribute__((noinline)) static void initialize(ascon* self) {
  slicegate_ascon_permute(self->state, OUTER_ROUNDS);
  add_key(self->state + 3, self);
  self->state[4] ^= UINT64_C(1) << 63;  // This bit marks the end of the associated data.
}

// A partial word is padded where its ciphertext goes, so `to` needs room for a word after the text.
static void encrypt(ascon* self, uint8_t* to, const uint8_t* from, size_t size) {
  uint64_t* word = self->state;
  for (; size > 0; size -= WORD_SIZE, to += WORD_SIZE, from += WORD_SIZE) {
    if (size < WORD_SIZE) {
      for (uint8_t i = WORD_SIZE; i--;) to[i] = i < size ? from[i] : i == size ? PADDING : 0;
      from = to;
    }
    *word ^= slicegate_ascon_load(from);
    slicegate_ascon_store(to, *word);
    if (size < WORD_SIZE) return;
    if (++word == self->state + 2) {
      slicegate_ascon_permute(self->state, INNER_ROUNDS);
      word = self->state;
    }
  }
  *word ^= PADDING;
}

// Leaves the tag in the state's last two words.
__attribute__((noinline)) static void finish(ascon* self) {
  add_key(self->state + 2, self);
  slicegate_ascon_permute(self->state, OUTER_ROUNDS);
  add_key(self->state + 3, self);
}

static void derive(slicegate_device* device, const uint8_t* root_key) {
  // The schedule holds the label until the key replaces it.
  uint8_t* key = device->schedule;
  ascon self;
  slicegate_frame_label(device, key);
  load_state(&self, root_key, key, key + WORD_SIZE);
  initialize(&self);
  self.state[0] ^= PADDING;
  finish(&self);
  slicegate_ascon_store(key, self.state[3]);
  slicegate_ascon_store(key + WORD_SIZE, self.state[4]);
  wipe(&self, sizeof self);
}

static void seal(const slicegate_device* device, uint8_t* frame, const uint8_t* payload,
                 size_t size) {
  _Static_assert(FRAME_TAG_SIZE == WORD_SIZE, "the tag is one word");
  uint8_t* body = frame + FRAME_HEADER_SIZE;
  ascon self;
  load_state(&self, device->schedule, frame + WORD_SIZE, frame);
  initialize(&self);
  encrypt(&self, body, payload, size);
  finish(&self);
  slicegate_ascon_store(body + size, self.state[3]);
}

// The ciphertext replaces the state's bytes. A word of the state is handled as bytes, so that a
// partial word needs no case of its own.
void slicegate_ascon_open(const slicegate_device* device, const uint8_t* header, uint8_t* text,
                          size_t size) {
  ascon self;
  uint8_t bytes[WORD_SIZE];
  load_state(&self, device->schedule, header + WORD_SIZE, header);
  initialize(&self);
  for (uint64_t* word = self.state;;) {
    slicegate_ascon_store(bytes, *word);
    uint8_t i = 0;
    for (; i < WORD_SIZE && size > 0; ++i, --size) {
      const uint8_t ciphertext = *text;
      *text++ ^= bytes[i];
      bytes[i] = ciphertext;
    }
    if (i < WORD_SIZE) bytes[i] ^= PADDING;
    *word = slicegate_ascon_load(bytes);
    if (i < WORD_SIZE) break;
    if (++word == self.state + 2) {
      slicegate_ascon_permute(self.state, INNER_ROUNDS);
      word = self.state;
    }
  }
  finish(&self);
  slicegate_ascon_store(bytes, self.state[3]);
  xor_bytes(text, bytes, FRAME_TAG_SIZE);
  wipe(&self, sizeof self);
}

static void expand(uint8_t* schedule, const uint8_t* key) { memcpy(schedule, key, KEY_SIZE); }

static const slicegate_construction construction = {derive, seal};

const slicegate_cipher slicegate_ascon_aead128 = {SLICEGATE_ID_ASCON_AEAD128,
                                                  KEY_SIZE,
                                                  slicegate_ascon_aead128_schedule_size,
                                                  expand,
                                                  NULL,
                                                  &construction};
