// The store's format, which the tool that makes EEPROM images shares.
//
//     0  'S'               4  device id, 8 bytes             30  CRC-16 of bytes 0 to 29
//     1  format version   12  root key, padded with zeros    32  a ring of 56 records
//     2  cipher id        28  two zeros
//     3  key version
//
// A record is a 24-bit number n and its CRC-8. It says that counters below 256 n may have been
// used. Numbers are big-endian.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LAYOUT_MAGIC 'S'
#define LAYOUT_VERSION 1
#define LAYOUT_CHANGING 0  // takes the format version's place during a key change
#define LAYOUT_SLOTS 56
#define LAYOUT_RECORD_SIZE 4
#define LAYOUT_COUNTERS_PER_RECORD 256
#define LAYOUT_LAST_NUMBER UINT32_C(0xffffff)

typedef struct {
  uint8_t magic;
  uint8_t version;
  uint8_t cipher_id;
  uint8_t key_version;
  uint8_t device_id[8];
  uint8_t root_key[16];
  uint8_t zeros[2];
  uint8_t crc[2];
} slicegate_identity;

#define LAYOUT_RECORD_ADDRESS(slot) \
  (sizeof(slicegate_identity) + (size_t)LAYOUT_RECORD_SIZE * (slot))

// Returns the identity's CRC-16. It runs in constant time, because the CRC covers the key.
uint16_t slicegate_identity_crc(const slicegate_identity* identity);

// Returns the CRC-16 that the identity carries.
static inline uint16_t slicegate_identity_stored_crc(const slicegate_identity* identity) {
  return (uint16_t)((uint16_t)identity->crc[0] << 8 | identity->crc[1]);
}

// Writes the counter record for the low 24 bits of `number`.
void slicegate_make_record(uint8_t record[LAYOUT_RECORD_SIZE], uint32_t number);

#ifdef __cplusplus
}
#endif
