// Sends a listening uplink with bounded retries, and waits for its reply.

#include "../protocol/waits.h"
#include "../slicegate_listener.h"

slicegate_status slicegate_listener_send(slicegate_listener* listener,
                                         const slicegate_transport* transport, const void* payload,
                                         size_t payload_size, uint8_t* buffer,
                                         size_t buffer_capacity) {
  slicegate_status status =
      slicegate_listener_seal(listener, payload, payload_size, buffer, buffer_capacity);
  if (status != SLICEGATE_OK) return status;

  const size_t frame_size = SLICEGATE_LISTENING_FRAME_SIZE(payload_size);
  uint8_t* packet = buffer + frame_size;
  uint16_t wait_ms = transport->first_wait_ms;
  uint8_t retries = transport->retries;
  do {
    transport->send(transport->context, buffer, frame_size);
    for (uint16_t left_ms = wait_ms; left_ms > 0; count_packet(&left_ms)) {
      const size_t size =
          transport->receive(transport->context, packet, buffer_capacity - frame_size, &left_ms);
      status = slicegate_listener_check_reply(listener, packet, size);
      if (status != SLICEGATE_NO_ACK) return status;
    }
    wait_ms = next_wait_ms(wait_ms);
  } while (retries--);
  slicegate_abandon(&listener->device);
  return SLICEGATE_NO_ACK;
}
