// Runs the masked S-box CIRCUIT on the host, for every input, sharing and choice of masks, and
// prints how many pairs of its wires have a joint distribution that depends on the input.

#include <stdint.h>
#include <stdio.h>

enum { MAX_WIRES = 192, BATCH = 256, RANDOM_BITS = 4 * 2 + 12, LANE_BITS = 5 };

static union {
  uint32_t narrow[BATCH];
  uint64_t wide[BATCH / 2];
} values[MAX_WIRES];
static int wires, column;

#define HIDE(word) (values[wires++].narrow[column] = (word))
#include "present/masked_gates.h"
// This builds on the gates.
#include "present/sbox.h"

// A word's 32 lanes run through the first five bits, and `choice` gives the others.
static uint32_t random_bit(uint32_t choice, int bit) {
  static const uint32_t lanes[LANE_BITS] = {0xaaaaaaaa, 0xcccccccc, 0xf0f0f0f0, 0xff00ff00,
                                            0xffff0000};
  return opaque(bit < LANE_BITS ? lanes[bit] : -(choice >> (bit - LANE_BITS) & 1));
}

static void evaluate(uint32_t input, uint32_t choice) {
  wire x[4];
  masks fresh;
  wires = 0;
  for (int i = 0; i < 4; ++i) {
    const uint32_t first = random_bit(choice, 2 * i), second = random_bit(choice, 2 * i + 1);
    x[i] = (wire){{opaque(-(input >> i & 1) ^ first ^ second), first, second}};
  }
  for (int i = 0; i < 12; ++i) fresh.words[i] = random_bit(choice, 8 + i);
  CIRCUIT(x, &fresh);
}

// How often both wires are set. With the wires' own counts, that is their whole distribution.
static uint32_t both[16][MAX_WIRES][MAX_WIRES];

static void count_batch(uint32_t input) {
  for (int a = 0; a < wires; ++a) {
    for (int b = 0; b <= a; ++b) {
      uint64_t count = 0;
      for (int i = 0; i < BATCH / 2; ++i)
        count += __builtin_popcountll(values[a].wide[i] & values[b].wide[i]);
      both[input][a][b] += count;
    }
  }
}

int main(void) {
  for (uint32_t input = 0; input < 16; ++input) {
    for (uint32_t choice = 0; choice < 1 << (RANDOM_BITS - LANE_BITS);) {
      for (column = 0; column < BATCH; ++column) evaluate(input, choice++);
      count_batch(input);
    }
  }
  int telling = 0;
  for (int a = 0; a < wires; ++a) {
    for (int b = 0; b <= a; ++b) {
      int differs = 0;
      for (int input = 1; input < 16; ++input) differs |= both[input][a][b] != both[0][a][b];
      telling += differs;
    }
  }
  printf("%d %d\n", wires, telling);
}
