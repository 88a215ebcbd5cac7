// The second store, on AVR. A program that listens without SLICEGATE_LISTENER_EEPROM does not link.

#include <avr/eeprom.h>

#include "../slicegate_listener_storage.h"

uint8_t slicegate_listener_storage_read(uint8_t address) {
  return eeprom_read_byte((const uint8_t*)(slicegate_listener_eeprom + address));
}

void slicegate_listener_storage_write(uint8_t address, uint8_t value) {
  eeprom_write_byte((uint8_t*)(slicegate_listener_eeprom + address), value);
}
