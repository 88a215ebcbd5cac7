// The authenticated encryption of frames over a batch, with one interface for every cipher: EAX for
// those with 64-bit blocks, CCM for AES, and Ascon-AEAD128. docs/protocol.md defines each.
//
// A nonce is a head of 8 bytes, which is fixed when the key is derived, and a tail of 8 bytes for
// each message. A tag has 8 bytes, and there is no associated data.
#pragma once

#include <array>
#include <span>

#include "crypto/modes/eax.h"

namespace slicegate::crypto {

// EAX needs the most state, so its types serve all three constructions, and no job is copied on its
// way. The others keep just the nonce's head, in `nonce_state`.
using AeadContext = EaxContext;
using AeadJob = EaxJob;

// A derived key, with everything precomputed that sealing and opening need.
struct AeadKey {
  RoundKeys round_keys;  // written only if the cipher has round keys
  Key key;
  AeadContext context;
};

struct AeadDerivation {
  const Key* root;
  // Its first 8 bytes become the nonce's head. Its next byte must be 1: EAX derives the second half
  // of a long key with a 2 there.
  std::array<std::uint8_t, 16> label;
  AeadKey* result;
  Block head_mask = 0;  // XORed into the nonce's head, but not into the label
};

void aead_derive(Executor& executor, Cipher cipher, std::span<const AeadDerivation> derivations);

// Encrypts each job's data in place, and sets its tag.
void aead_seal(Executor& executor, Cipher cipher, std::span<AeadJob> jobs);

// Checks each job's tag, and sets `authentic`. Only an authentic job's data then holds plaintext.
void aead_open(Executor& executor, Cipher cipher, std::span<AeadJob> jobs);

}  // namespace slicegate::crypto
