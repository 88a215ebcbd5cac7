#include "stores.h"

#include "../slicegate_listener_storage.h"

_Static_assert(SLICEGATE_STORAGE_SIZE == 256, "an address's low byte is its place in its store");

uint8_t slicegate_stores_read(uint16_t address) {
  return address < SLICEGATE_STORAGE_SIZE ? slicegate_storage_read((uint8_t)address)
                                          : slicegate_listener_storage_read((uint8_t)address);
}

bool slicegate_stores_put(uint16_t address, uint8_t value) {
  if (slicegate_stores_read(address) == value) return true;
  if (address < SLICEGATE_STORAGE_SIZE) {
    slicegate_storage_write((uint8_t)address, value);
  } else {
    slicegate_listener_storage_write((uint8_t)address, value);
  }
  return slicegate_stores_read(address) == value;
}

bool slicegate_stores_write(uint16_t address, const uint8_t* bytes, uint8_t size) {
  while (size--) {
    if (!slicegate_stores_put(address++, *bytes++)) return false;
  }
  return true;
}

bool slicegate_stores_erase(uint16_t address, uint8_t size) {
  while (size--) {
    if (!slicegate_stores_put(address++, STORES_ERASED)) return false;
  }
  return true;
}
