// Sends each reading in a confirmed frame, and takes no downlinks.

#include <slicegate_serial.h>

#include "board.h"
#include "link.h"

static slicegate_device device;
static uint8_t schedule[SLICEGATE_SCHEDULE_SIZE(CIPHER)];
static slicegate_serial line = {board_put, board_get, NULL};
static const slicegate_transport transport = SLICEGATE_SERIAL_TRANSPORT(&line, 3, 500);

slicegate_status link_start(void) {
  return slicegate_start(&device, &CIPHER, schedule, sizeof schedule);
}

slicegate_status link_send(const uint8_t reading[LINK_READING_SIZE]) {
  uint8_t frame[SLICEGATE_FRAME_SIZE(LINK_READING_SIZE)];
  return slicegate_send(&device, &transport, SLICEGATE_CONFIRMED, reading, LINK_READING_SIZE, frame,
                        sizeof frame);
}

uint16_t link_interval_seconds(void) { return LINK_DEFAULT_INTERVAL_SECONDS; }
