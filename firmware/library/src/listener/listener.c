// Starts a listener, and seals its uplinks.

#include <string.h>

#include "../protocol/device.h"
#include "../slicegate_listener.h"
#include "handled.h"
#include "key_change.h"

enum { PREFIX_SIZE = HANDLED_ID_SIZE + 1 };

slicegate_status slicegate_listener_start(slicegate_listener* listener,
                                          const slicegate_cipher* cipher, uint8_t* schedule,
                                          size_t schedule_size,
                                          const slicegate_receiver* receiver) {
  listener->receiver = receiver;
  if (slicegate_key_change_install()) {
    const slicegate_status status =
        slicegate_start(&listener->device, cipher, schedule, schedule_size);
    if (status != SLICEGATE_OK) return status;
    if (slicegate_key_change_end() && slicegate_handled_prepare()) return SLICEGATE_OK;
  }
  memset(&listener->device, 0, sizeof listener->device);
  return SLICEGATE_WRITE_FAILED;
}

slicegate_status slicegate_listener_seal(slicegate_listener* listener, const void* payload,
                                         size_t payload_size, uint8_t* buffer,
                                         size_t buffer_capacity) {
  if (!listener->device.cipher) return SLICEGATE_NOT_STARTED;
  const uint8_t room = listener->receiver->room;
  if (payload_size > SLICEGATE_MAX_LISTENING_PAYLOAD_SIZE ||
      buffer_capacity < SLICEGATE_LISTENING_BUFFER_SIZE(payload_size, room)) {
    return SLICEGATE_BAD_ARGUMENT;
  }
  uint8_t* plaintext = buffer + SLICEGATE_LISTENING_FRAME_SIZE(payload_size);
  slicegate_handled_load(plaintext);
  plaintext[HANDLED_ID_SIZE] = room;
  // An empty payload may be a null pointer.
  if (payload_size > 0) memcpy(plaintext + PREFIX_SIZE, payload, payload_size);
  return slicegate_device_seal_listening(&listener->device, plaintext, PREFIX_SIZE + payload_size,
                                         buffer);
}
