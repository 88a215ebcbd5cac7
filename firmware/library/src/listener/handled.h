// Keeps the id of the last data downlink that the device handled, through resets and key changes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define HANDLED_ID_SIZE 4

// Empties the ring if the second store is new to the library. Returns false if a write failed.
bool slicegate_handled_prepare(void);

// Reads the id, which is zeros before the first downlink.
void slicegate_handled_load(uint8_t id[HANDLED_ID_SIZE]);

// Stores the id. A power cut leaves either it or the one before. Returns false if a write failed.
bool slicegate_handled_store(const uint8_t id[HANDLED_ID_SIZE]);
