// Sends three readings in confirmed frames, and exits with the library's status.

#include <slicegate.h>
#include <slicegate_serial.h>

#include "host.h"
#include "platform.h"

static slicegate_device device;
static uint8_t schedule[SLICEGATE_SCHEDULE_SIZE(CIPHER)];
static slicegate_serial line = {platform_put, platform_get, NULL};
static const slicegate_transport transport = SLICEGATE_SERIAL_TRANSPORT(&line, 6, 500);

static slicegate_status send_reading(char number) {
  char reading[] = "reading ?";
  reading[sizeof reading - 2] = (char)('0' + number);
  uint8_t frame[SLICEGATE_FRAME_SIZE(sizeof reading - 1)];
  return slicegate_send(&device, &transport, SLICEGATE_CONFIRMED, reading, sizeof reading - 1,
                        frame, sizeof frame);
}

int main(void) {
  platform_start();
  slicegate_status status = slicegate_start(&device, &CIPHER, schedule, sizeof schedule);
  for (char number = 1; number <= 3 && status == SLICEGATE_OK; ++number) {
    status = send_reading(number);
    if (status == SLICEGATE_OK) host_print("acknowledged\n");
  }
  if (status != SLICEGATE_OK) host_print("failed; the exit status is the library's status\n");
  return (int)status;
}
