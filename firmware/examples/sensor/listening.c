// Sends each reading in a listening uplink. A downlink of two bytes, big-endian, sets the interval
// in seconds, and zero restores the default. The library takes a new key by itself.

#include <avr/eeprom.h>
#include <slicegate_listener.h>
#include <slicegate_listener_storage.h>
#include <slicegate_serial.h>

#include "board.h"
#include "link.h"

#define ROOM 2

SLICEGATE_LISTENER_EEPROM(256);

// The interval is stored inverted, so that an erased EEPROM gives zero.
#define STORED_INTERVAL ((uint16_t*)(256 + SLICEGATE_LISTENER_STORAGE_SIZE))

// If a power cut tears this write, the downlink is not yet handled, and so it comes again.
static void set_interval(void* context, const uint8_t* data, uint8_t size) {
  (void)context;
  if (size == ROOM) eeprom_update_word(STORED_INTERVAL, ~((uint16_t)data[0] << 8 | data[1]));
}

static slicegate_listener listener;
static uint8_t schedule[SLICEGATE_SCHEDULE_SIZE(CIPHER)];
static slicegate_serial line = {board_put, board_get, NULL};
static const slicegate_transport transport = SLICEGATE_SERIAL_TRANSPORT(&line, 3, 500);
static const slicegate_receiver receiver = SLICEGATE_RECEIVER(CIPHER, ROOM, set_interval, NULL);

slicegate_status link_start(void) {
  return slicegate_listener_start(&listener, &CIPHER, schedule, sizeof schedule, &receiver);
}

slicegate_status link_send(const uint8_t reading[LINK_READING_SIZE]) {
  uint8_t buffer[SLICEGATE_LISTENING_BUFFER_SIZE(LINK_READING_SIZE, ROOM)];
  return slicegate_listener_send(&listener, &transport, reading, LINK_READING_SIZE, buffer,
                                 sizeof buffer);
}

uint16_t link_interval_seconds(void) {
  const uint16_t seconds = ~eeprom_read_word(STORED_INTERVAL);
  return seconds != 0 ? seconds : LINK_DEFAULT_INTERVAL_SECONDS;
}
