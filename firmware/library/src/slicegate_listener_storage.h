// The second store, which only a program that listens needs. It keeps the id of the last downlink,
// and the new key during a key change. It must survive power cuts as slicegate_storage.h describes.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SLICEGATE_LISTENER_STORAGE_SIZE 128

// A port supplies these two. The store may hold anything at first.
uint8_t slicegate_listener_storage_read(uint8_t address);
void slicegate_listener_storage_write(uint8_t address, uint8_t value);

#ifdef __AVR__
#include <avr/io.h>

#include "slicegate_storage.h"

extern const uint16_t slicegate_listener_eeprom;

// On AVR, a program gives up the 128 bytes of EEPROM at `address` by writing this once, outside any
// function: SLICEGATE_LISTENER_EEPROM(256);
#define SLICEGATE_LISTENER_EEPROM(address)                                                \
  SLICEGATE_STATIC_ASSERT((address) >= SLICEGATE_STORAGE_SIZE &&                          \
                              (address) <= E2END + 1 - SLICEGATE_LISTENER_STORAGE_SIZE,   \
                          "the listener needs 128 bytes of EEPROM, after the first 256"); \
  const uint16_t slicegate_listener_eeprom = (address)

#ifdef __cplusplus
#define SLICEGATE_STATIC_ASSERT static_assert
#else
#define SLICEGATE_STATIC_ASSERT _Static_assert
#endif
#endif

#ifdef __cplusplus
}
#endif
