// Both stores as one range of addresses, and the format of the second:
//
//     0  'L'      1  a staged identity, or 32 bytes of 0xff      33  a ring of 19 downlink ids
#pragma once

#include <stdbool.h>

#include "../protocol/layout.h"
#include "../slicegate_storage.h"

#define STORES_MAGIC 'L'
#define STORES_ERASED 0xff

#define STORES_MAGIC_ADDRESS SLICEGATE_STORAGE_SIZE
#define STORES_STAGE_ADDRESS (STORES_MAGIC_ADDRESS + 1)
#define STORES_HANDLED_ADDRESS (STORES_STAGE_ADDRESS + sizeof(slicegate_identity))

uint8_t slicegate_stores_read(uint16_t address);

// These write only the bytes that differ, in order of address, and read each back. They stop and
// return false at a byte that the store did not keep.
bool slicegate_stores_put(uint16_t address, uint8_t value);
bool slicegate_stores_write(uint16_t address, const uint8_t* bytes, uint8_t size);
bool slicegate_stores_erase(uint16_t address, uint8_t size);
