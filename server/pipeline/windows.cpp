#include "server/pipeline/windows.h"

#include "server/pipeline/lookup.h"

namespace slicegate::pipeline {
namespace {

// A commit may wait behind one record of a checkpoint, both for the lock and for the disk.
constexpr std::size_t kLeastWindows = 512, kMostWindows = 12288;

// A checkpoint's record is about as large as what was committed since the one before. It doubles
// while nothing is committed.
std::size_t next_record_size(std::size_t windows, std::uint64_t committed) {
  return std::max<std::size_t>(committed > 0 ? committed : 2 * windows, kLeastWindows);
}

void add_window(journal::Record& record, const Window& window) {
  encode_window(window, record.add(kStoredWindowBytes));
}

}  // namespace

Windows::Windows(const keystore::KeyTable& table, journal::Journal& journal)
    : table_(table), journal_(journal) {
  read_checkpoint();
  catch_up();
}

// A checkpoint may hold frames from after the position that it covers. Replaying those changes
// nothing.
void Windows::read_checkpoint() {
  std::vector<Window> found;
  position_ = journal_.read_checkpoint([&](const journal::RecordView& record) {
    decode_windows(record, found);
    restore(found);
  });
}

void Windows::catch_up() {
  const journal::Extent extent = journal_.extent();
  if (position_ >= extent.end) return;
  if (position_ < extent.begin) read_checkpoint();
  std::vector<MessageEntry> entries;
  journal::Sequence expected = position_;
  for (const auto reader = journal_.read_from(position_); position_ < extent.end;
       position_ = reader->position()) {
    reader->read([&](const journal::RecordView& record) {
      check_invariant(record.first <= expected, "the replay windows miss no journal entry");
      expected = record.first + record.count;
      entries.clear();
      for_each_message(record, position_,
                       [&](const MessageEntry& entry) { entries.push_back(entry); });
      replay(entries);
    });
  }
}

void Windows::restore(std::span<const Window> windows) {
  const auto lock = table_.read_lock();
  fit();
  const auto id_at = [&](std::size_t i) { return windows[i].id; };
  with_prefetch(table_, windows.size(), id_at, [&](std::size_t i, Slot) {
    if (Window* window = find_or_add(windows[i].id, windows[i].version)) window->merge(windows[i]);
  });
  orphan_count_ = orphans_.size();
}

void Windows::replay(std::span<const MessageEntry> entries) {
  const auto lock = table_.read_lock();
  fit();
  const auto id_at = [&](std::size_t i) { return entries[i].header.device_id; };
  with_prefetch(table_, entries.size(), id_at, [&](std::size_t i, Slot likely) {
    const MessageEntry& entry = entries[i];
    Window* window = find_or_add(entry.header.device_id, entry.header.key_version);
    if (window == nullptr) return;
    if (window->judge(entry.header.counter, entry.tag) != frame::Verdict::accepted) return;
    window->accept(entry.header.counter, entry.tag);
    if (entry.header.kind == frame::Kind::listening) window->has_listened = true;
    window->last_seen_us = to_micros(entry.received_at);
    window->source = entry.gateway.source().value_or(Address{});
    if (likely == kNoSlot) return;
    const std::uint32_t cached = table_.hot(likely).segment;
    if (cached != keystore::kNoSegment && cached < frame::segment_of(entry.header.counter))
      outdated_keys_.push_back(likely);
  });
  orphan_count_ = orphans_.size();
}

Window* Windows::find_or_add(frame::DeviceId id, std::uint8_t version) {
  const Slot slot = table_.slot_of(id, version);
  if (slot != kNoSlot) return &claim(slot, id, version);
  // A version below a live one has been retired, and never comes back.
  const Slot newest = table_.find(id, {}, keystore::Usage::framed).slot;
  if (newest != kNoSlot && table_.hot(newest).version > version) return nullptr;
  return &orphans_.try_emplace({id, version}, Window{{.id = id, .version = version}}).first->second;
}

Window Windows::first_window(frame::DeviceId id, std::uint8_t version) const {
  const auto orphan = orphans_.find({id, version});
  return orphan != orphans_.end() ? orphan->second : Window{{.id = id, .version = version}};
}

Window Windows::get(Slot slot, frame::DeviceId id, std::uint8_t version) const {
  const bool claimed = slot < windows_.size() && windows_[slot].belongs_to(id, version);
  return claimed ? windows_[slot] : first_window(id, version);
}

std::vector<Slot> Windows::lock_and_catch_up() {
  const auto lock = write_lock();
  catch_up();
  return std::exchange(outdated_keys_, {});
}

void Windows::checkpoint() {
  auto lock = read_lock();
  const journal::Sequence covers = position_;
  auto orphan = orphans_.begin();
  lock.unlock();

  const std::size_t most = std::min(kMostWindows, journal_.record_bytes() / kStoredWindowBytes);
  std::size_t slot = 0, count = 0;
  journal::Sequence end = covers;
  journal_.write_checkpoint(covers, [&](journal::Record& record) {
    const journal::Sequence before = std::exchange(end, journal_.extent().end);
    count = std::min(next_record_size(count, end - before), most);
    const auto reading = read_lock();
    slot = copy_some(slot, count, record);
    for (; orphan != orphans_.end() && record.count() < count; ++orphan) {
      add_window(record, orphan->second);
    }
  });
}

// Returns the slot to go on from.
std::size_t Windows::copy_some(std::size_t slot, std::size_t count, journal::Record& record) const {
  const auto table_lock = table_.read_lock();
  for (; slot < windows_.size() && record.count() < count; ++slot) {
    const Window& window = windows_[slot];
    if (window.is_empty()) continue;
    const keystore::HotKey& key = table_.hot(static_cast<Slot>(slot));
    const bool live = key.live && window.belongs_to(key.id, key.version);
    if (live || table_.slot_of(window.id, window.version) == slot) add_window(record, window);
  }
  return slot;
}

}  // namespace slicegate::pipeline
