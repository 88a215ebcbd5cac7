#include "firmware/tools/eeprom_dump.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>

#include "firmware/library/src/protocol/layout.h"
#include "firmware/library/src/slicegate_storage.h"

namespace slicegate::firmware {
namespace {

std::optional<slicegate_identity> identity_at(ByteView eeprom, std::size_t address) {
  slicegate_identity identity;
  std::memcpy(&identity, &eeprom[address], sizeof identity);
  const bool sound = identity.magic == LAYOUT_MAGIC && identity.version == LAYOUT_VERSION &&
                     slicegate_identity_stored_crc(&identity) == slicegate_identity_crc(&identity);
  return sound ? std::optional(identity) : std::nullopt;
}

// The program chooses where the second store is, so the stage is searched for.
slicegate_identity staged_identity(ByteView eeprom) {
  for (std::size_t address = SLICEGATE_STORAGE_SIZE;
       address + sizeof(slicegate_identity) <= eeprom.size(); ++address) {
    if (const auto identity = identity_at(eeprom, address)) return *identity;
  }
  throw std::runtime_error("the format is unknown, or the dump lacks the listener's store");
}

std::uint32_t number_in(ByteView eeprom, std::size_t slot) {
  const ByteView record = eeprom.subspan(LAYOUT_RECORD_ADDRESS(slot));
  return record[0] << 16 | record[1] << 8 | record[2];
}

bool holds(ByteView eeprom, std::size_t slot, std::uint32_t number) {
  std::array<std::uint8_t, LAYOUT_RECORD_SIZE> record;
  slicegate_make_record(record.data(), number);
  return std::ranges::equal(record, eeprom.subspan(LAYOUT_RECORD_ADDRESS(slot), record.size()));
}

// As in the library's counters.c, one bad record after the newest counts as used.
std::uint64_t next_counter(ByteView eeprom) {
  for (const std::uint32_t torn : {0, 1}) {
    for (std::size_t newest = 0; newest < LAYOUT_SLOTS; ++newest) {
      const std::uint32_t number = number_in(eeprom, newest);
      std::uint32_t run = 0;
      while (run < LAYOUT_SLOTS &&
             holds(eeprom, (newest + LAYOUT_SLOTS - run) % LAYOUT_SLOTS, number - run)) {
        ++run;
      }
      if (run + torn == LAYOUT_SLOTS && number + torn <= LAYOUT_LAST_NUMBER) {
        return std::uint64_t{number + torn} * LAYOUT_COUNTERS_PER_RECORD;
      }
    }
  }
  throw std::runtime_error("the counter records are damaged");
}

}  // namespace

DeviceState read_eeprom_dump(ByteView eeprom) {
  if (eeprom.size() < SLICEGATE_STORAGE_SIZE || eeprom[0] != LAYOUT_MAGIC) {
    throw std::runtime_error("the EEPROM holds no device");
  }
  const bool changing_key = eeprom[offsetof(slicegate_identity, version)] != LAYOUT_VERSION;
  const auto identity = changing_key ? staged_identity(eeprom) : identity_at(eeprom, 0);
  if (!identity) throw std::runtime_error("the identity is damaged");
  const auto cipher = stored_cipher_name(identity->cipher_id);
  if (!cipher) throw std::runtime_error("the key is for an unknown cipher");

  std::uint64_t device_id = 0;
  for (const std::uint8_t byte : identity->device_id) device_id = device_id << 8 | byte;
  return {device_id, std::string(*cipher), identity->key_version,
          changing_key ? 0 : next_counter(eeprom), changing_key};
}

}  // namespace slicegate::firmware
