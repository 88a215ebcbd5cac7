#include "host.h"

#include <stdint.h>

enum { OPEN = 0x01, WRITE0 = 0x04, WRITE = 0x05, READ = 0x06, SEEK = 0x0a, EXIT_EXTENDED = 0x20 };
enum { APPLICATION_EXIT = 0x20026, FAILURE = 100 };

static int host_call(int operation, const void* arguments) {
  register int r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = arguments;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

int host_open(const char* path, host_mode mode) {
  const volatile char* end = path;  // volatile, or this becomes a call to strlen
  while (*end) ++end;
  return host_call(OPEN, (const uintptr_t[]){(uintptr_t)path, mode, (uintptr_t)(end - path)});
}

bool host_read(int file, void* to, size_t size) {
  return host_call(READ, (const uintptr_t[]){(uintptr_t)file, (uintptr_t)to, size}) == 0;
}

bool host_write(int file, const void* from, size_t size) {
  return host_call(WRITE, (const uintptr_t[]){(uintptr_t)file, (uintptr_t)from, size}) == 0;
}

bool host_seek(int file, size_t offset) {
  return host_call(SEEK, (const uintptr_t[]){(uintptr_t)file, offset}) == 0;
}

void host_print(const char* text) { host_call(WRITE0, text); }

void host_exit(int status) {
  for (;;) host_call(EXIT_EXTENDED, (const int[]){APPLICATION_EXIT, status});
}

void host_fail(const char* text) {
  host_print(text);
  host_exit(FAILURE);
}
