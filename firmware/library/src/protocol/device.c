// The rules for what a device may seal, and for what settles a confirmed frame.

#include "device.h"

#include <string.h>

#include "bytes.h"
#include "counters.h"
#include "frame.h"
#include "identity.h"
#include "inline.h"

// The server remembers this many counters below its highest.
#define WINDOW 127

// The root key stays in SRAM only for this call, and is checked again each time that it is read.
// Not inlined, so that the identity is off the stack while a payload is encrypted.
__attribute__((noinline)) static slicegate_status enter_segment(slicegate_device* device) {
  slicegate_identity identity;
  const slicegate_status status = slicegate_identity_load(&identity, device->cipher->id);
  if (status == SLICEGATE_OK) {
    slicegate_frame_enter_segment(device, identity.root_key, FRAME_SEGMENT(device->counters.next));
  }
  wipe(&identity, sizeof identity);
  return status;
}

slicegate_status slicegate_start(slicegate_device* device, const slicegate_cipher* cipher,
                                 uint8_t* schedule, size_t schedule_size) {
  memset(device, 0, sizeof *device);
  if (schedule_size < cipher->schedule_size) return SLICEGATE_BAD_ARGUMENT;

  slicegate_identity identity;
  slicegate_status status = slicegate_identity_load(&identity, cipher->id);
  if (status == SLICEGATE_OK) status = slicegate_counters_load(&device->counters);
  if (status == SLICEGATE_OK) {
    device->cipher = cipher;
    device->schedule = schedule;
    device->key_version = identity.key_version;
    memcpy(device->id, identity.device_id, sizeof device->id);
    slicegate_frame_enter_segment(device, identity.root_key, FRAME_SEGMENT(device->counters.next));
  }
  wipe(&identity, sizeof identity);
  return status;
}

// The acknowledgement is known in advance. Computing it now leaves a polled receiver free to
// listen, and lets it be checked after the traffic key has moved on.
ALWAYS_INLINE void expect_ack(slicegate_device* device, uint32_t counter, uint8_t* scratch) {
  slicegate_frame_header(device, scratch, FRAME_ACK, counter, 0);
  slicegate_frame_body(device, scratch, NULL, 0);
  memcpy(device->pending_ack_tag, scratch + FRAME_HEADER_SIZE, FRAME_TAG_SIZE);
  device->pending_counter = counter;
  device->pending = true;
}

ALWAYS_INLINE slicegate_status seal(slicegate_device* device, uint8_t kind, bool confirmed,
                                    const uint8_t* plaintext, size_t size, uint8_t* frame) {
  if (device->pending && (confirmed || device->counters.next - device->pending_counter > WINDOW)) {
    return SLICEGATE_PENDING;
  }

  slicegate_status status = slicegate_counters_reserve(&device->counters);
  if (status == SLICEGATE_OK && FRAME_SEGMENT(device->counters.next) != device->segment) {
    status = enter_segment(device);
  }
  if (status != SLICEGATE_OK) return status;

  const uint32_t counter = device->counters.next++;
  if (confirmed) expect_ack(device, counter, frame);
  slicegate_frame_header(device, frame, kind, counter, size);
  slicegate_frame_body(device, frame, plaintext, size);
  return SLICEGATE_OK;
}

slicegate_status slicegate_seal(slicegate_device* device, slicegate_kind kind, const void* payload,
                                size_t payload_size, uint8_t* frame, size_t frame_capacity) {
  if (!device->cipher) return SLICEGATE_NOT_STARTED;
  const bool confirmed = kind == SLICEGATE_CONFIRMED;
  if ((!confirmed && kind != SLICEGATE_UNCONFIRMED) || payload_size > SLICEGATE_MAX_PAYLOAD_SIZE ||
      frame_capacity < SLICEGATE_FRAME_SIZE(payload_size)) {
    return SLICEGATE_BAD_ARGUMENT;
  }
  return seal(device, (uint8_t)kind, confirmed, payload, payload_size, frame);
}

slicegate_status slicegate_device_seal_listening(slicegate_device* device, const uint8_t* plaintext,
                                                 size_t size, uint8_t* frame) {
  return seal(device, FRAME_LISTENING, true, plaintext, size, frame);
}

// enter_segment reads `counters.next`, which is swapped here. A parameter instead would add stack
// to every program's deepest call.
slicegate_status slicegate_device_use_pending_key(slicegate_device* device) {
  if (FRAME_SEGMENT(device->pending_counter) == device->segment) return SLICEGATE_OK;
  const uint32_t next = device->counters.next;
  device->counters.next = device->pending_counter;
  const slicegate_status status = enter_segment(device);
  device->counters.next = next;
  return status;
}

bool slicegate_check_ack(slicegate_device* device, const uint8_t* packet, size_t size) {
  if (!device->pending || size != SLICEGATE_ACK_SIZE) return false;
  uint8_t expected[SLICEGATE_ACK_SIZE];
  slicegate_frame_header(device, expected, FRAME_ACK, device->pending_counter, 0);
  memcpy(expected + FRAME_HEADER_SIZE, device->pending_ack_tag, FRAME_TAG_SIZE);

  uint8_t difference = 0;
  for (uint8_t i = 0; i < SLICEGATE_ACK_SIZE; ++i) difference |= expected[i] ^ packet[i];
  if (difference != 0) return false;
  device->pending = false;
  return true;
}

void slicegate_abandon(slicegate_device* device) { device->pending = false; }
