#include "identity.h"

#include "../slicegate_storage.h"

slicegate_status slicegate_identity_load(slicegate_identity* identity, uint8_t cipher_id) {
  uint8_t* bytes = (uint8_t*)identity;
  for (uint8_t i = 0; i < (uint8_t)sizeof *identity; ++i) bytes[i] = slicegate_storage_read(i);

  if (identity->magic != LAYOUT_MAGIC) return SLICEGATE_NOT_PROVISIONED;
  if (identity->version != LAYOUT_VERSION) return SLICEGATE_UNKNOWN_FORMAT;
  const uint16_t crc = slicegate_identity_stored_crc(identity);
  if (crc != slicegate_identity_crc(identity)) return SLICEGATE_DAMAGED;
  return identity->cipher_id == cipher_id ? SLICEGATE_OK : SLICEGATE_WRONG_CIPHER;
}
