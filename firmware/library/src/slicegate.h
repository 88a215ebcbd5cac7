// Slicegate's device library: seals payloads into frames and checks acknowledgements. For
// downlinks, see slicegate_listener.h.
//
// It uses no heap and keeps no state of its own. Calls on one device must not overlap, so do not
// make them from an interrupt. There is one store (slicegate_storage.h), and so one device.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "slicegate_ciphers.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SLICEGATE_MAX_PAYLOAD_SIZE 1024
#define SLICEGATE_FRAME_SIZE(payload_size) ((payload_size) + 24)
#define SLICEGATE_ACK_SIZE SLICEGATE_FRAME_SIZE(0)

// NOLINTBEGIN(performance-enum-size): C11 cannot name an enum's type

typedef enum {
  SLICEGATE_OK = 0,
  SLICEGATE_NOT_STARTED = 1,      // slicegate_start has not succeeded
  SLICEGATE_BAD_ARGUMENT = 2,     // a buffer too small, a payload too long, or an unknown kind
  SLICEGATE_NOT_PROVISIONED = 3,  // the store holds no identity
  SLICEGATE_UNKNOWN_FORMAT = 4,   // the store was written for another version of this library
  SLICEGATE_WRONG_CIPHER = 5,     // the stored key is for another cipher
  SLICEGATE_DAMAGED = 6,          // the identity or the counter records fail their checks
  SLICEGATE_WRITE_FAILED = 7,     // the store did not keep a write; it may be worn out
  SLICEGATE_EXHAUSTED = 8,        // no counters are left under this key version
  SLICEGATE_PENDING = 9,          // a confirmed frame must first be acknowledged or abandoned
  SLICEGATE_NO_ACK = 10           // every attempt went unanswered; the frame may still have arrived
} slicegate_status;

typedef enum { SLICEGATE_UNCONFIRMED = 0x10, SLICEGATE_CONFIRMED = 0x11 } slicegate_kind;

// NOLINTEND(performance-enum-size)

// The next three types belong to the library. They are here so that the caller can own the memory.

typedef struct {
  uint32_t next;
  uint32_t limit;  // the first counter that is not reserved
  uint8_t slot;    // of the newest record
} slicegate_counters;

// What EAX can compute from a traffic key and the device id alone.
typedef struct {
  uint8_t subkey[8];
  uint8_t body_prefix[8];
  uint8_t nonce_prefix[8];
  uint8_t header_mac[8];
} slicegate_eax;

typedef struct {
  const slicegate_cipher* cipher;  // null until started
  uint8_t* schedule;
  uint8_t id[8];
  uint8_t key_version;
  bool pending;
  uint32_t pending_counter;
  uint8_t pending_ack_tag[8];
  uint32_t segment;  // of the traffic key in `schedule` and `eax`
  slicegate_counters counters;
  slicegate_eax eax;
} slicegate_device;

// Reads the identity and the counter from the store. `schedule` is for the cipher's keys and must
// live as long as the device; slicegate_ciphers.h has its size. After a failure nothing is sealed.
slicegate_status slicegate_start(slicegate_device* device, const slicegate_cipher* cipher,
                                 uint8_t* schedule, size_t schedule_size);

// Writes SLICEGATE_FRAME_SIZE(payload_size) bytes to `frame`, which must not overlap `payload`.
// The first call after a start, and every 256th, waits for the store to take four bytes.
//
// A confirmed frame becomes pending. Until it is settled, the next confirmed frame is refused, and
// so is any frame more than 127 counters after it. To retry, send the same bytes again.
slicegate_status slicegate_seal(slicegate_device* device, slicegate_kind kind, const void* payload,
                                size_t payload_size, uint8_t* frame, size_t frame_capacity);

// Whether `packet` acknowledges the pending frame, which it then settles. Runs no cipher.
bool slicegate_check_ack(slicegate_device* device, const uint8_t* packet, size_t size);

// Settles the pending frame, if any, without an acknowledgement.
void slicegate_abandon(slicegate_device* device);

// Anything that carries packets. slicegate_serial.h makes one from a serial line.
typedef struct {
  void (*send)(void* context, const uint8_t* frame, size_t size);

  // Waits at most `*wait_ms` for a packet, and takes the time spent off `*wait_ms`. Returns the
  // packet's size, or 0 for none. A packet above `capacity` is dropped.
  size_t (*receive)(void* context, uint8_t* packet, size_t capacity, uint16_t* wait_ms);

  void* context;
  uint8_t retries;         // after the first attempt
  uint16_t first_wait_ms;  // doubles with each retry, up to 65,535
} slicegate_transport;

// Seals and sends. A confirmed frame is repeated until it is acknowledged or the retries run out;
// either way it is settled on return.
slicegate_status slicegate_send(slicegate_device* device, const slicegate_transport* transport,
                                slicegate_kind kind, const void* payload, size_t payload_size,
                                uint8_t* frame, size_t frame_capacity);

#ifdef __cplusplus
}
#endif
