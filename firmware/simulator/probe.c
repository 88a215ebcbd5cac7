// The library with one cipher and nothing else, for the host to call into: see probe.h.

#include <slicegate.h>
#include <slicegate_hardware_aes.h>

#ifdef LISTENS
#include <slicegate_listener.h>
#include <slicegate_listener_storage.h>

SLICEGATE_LISTENER_EEPROM(256);

// The host intercepts this call, and copies the data.
__attribute__((noinline)) void probe_deliver(const uint8_t* data, uint16_t size) {
  __asm__ volatile("" : : "r"(data), "r"(size) : "memory");
}

static void handle(void* context, const uint8_t* data, uint8_t size) {
  (void)context;
  probe_deliver(data, size);
}

slicegate_listener probe_device;
slicegate_receiver probe_receiver = SLICEGATE_RECEIVER(CIPHER, 0, handle, NULL);
#else
slicegate_device probe_device;
#endif

uint8_t probe_schedule[SLICEGATE_SCHEDULE_SIZE(CIPHER)];
const slicegate_cipher* probe_cipher = &CIPHER;

// The simulated chips have no AES hardware. The host intercepts this call, and encrypts the block.
void slicegate_hardware_aes128(const uint8_t key[16], uint8_t block[16]) {
  (void)key;
  (void)block;
}

int main(void) {
  for (;;) {
  }
}
