// All replay windows, indexed by their key's slot. On disk they are a checkpoint and the journal
// after it, so nothing is written for each device.
#pragma once

#include <map>

#include "keystore/key_table.h"
#include "server/journal/journal.h"
#include "server/pipeline/entry.h"
#include "server/pipeline/window.h"

namespace slicegate::pipeline {

class Windows {
 public:
  // Rebuilds the windows from the journal. Throws Error.
  Windows(const keystore::KeyTable& table, journal::Journal& journal);

  // The committer holds the write lock from its first verdict until its write is durable or undone.
  // So a reader sees only what is durable, and knows that no earlier commit is pending. Take either
  // lock before the key table's.
  [[nodiscard]] std::unique_lock<FairMutex> write_lock() { return std::unique_lock(mutex_); }
  [[nodiscard]] std::shared_lock<FairMutex> read_lock() const { return std::shared_lock(mutex_); }

  // These need the write lock. Call `fit` after finding a slot, and before using its window.
  void catch_up();  // applies what other replicas have appended
  void advance(std::uint64_t entries) { position_ += entries; }
  void fit() { windows_.grow_to(table_.slots()); }
  template <auto Prefetch>
  void prefetch(Slot slot, std::uint32_t counter) const {
    const Window& window = windows_[slot];
    Prefetch(&window);
    Prefetch(&window.fingerprints[counter % Window::kWidth]);
  }
  Window& claim(Slot slot, frame::DeviceId id, std::uint8_t version) {
    Window& window = windows_[slot];
    // A slot passes to another key when its own is retired.
    if (!window.belongs_to(id, version)) window = first_window(id, version);
    return window;
  }

  // Needs either lock. Returns an empty window if nothing has been accepted.
  [[nodiscard]] Window get(Slot slot, frame::DeviceId id, std::uint8_t version) const;

  // Needs either lock. Returns 0 if nothing has been accepted.
  [[nodiscard]] std::int64_t last_seen_us(Slot slot, frame::DeviceId id,
                                          std::uint8_t version) const {
    const bool claimed = slot < windows_.size() && windows_[slot].belongs_to(id, version);
    if (claimed) return windows_[slot].last_seen_us;
    return orphans_.empty() ? 0 : first_window(id, version).last_seen_us;
  }

  // These take the locks themselves. A checkpoint holds them only briefly, so that commits go on.
  // lock_and_catch_up returns the keys that other replicas' frames have taken past their cached
  // traffic key, since its last call.
  std::vector<Slot> lock_and_catch_up();
  void checkpoint();
  [[nodiscard]] std::uint64_t checkpoint_bytes() const {
    return (table_.slots() + orphan_count_) * kStoredWindowBytes;
  }

 private:
  [[nodiscard]] Window first_window(frame::DeviceId id, std::uint8_t version) const;
  void read_checkpoint();
  void restore(std::span<const Window> windows);
  void replay(std::span<const MessageEntry> entries);
  // Returns null if that version of the key has been retired.
  Window* find_or_add(frame::DeviceId id, std::uint8_t version);
  std::size_t copy_some(std::size_t slot, std::size_t count, journal::Record& record) const;

  const keystore::KeyTable& table_;
  journal::Journal& journal_;
  mutable FairMutex mutex_;
  PagedArray<Window> windows_;
  journal::Sequence position_ = 0;  // the windows reflect every entry before this
  // The windows of keys that the keystore lacks, as it does if it is older than the journal. They
  // are kept in case those keys are added again.
  std::map<std::pair<frame::DeviceId, std::uint8_t>, Window> orphans_;
  std::atomic<std::size_t> orphan_count_ = 0;
  std::vector<Slot> outdated_keys_;
};

}  // namespace slicegate::pipeline
