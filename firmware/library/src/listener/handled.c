// Each id takes the next slot of a ring, so every slot wears equally. A slot holds the id, inverted
// so that an erased slot gives zeros, and then a sequence number. The newest slot is the last of
// the run of consecutive numbers that starts in the first slot:
//
//     19  20  21 | 3  4  5
//
// The number is written last. Whatever a power cut leaves in it, the run ends either at this slot,
// whose id is whole, or at the slot before.

#include "handled.h"

#include "../slicegate_listener_storage.h"
#include "stores.h"

enum { SLOTS = 19, SLOT_SIZE = HANDLED_ID_SIZE + 1 };

#define FIRST_SLOT ((uint16_t)STORES_HANDLED_ADDRESS)
#define LAST_SLOT (FIRST_SLOT + (SLOTS - 1) * SLOT_SIZE)

_Static_assert(LAST_SLOT + SLOT_SIZE == SLICEGATE_STORAGE_SIZE + SLICEGATE_LISTENER_STORAGE_SIZE,
               "the ring fills the second store");

static uint8_t number_after(uint16_t slot) {
  return (uint8_t)(slicegate_stores_read(slot + HANDLED_ID_SIZE) + 1);
}

static uint16_t newest_slot(void) {
  uint16_t slot = FIRST_SLOT;
  while (slot != LAST_SLOT &&
         number_after(slot) == slicegate_stores_read(slot + SLOT_SIZE + HANDLED_ID_SIZE)) {
    slot += SLOT_SIZE;
  }
  return slot;
}

bool slicegate_handled_prepare(void) {
  return slicegate_stores_read(STORES_MAGIC_ADDRESS) == STORES_MAGIC ||
         (slicegate_stores_erase(FIRST_SLOT, SLOTS * SLOT_SIZE) &&
          slicegate_stores_put(STORES_MAGIC_ADDRESS, STORES_MAGIC));
}

void slicegate_handled_load(uint8_t id[HANDLED_ID_SIZE]) {
  uint16_t address = newest_slot();
  for (uint8_t i = 0; i < HANDLED_ID_SIZE; ++i) id[i] = (uint8_t)~slicegate_stores_read(address++);
}

bool slicegate_handled_store(const uint8_t id[HANDLED_ID_SIZE]) {
  const uint16_t newest = newest_slot();
  uint16_t address = newest == LAST_SLOT ? FIRST_SLOT : newest + SLOT_SIZE;
  for (uint8_t i = 0; i < HANDLED_ID_SIZE; ++i) {
    if (!slicegate_stores_put(address++, (uint8_t)~id[i])) return false;
  }
  return slicegate_stores_put(address, number_after(newest));
}
