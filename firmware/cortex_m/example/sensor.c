// Sends three readings in listening uplinks, and exits with the library's status.
//
// A downlink of two bytes, big-endian, sets the seconds between readings for the rest of the run.
// The library takes a new key by itself.

#include <slicegate_listener.h>
#include <slicegate_serial.h>

#include "host.h"
#include "platform.h"

enum { ROOM = 2 };

static uint16_t interval_seconds;

static void set_interval(void* context, const uint8_t* data, uint8_t size) {
  (void)context;
  if (size != ROOM) return;
  interval_seconds = (uint16_t)(data[0] << 8 | data[1]);
  host_print("a downlink set the interval\n");
}

static slicegate_listener listener;
static uint8_t schedule[SLICEGATE_SCHEDULE_SIZE(CIPHER)];
static slicegate_serial line = {platform_put, platform_get, NULL};
static const slicegate_transport transport = SLICEGATE_SERIAL_TRANSPORT(&line, 6, 500);
static const slicegate_receiver receiver = SLICEGATE_RECEIVER(CIPHER, ROOM, set_interval, NULL);

static slicegate_status send_reading(char number) {
  char reading[] = "reading ?";
  reading[sizeof reading - 2] = (char)('0' + number);
  uint8_t buffer[SLICEGATE_LISTENING_BUFFER_SIZE(sizeof reading - 1, ROOM)];
  return slicegate_listener_send(&listener, &transport, reading, sizeof reading - 1, buffer,
                                 sizeof buffer);
}

int main(void) {
  platform_start();
  slicegate_status status =
      slicegate_listener_start(&listener, &CIPHER, schedule, sizeof schedule, &receiver);
  for (char number = 1; number <= 3 && status == SLICEGATE_OK; ++number) {
    platform_sleep(interval_seconds);
    status = send_reading(number);
    if (status == SLICEGATE_OK) host_print("acknowledged\n");
  }
  if (status != SLICEGATE_OK) host_print("failed; the exit status is the library's status\n");
  return (int)status;
}
