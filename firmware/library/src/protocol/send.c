// Sending with bounded retries.

#include "../slicegate.h"
#include "waits.h"

// Not inlined, so that the packet is off the stack while a frame is sealed.
__attribute__((noinline)) static bool await_ack(slicegate_device* device,
                                                const slicegate_transport* transport,
                                                uint16_t wait_ms) {
  uint8_t packet[SLICEGATE_ACK_SIZE];
  while (wait_ms > 0) {
    const size_t size = transport->receive(transport->context, packet, sizeof packet, &wait_ms);
    if (slicegate_check_ack(device, packet, size)) return true;
    count_packet(&wait_ms);
  }
  return false;
}

slicegate_status slicegate_send(slicegate_device* device, const slicegate_transport* transport,
                                slicegate_kind kind, const void* payload, size_t payload_size,
                                uint8_t* frame, size_t frame_capacity) {
  const slicegate_status status =
      slicegate_seal(device, kind, payload, payload_size, frame, frame_capacity);
  if (status != SLICEGATE_OK) return status;

  uint16_t wait_ms = transport->first_wait_ms;
  uint8_t retries = transport->retries;
  do {
    transport->send(transport->context, frame, SLICEGATE_FRAME_SIZE(payload_size));
    if (kind != SLICEGATE_CONFIRMED || await_ack(device, transport, wait_ms)) return SLICEGATE_OK;
    wait_ms = next_wait_ms(wait_ms);
  } while (retries--);
  slicegate_abandon(device);
  return SLICEGATE_NO_ACK;
}
