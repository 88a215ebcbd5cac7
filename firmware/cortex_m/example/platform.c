// The port to QEMU's boards. They have no persistent storage, and not all have a source of
// randomness, so the host supplies both.

#include "platform.h"

#include <slicegate_listener_storage.h>
#include <slicegate_masked.h>
#include <slicegate_storage.h>

#include "host.h"
#include "uart.h"

#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK_VALUE REGISTER(0xe000e018)

enum { RUN_ON_CORE_CLOCK = 5, HAS_WRAPPED = 1 << 16 };

// The file holds the first store, and then the second.
enum { FILE_SIZE = SLICEGATE_STORAGE_SIZE + SLICEGATE_LISTENER_STORAGE_SIZE };

static int store, entropy;

// What cannot be read looks erased, and the library reads back what it writes.
static uint8_t read_file(size_t offset) {
  uint8_t value;
  return host_seek(store, offset) && host_read(store, &value, 1) ? value : 0xff;
}

static void write_file(size_t offset, uint8_t value) {
  if (host_seek(store, offset)) host_write(store, &value, 1);
}

void platform_start(void) {
  store = host_open("store.bin", HOST_UPDATE);
  if (store < 0) host_fail("cannot open store.bin, the device's image, in the current folder\n");
  // A new image has only the first store, and a write beyond its end would fill the gap with zeros.
  for (size_t at = SLICEGATE_STORAGE_SIZE; at < FILE_SIZE; ++at) write_file(at, read_file(at));
  entropy = host_open("/dev/urandom", HOST_READ);
  uart_start();
  SYSTICK_RELOAD = board_clock_hz / 1000 - 1;
  SYSTICK_CONTROL = RUN_ON_CORE_CLOCK;
}

void platform_sleep(uint16_t seconds) {
  SYSTICK_VALUE = 0;
  for (uint32_t left_ms = 1000U * seconds; left_ms > 0;) {
    if (SYSTICK_CONTROL & HAS_WRAPPED) --left_ms;
  }
}

void platform_put(void* context, uint8_t byte) {
  (void)context;
  uart_put(byte);
}

int platform_get(void* context) {
  (void)context;
  SYSTICK_VALUE = 0;
  int byte;
  do {
    byte = uart_poll();
  } while (byte < 0 && !(SYSTICK_CONTROL & HAS_WRAPPED));
  return byte;
}

uint8_t slicegate_storage_read(uint8_t address) { return read_file(address); }
void slicegate_storage_write(uint8_t address, uint8_t value) { write_file(address, value); }

uint8_t slicegate_listener_storage_read(uint8_t address) {
  return read_file(SLICEGATE_STORAGE_SIZE + (size_t)address);
}

void slicegate_listener_storage_write(uint8_t address, uint8_t value) {
  write_file(SLICEGATE_STORAGE_SIZE + (size_t)address, value);
}

void slicegate_random(uint32_t* words, size_t count) {
  if (!host_read(entropy, words, count * sizeof *words)) host_fail("cannot read /dev/urandom\n");
}
