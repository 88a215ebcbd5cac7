// What a port supplies, besides the store and the randomness that the library names itself.
#pragma once

#include <stdint.h>

void platform_start(void);

// The serial line, as slicegate_serial wants it.
void platform_put(void* context, uint8_t byte);
int platform_get(void* context);
