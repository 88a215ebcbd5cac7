#include "firmware/tools/eeprom_image.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "firmware/library/src/protocol/layout.h"
#include "firmware/library/src/slicegate_ciphers.h"
#include "firmware/library/src/slicegate_storage.h"

namespace slicegate::firmware {
namespace {

struct StoredCipher {
  std::string_view name;
  std::uint8_t id;
  std::size_t key_bytes;
};

constexpr auto kStoredCiphers = std::to_array<StoredCipher>({
    {"present-80", SLICEGATE_ID_PRESENT80, 10},
    {"present-128", SLICEGATE_ID_PRESENT128, 16},
    {"led-64", SLICEGATE_ID_LED64, 8},
    {"led-80", SLICEGATE_ID_LED80, 10},
    {"led-80-alt", SLICEGATE_ID_LED80_ALT, 10},
    {"led-96", SLICEGATE_ID_LED96, 12},
    {"led-128", SLICEGATE_ID_LED128, 16},
    {"piccolo-80", SLICEGATE_ID_PICCOLO80, 10},
    {"piccolo-128", SLICEGATE_ID_PICCOLO128, 16},
    {"prince", SLICEGATE_ID_PRINCE, 16},
    {"katan64", SLICEGATE_ID_KATAN64, 10},
    {"aes-128", SLICEGATE_ID_AES128, 16},
    {"ascon-aead128", SLICEGATE_ID_ASCON_AEAD128, 16},
});

slicegate_identity make_identity(const Provision& provision) {
  const auto cipher = std::ranges::find(kStoredCiphers, provision.cipher, &StoredCipher::name);
  if (cipher == kStoredCiphers.end()) {
    throw std::invalid_argument("the firmware has no cipher " + provision.cipher);
  }
  if (provision.key.size() != cipher->key_bytes) {
    throw std::invalid_argument("the key has the wrong size for " + provision.cipher);
  }
  slicegate_identity identity{LAYOUT_MAGIC, LAYOUT_VERSION, cipher->id, provision.key_version};
  for (int i = 0; i < 8; ++i) identity.device_id[i] = provision.device_id >> (56 - 8 * i) & 0xff;
  std::ranges::copy(provision.key, identity.root_key);
  const std::uint16_t crc = slicegate_identity_crc(&identity);
  identity.crc[0] = crc >> 8;
  identity.crc[1] = crc & 0xff;
  return identity;
}

}  // namespace

std::uint64_t first_counter(const Provision& provision) {
  if (!provision.last_counter) return 0;
  return (std::uint64_t{*provision.last_counter} | (LAYOUT_COUNTERS_PER_RECORD - 1)) + 1;
}

Bytes make_eeprom_image(const Provision& provision) {
  const std::uint64_t newest = first_counter(provision) / LAYOUT_COUNTERS_PER_RECORD;
  if (newest >= LAYOUT_LAST_NUMBER) {
    throw std::invalid_argument("no counters are left; give the device a new key version");
  }
  Bytes image(SLICEGATE_STORAGE_SIZE);
  const slicegate_identity identity = make_identity(provision);
  std::memcpy(image.data(), &identity, sizeof identity);

  // A full ring, as if the device had counted up to here, so that an erased slot is never normal.
  for (std::uint32_t slot = 0; slot < LAYOUT_SLOTS; ++slot) {
    const auto number = static_cast<std::uint32_t>(newest) - (LAYOUT_SLOTS - 1 - slot);
    slicegate_make_record(&image[LAYOUT_RECORD_ADDRESS(slot)], number);
  }
  return image;
}

std::optional<std::string_view> stored_cipher_name(std::uint8_t id) {
  const auto cipher = std::ranges::find(kStoredCiphers, id, &StoredCipher::id);
  if (cipher == kStoredCiphers.end()) return std::nullopt;
  return cipher->name;
}

std::string variant_name(std::string_view cipher) {
  std::string name(cipher);
  // The dash before a key size disappears, and any other becomes an underscore.
  const std::size_t digit = name.find_first_of("0123456789");
  if (digit != std::string::npos && digit > 0 && name[digit - 1] == '-') name.erase(digit - 1, 1);
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace slicegate::firmware
