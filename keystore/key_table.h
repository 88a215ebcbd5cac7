// Every device's keys in memory, ready for use. A slot is one key version of one device.
//
// Readers hold `read_lock()` for a whole batch, and pointers into the table last only that long.
// The other functions take the lock themselves, a little at a time, so that traffic goes on.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <vector>

#include "crypto/aead.h"
#include "crypto/bytes.h"
#include "keystore/new_key.h"
#include "util/fair_mutex.h"
#include "util/id_index.h"

namespace slicegate::keystore {

// A deleted key keeps its slot, so that its replay window is there if it is added again.
enum class KeyState : std::uint8_t { live, retired, deleted };

inline constexpr std::uint32_t kNoSegment = (1 << 24) - 1;

// All that a frame in a large batch needs, in one cache line.
struct alignas(64) HotKey {
  crypto::Key key;  // the traffic key of `segment`, or a raw device's own key
  crypto::AeadContext context;
  DeviceId id;
  std::uint32_t segment : 24;
  std::uint8_t version;
  GroupNumber group;
  crypto::Cipher cipher;
  Usage usage : 1;
  crypto::BlockOrder block_order : 1;
  bool live : 1;
  bool disabled : 1;
  bool near_floor : 1;         // some counters of `segment` are below the floor
  bool starts_grace : 1;       // its first accepted frame starts the older version's grace period
  bool has_other_version : 1;  // the device has, or has had, a second live key
  bool over_the_air : 1;       // see Row::over_the_air
};
static_assert(sizeof(HotKey) == 64);

// What only a key derivation, or a frame near the floor, needs.
struct ColdKey {
  crypto::Key root;
  std::uint64_t first_counter;  // one above the floor, or 0
};

// A key as the table should hold it from now on.
struct KeyEntry {
  crypto::Key root;  // read only when the key becomes live
  DeviceId id;
  std::uint64_t first_counter;
  std::uint8_t version;
  crypto::Cipher cipher;
  Usage usage;
  KeyState state;
  bool disabled, starts_grace;
  crypto::BlockOrder block_order;
  GroupNumber group;
  bool over_the_air;
};

// A list that wipes its root keys when it is destroyed.
struct KeyEntries : std::vector<KeyEntry> {
  KeyEntries() = default;
  KeyEntries(const KeyEntries&) = delete;
  KeyEntries& operator=(const KeyEntries&) = delete;
  ~KeyEntries() { crypto::wipe(data(), size() * sizeof(KeyEntry)); }
};

// A framed device's traffic key for one segment, as the pipeline has derived it.
struct CachedKey {
  DeviceId id;
  std::uint8_t version;
  std::uint32_t segment;
  std::uint32_t first_counter;  // of that segment
  crypto::KeyRef key;
  const crypto::AeadContext* context;
};

enum class Search : std::uint8_t { found, unknown_device, wrong_usage, disabled, unknown_version };

class KeyTable {
 public:
  struct Result {
    Search outcome;
    Slot slot;  // holds some live key of the device, unless the device is unknown
  };

  [[nodiscard]] std::shared_lock<FairMutex> read_lock() const { return std::shared_lock(mutex_); }

  // Finds that version of the device's key, or the newest if none is given. If the key is in the
  // slot `likely`, the index is not searched.
  [[nodiscard]] Result find(DeviceId id, std::optional<std::uint32_t> version, Usage usage,
                            Slot likely = kNoSlot) const;
  // Returns the slot of a live or deleted key, or kNoSlot.
  [[nodiscard]] Slot slot_of(DeviceId id, std::uint8_t version) const;

  // Calls visit(slot) for each of the device's live keys.
  template <class Visit>
  void for_each_live_key(DeviceId id, Visit visit) const {
    index_.find(id, [&](Slot slot) {
      if (hot_[slot].id == id && hot_[slot].live) visit(slot);
      return false;
    });
  }

  // A search misses the cache twice: in the index, and then at the key. These let both be fetched
  // early.
  void prefetch_index(DeviceId id) const { index_.prefetch(id); }
  [[nodiscard]] Slot likely_slot(DeviceId id) const {
    return index_.find(id, [](Slot) { return true; });
  }

  [[nodiscard]] const HotKey& hot(Slot slot) const { return hot_[slot]; }
  [[nodiscard]] const ColdKey& cold(Slot slot) const { return cold_[slot]; }
  [[nodiscard]] crypto::KeyRef key(Slot slot) const { return {&hot_[slot].key, &rounds_[slot]}; }

  // These three need no lock. The epoch changes whenever a search could give another answer.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_; }
  [[nodiscard]] std::size_t slots() const { return slots_; }
  [[nodiscard]] std::size_t devices() const { return devices_; }

  // Returns the number of devices by their group's number. Groups past its end have none.
  [[nodiscard]] std::vector<std::uint32_t> devices_by_group() const;

  // Makes room for that many more keys at once, which is faster than growing step by step.
  void reserve(std::size_t more);
  void apply(std::span<const KeyEntry> entries);

  // Returns the framed keys that have become live since the last call.
  std::vector<Slot> take_new_slots();
  // Stores traffic keys, except those of an earlier segment than the one that is cached.
  void cache(std::span<const CachedKey> keys);

 private:
  void grow(std::size_t more);
  void apply(const KeyEntry& entry);
  Slot allocate(DeviceId id, std::uint8_t version);
  // Returns nothing if the device has no live key.
  [[nodiscard]] std::optional<GroupNumber> group_of(DeviceId id) const;

  mutable FairMutex mutex_;
  IdIndex index_;
  PagedArray<HotKey> hot_;
  PagedArray<ColdKey> cold_;
  PagedArray<crypto::RoundKeys> rounds_;
  std::vector<Slot> free_, new_;
  std::vector<std::uint32_t> devices_by_group_;
  std::atomic<std::uint64_t> epoch_ = 0;
  std::atomic<std::size_t> slots_ = 0, devices_ = 0;
};

inline KeyTable::Result KeyTable::find(DeviceId id, std::optional<std::uint32_t> version,
                                       Usage usage, Slot likely) const {
  Slot best = kNoSlot;
  const auto is_wanted = [&](Slot slot) {
    const HotKey& key = hot_[slot];
    if (key.id != id || !key.live) return false;
    const bool exact = key.version == version;
    if (exact || best == kNoSlot || key.version > hot_[best].version) best = slot;
    return exact;
  };
  if (likely == kNoSlot || !is_wanted(likely)) index_.find(id, is_wanted);
  if (best == kNoSlot) return {Search::unknown_device, best};
  const HotKey& key = hot_[best];
  if (key.usage != usage) return {Search::wrong_usage, best};
  if (key.disabled) return {Search::disabled, best};
  return {version && key.version != *version ? Search::unknown_version : Search::found, best};
}

}  // namespace slicegate::keystore
