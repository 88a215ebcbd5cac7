// The functions that a port supplies for the example, besides the storage and randomness that the
// library's headers declare.
#pragma once

#include <stdint.h>

void platform_start(void);
void platform_sleep(uint16_t seconds);

// These are the `put` and `get` callbacks of a slicegate_serial.
void platform_put(void* context, uint8_t byte);
int platform_get(void* context);
