#include "keystore/key_table.h"

#include <utility>

#include "util/invariant.h"

namespace slicegate::keystore {
namespace {

// About a millisecond's work, which is how long a batch may have to wait.
constexpr std::size_t kEntriesPerLock = 2048;
constexpr std::size_t kPrefetchDistance = 8;

}  // namespace

Slot KeyTable::slot_of(DeviceId id, std::uint8_t version) const {
  return index_.find(
      id, [&](Slot slot) { return hot_[slot].id == id && hot_[slot].version == version; });
}

std::optional<GroupNumber> KeyTable::group_of(DeviceId id) const {
  const Slot newest = find(id, std::nullopt, Usage::framed).slot;
  return newest == kNoSlot ? std::nullopt : std::optional(hot_[newest].group);
}

std::vector<std::uint32_t> KeyTable::devices_by_group() const {
  const auto lock = read_lock();
  return devices_by_group_;
}

void KeyTable::reserve(std::size_t more) {
  const std::lock_guard lock(mutex_);
  grow(more);
}

void KeyTable::grow(std::size_t more) {
  index_.reserve(slots_ + more);
  hot_.grow_to(slots_ + more);
  cold_.grow_to(slots_ + more);
  rounds_.grow_to(slots_ + more);
}

void KeyTable::apply(std::span<const KeyEntry> entries) {
  for (std::size_t i = 0; i < entries.size();) {
    const std::lock_guard lock(mutex_);
    // A device has at most 256 entries, so no more than these follow under this lock.
    grow(std::min(entries.size() - i, kEntriesPerLock + 256));
    ++epoch_;
    // A device's entries change together.
    const std::size_t pause = i + kEntriesPerLock;
    for (; i < entries.size() && (i < pause || entries[i].id == entries[i - 1].id); ++i) {
      if (i + kPrefetchDistance < entries.size()) prefetch_index(entries[i + kPrefetchDistance].id);
      const KeyEntry& entry = entries[i];
      if (entry.group >= devices_by_group_.size()) devices_by_group_.resize(entry.group + 1);
      const std::optional<GroupNumber> before = group_of(entry.id);
      apply(entry);
      const std::optional<GroupNumber> after = group_of(entry.id);
      if (before) --devices_by_group_[*before];
      if (after) ++devices_by_group_[*after];
      if (after && !before) ++devices_;
      if (before && !after) --devices_;
    }
  }
}

Slot KeyTable::allocate(DeviceId id, std::uint8_t version) {
  Slot slot = kNoSlot;
  if (free_.empty()) {
    slot = static_cast<Slot>(slots_++);
  } else {
    slot = free_.back();
    free_.pop_back();
  }
  hot_[slot] = {.id = id, .version = version};
  index_.insert(id, slot);
  return slot;
}

void KeyTable::apply(const KeyEntry& entry) {
  Slot slot = slot_of(entry.id, entry.version);
  if (slot == kNoSlot && entry.state == KeyState::retired) return;
  if (slot == kNoSlot) slot = allocate(entry.id, entry.version);
  HotKey& hot = hot_[slot];
  ColdKey& cold = cold_[slot];

  if (entry.state != KeyState::live) {
    if (hot.live && crypto::has_round_keys(hot.cipher)) rounds_[slot] = {};
    hot = {.id = entry.id, .version = entry.version};
    cold = {};
    if (entry.state == KeyState::retired) {
      index_.erase(entry.id, slot);
      free_.push_back(slot);
    }
    return;
  }
  if (!hot.live) {
    for_each_live_key(entry.id, [&](Slot other) {
      hot.has_other_version = true;
      hot_[other].has_other_version = true;
    });
    hot.live = true;
    hot.cipher = entry.cipher;
    hot.usage = entry.usage;
    hot.block_order = entry.block_order;
    hot.segment = kNoSegment;
    cold.root = entry.root;
    if (entry.usage == Usage::raw) {
      hot.key = entry.root;
      crypto::expand_key(entry.cipher, hot.key, rounds_[slot]);
    } else {
      new_.push_back(slot);
    }
  }
  check_invariant(entry.first_counter >= cold.first_counter, "a floor is never lowered");
  hot.group = entry.group;
  hot.over_the_air = entry.over_the_air;
  hot.disabled = entry.disabled;
  hot.starts_grace = entry.starts_grace;
  if (entry.first_counter != cold.first_counter) hot.near_floor = true;
  cold.first_counter = entry.first_counter;
}

std::vector<Slot> KeyTable::take_new_slots() {
  const std::lock_guard lock(mutex_);
  return std::exchange(new_, {});
}

void KeyTable::cache(std::span<const CachedKey> keys) {
  {
    const auto reading = read_lock();
    for (const CachedKey& cached : keys) prefetch_index(cached.id);
  }
  const std::lock_guard lock(mutex_);
  for (const CachedKey& cached : keys) {
    const Slot slot = slot_of(cached.id, cached.version);
    if (slot == kNoSlot) continue;
    HotKey& hot = hot_[slot];
    if (!hot.live || (hot.segment != kNoSegment && hot.segment >= cached.segment)) continue;
    hot.key = *cached.key.key;
    hot.context = *cached.context;
    hot.segment = cached.segment;
    hot.near_floor = cold_[slot].first_counter > cached.first_counter;
    if (crypto::has_round_keys(hot.cipher)) rounds_[slot] = *cached.key.round_keys;
  }
}

}  // namespace slicegate::keystore
