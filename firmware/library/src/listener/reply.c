// The rules for which downlinks a device accepts, and for what it does with them.

#include "../protocol/bytes.h"
#include "../protocol/device.h"
#include "../protocol/frame.h"
#include "../slicegate_listener.h"
#include "handled.h"
#include "key_change.h"

// The text of a downlink is a type byte, and then data.
enum {
  ID_OFFSET = FRAME_HEADER_SIZE,
  TEXT_OFFSET = ID_OFFSET + HANDLED_ID_SIZE,
  EMPTY_DOWNLINK_SIZE = TEXT_OFFSET + 1 + FRAME_TAG_SIZE
};

enum { TYPE_DATA = 0, TYPE_KEY = 1 };

// Returns whether all the bytes are zero, in constant time.
static bool is_zero(const uint8_t* bytes, uint8_t size) {
  uint8_t bits = 0;
  while (size--) bits |= *bytes++;
  return bits == 0;
}

// Not inlined, so that the header is off the stack while a cipher runs.
__attribute__((noinline)) static bool is_for_pending_frame(const slicegate_device* device,
                                                           const uint8_t* packet, size_t size) {
  uint8_t header[FRAME_HEADER_SIZE];
  slicegate_frame_header(device, header, FRAME_DOWNLINK, device->pending_counter,
                         size - SLICEGATE_FRAME_SIZE(0));
  xor_bytes(header, packet, sizeof header);
  return is_zero(header, sizeof header);
}

// Decrypts the downlink in place, and returns whether its tag is correct.
static bool open_downlink(slicegate_listener* listener, uint8_t* packet, uint8_t data_size) {
  if (slicegate_device_use_pending_key(&listener->device) != SLICEGATE_OK) return false;
  xor_bytes(packet + FRAME_DEVICE_ID_OFFSET, packet + ID_OFFSET, HANDLED_ID_SIZE);
  uint8_t* text = packet + TEXT_OFFSET;
  listener->receiver->open(&listener->device, packet, text, (size_t)data_size + 1);
  return is_zero(text + 1 + data_size, FRAME_TAG_SIZE);
}

static bool is_handled(const uint8_t* id) {
  uint8_t handled[HANDLED_ID_SIZE];
  slicegate_handled_load(handled);
  xor_bytes(handled, id, sizeof handled);
  return is_zero(handled, sizeof handled);
}

// Restarting the listener finishes the change just as after a power cut, or else keeps the old key.
static slicegate_status change_key(slicegate_listener* listener, uint8_t key_version,
                                   const uint8_t* root_key) {
  const slicegate_cipher* cipher = listener->device.cipher;
  const slicegate_status begun = slicegate_key_change_begin(cipher, key_version, root_key);
  const slicegate_status started = slicegate_listener_start(
      listener, cipher, listener->device.schedule, cipher->schedule_size, listener->receiver);
  return started == SLICEGATE_OK ? begun : started;
}

// A downlink that fits no rule is only an acknowledgement.
static slicegate_status act_on(slicegate_listener* listener, const uint8_t* packet,
                               uint8_t data_size) {
  const slicegate_receiver* receiver = listener->receiver;
  const uint8_t type = packet[TEXT_OFFSET];
  const uint8_t* data = packet + TEXT_OFFSET + 1;
  if (is_handled(packet + ID_OFFSET)) return SLICEGATE_OK;

  if (type == TYPE_DATA && data_size <= receiver->room) {
    if (receiver->handle) receiver->handle(receiver->context, data, data_size);
    return slicegate_handled_store(packet + ID_OFFSET) ? SLICEGATE_OK : SLICEGATE_WRITE_FAILED;
  }
  if (type == TYPE_KEY && data_size == 1 + listener->device.cipher->key_size &&
      data[0] > listener->device.key_version) {
    return change_key(listener, data[0], data + 1);
  }
  return SLICEGATE_OK;
}

slicegate_status slicegate_listener_check_reply(slicegate_listener* listener, uint8_t* packet,
                                                size_t size) {
  slicegate_device* device = &listener->device;
  if (slicegate_check_ack(device, packet, size)) return SLICEGATE_OK;
  if (!device->pending || size < EMPTY_DOWNLINK_SIZE || size > EMPTY_DOWNLINK_SIZE + UINT8_MAX ||
      !is_for_pending_frame(device, packet, size)) {
    return SLICEGATE_NO_ACK;
  }

  const uint8_t data_size = (uint8_t)(size - EMPTY_DOWNLINK_SIZE);
  slicegate_status status = SLICEGATE_NO_ACK;
  if (open_downlink(listener, packet, data_size)) {
    device->pending = false;
    status = act_on(listener, packet, data_size);
  }
  // The packet may now hold a root key. If it was forged, it holds keystream and the correct tag.
  while (size--) wipe(packet++, 1);
  return status;
}
