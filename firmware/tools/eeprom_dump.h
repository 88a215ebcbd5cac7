// Reads what a chip's EEPROM says about its device, apart from the key.
#pragma once

#include "firmware/tools/eeprom_image.h"

namespace slicegate::firmware {

// What the device will use after its next start.
struct DeviceState {
  std::uint64_t device_id = 0;
  std::string cipher;
  std::uint8_t key_version = 0;
  std::uint64_t next_counter = 0;
  bool changing_key = false;  // a power cut interrupted the change to `key_version`
};

// Takes an image, or a dump of a whole EEPROM. Throws std::runtime_error if the device would refuse
// to start from it.
DeviceState read_eeprom_dump(ByteView eeprom);

}  // namespace slicegate::firmware
