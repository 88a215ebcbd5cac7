// How long a device waits for a reply.
#pragma once

#include <stdint.h>

// Returns the wait for the next retry, which is twice as long as far as that fits.
static inline uint16_t next_wait_ms(uint16_t wait_ms) {
  return wait_ms > UINT16_MAX / 2 ? UINT16_MAX : (uint16_t)(2 * wait_ms);
}

// Takes a millisecond off the wait for a packet that was not the reply, so that a flood of packets
// that each take no measurable time still ends it.
static inline void count_packet(uint16_t* left_ms) {
  if (*left_ms > 0) --*left_ms;
}
