// Builds the EEPROM image that gives a chip its identity and its first counter.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "util/hex.h"

namespace slicegate::firmware {

struct Provision {
  std::uint64_t device_id = 0;
  std::string cipher;
  Bytes key;
  std::uint8_t key_version = 0;
  std::optional<std::uint32_t> last_counter;
};

// Returns the next multiple of 256 above `last_counter`, or 0 if that is not set.
std::uint64_t first_counter(const Provision& provision);

// Returns the image. Throws std::invalid_argument if the cipher is unknown, the key has the wrong
// size, or no counters are left.
Bytes make_eeprom_image(const Provision& provision);

// Returns the daemon's name for a cipher's number in an image, or nothing if there is none.
std::optional<std::string_view> stored_cipher_name(std::uint8_t id);

// Returns the name of the cipher's object in slicegate_ciphers.h, without its prefix.
std::string variant_name(std::string_view cipher);

}  // namespace slicegate::firmware
