// A key change leaves the first store just as a new image for that key would be. It writes:
//
//     1  the new identity, to the stage in the second store
//     2  LAYOUT_CHANGING, over the format version
//     3  the counter ring, and the identity except for that byte, which erases the old key
//     4  the format version
//     5  0xff, over the stage
//
// The format version alone decides what a start does, so a power cut may leave any value in it. If
// it is right, the key and the counters belong together, and the stage is erased. If it is wrong,
// steps 3 to 5 run again. That repeats no counter, because no program, whether it listens or not,
// seals while the format version is wrong.

#include "key_change.h"

#include <string.h>

#include "../protocol/bytes.h"
#include "../protocol/identity.h"
#include "stores.h"

enum {
  VERSION_ADDRESS = offsetof(slicegate_identity, version),
  REST_ADDRESS = offsetof(slicegate_identity, cipher_id)
};

slicegate_status slicegate_key_change_begin(const slicegate_cipher* cipher, uint8_t key_version,
                                            const uint8_t* root_key) {
  slicegate_identity identity;
  slicegate_status status = slicegate_identity_load(&identity, cipher->id);
  if (status == SLICEGATE_OK) {
    identity.key_version = key_version;
    memcpy(identity.root_key, root_key, cipher->key_size);
    const uint16_t crc = slicegate_identity_crc(&identity);
    identity.crc[0] = (uint8_t)(crc >> 8);
    identity.crc[1] = (uint8_t)crc;
    if (!slicegate_stores_write(STORES_STAGE_ADDRESS, (uint8_t*)&identity, sizeof identity) ||
        !slicegate_stores_put(VERSION_ADDRESS, LAYOUT_CHANGING)) {
      status = SLICEGATE_WRITE_FAILED;
    }
  }
  wipe(&identity, sizeof identity);
  return status;
}

// The ring ends at the number 0, which reserves no counter.
static bool reset_counters(void) {
  for (uint8_t slot = 0; slot < LAYOUT_SLOTS; ++slot) {
    uint8_t record[LAYOUT_RECORD_SIZE];
    slicegate_make_record(record, (uint32_t)(int8_t)(slot - (LAYOUT_SLOTS - 1)));
    if (!slicegate_stores_write((uint16_t)LAYOUT_RECORD_ADDRESS(slot), record, sizeof record)) {
      return false;
    }
  }
  return true;
}

bool slicegate_key_change_install(void) {
  if (slicegate_stores_read(VERSION_ADDRESS) == LAYOUT_VERSION) return true;

  slicegate_identity staged;
  uint8_t* bytes = (uint8_t*)&staged;
  for (uint8_t i = 0; i < (uint8_t)sizeof staged; ++i) {
    bytes[i] = slicegate_stores_read((uint16_t)(STORES_STAGE_ADDRESS + i));
  }
  // With no valid stage, the first store is blank or of another format. slicegate_start says so.
  const bool committed = slicegate_stores_read(0) == LAYOUT_MAGIC && staged.magic == LAYOUT_MAGIC &&
                         slicegate_identity_stored_crc(&staged) == slicegate_identity_crc(&staged);
  const bool kept = !committed || (reset_counters() &&
                                   slicegate_stores_write(REST_ADDRESS, bytes + REST_ADDRESS,
                                                          sizeof staged - REST_ADDRESS) &&
                                   slicegate_stores_put(VERSION_ADDRESS, LAYOUT_VERSION));
  wipe(&staged, sizeof staged);
  return kept;
}

bool slicegate_key_change_end(void) {
  return slicegate_stores_erase(STORES_STAGE_ADDRESS, sizeof(slicegate_identity));
}
