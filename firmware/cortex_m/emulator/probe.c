// Lets the host call any function of the library. It obeys the commands in one file, and writes
// what they ask for to another. machine.py is the other side.

#include <slicegate_ciphers.h>
#include <slicegate_hardware_aes.h>
#include <slicegate_listener_storage.h>
#include <slicegate_masked.h>
#include <slicegate_storage.h>

#include "host.h"

enum { PUT, GET, CALL };

typedef uint32_t function(uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, uint32_t);

// The two stores are its first bytes, and the host lays out the rest.
_Alignas(8) uint8_t probe_memory[8192];

uint8_t slicegate_storage_read(uint8_t address) { return probe_memory[address]; }
void slicegate_storage_write(uint8_t address, uint8_t value) { probe_memory[address] = value; }

uint8_t slicegate_listener_storage_read(uint8_t address) {
  return probe_memory[SLICEGATE_STORAGE_SIZE + address];
}

void slicegate_listener_storage_write(uint8_t address, uint8_t value) {
  probe_memory[SLICEGATE_STORAGE_SIZE + address] = value;
}

// A slicegate_handler that leaves the size and then the data at its context.
void probe_handle(void* context, const uint8_t* data, uint8_t size) {
  uint8_t* to = context;
  *to++ = size;
  while (size--) *to++ = *data++;
}

static int masks;

// The host chooses the masks, so that every run can be repeated.
void slicegate_random(uint32_t* words, size_t count) {
  if (!host_read(masks, words, count * sizeof *words)) host_fail("the masks ran out\n");
}

// QEMU's boards have no AES hardware, so the library's own AES takes its place.
void slicegate_hardware_aes128(const uint8_t key[16], uint8_t block[16]) {
  static uint8_t schedule[SLICEGATE_SCHEDULE_SIZE(slicegate_aes128)];
  slicegate_aes128.expand(schedule, key);
  slicegate_aes128.encrypt(schedule, block, 1);
}

int main(void) {
  const int commands = host_open("commands", HOST_READ),
            results = host_open("results", HOST_CREATE);
  masks = host_open("masks", HOST_READ);
  struct {
    uint32_t kind, address, a[6];
  } next;
  while (host_read(commands, &next, sizeof next)) {
    if (next.kind == PUT) host_read(commands, (void*)next.address, next.a[0]);
    if (next.kind == GET) host_write(results, (void*)next.address, next.a[0]);
    if (next.kind == CALL) {
      function* callee = (function*)next.address;
      const uint32_t result =
          callee(next.a[0], next.a[1], next.a[2], next.a[3], next.a[4], next.a[5]);
      host_write(results, &result, sizeof result);
    }
  }
  return 0;
}
