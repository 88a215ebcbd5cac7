// From reset to main, and from main or a fault to the emulator's exit.

#include <string.h>

#include "host.h"

extern char data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);

void reset(void) {
  memcpy(data_start, data_image, (size_t)(data_end - data_start));
  memset(bss_start, 0, (size_t)(bss_end - bss_start));
  host_exit(main());
}

static void fault(void) { host_fail("the processor faulted\n"); }

__attribute__((used, section(".vectors"))) static const struct {
  char* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
