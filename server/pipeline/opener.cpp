#include "server/pipeline/opener.h"

#include <algorithm>

#include "server/pipeline/lookup.h"

namespace slicegate::pipeline {
namespace {

// Enough to fill the widest engine, and few enough that their keys are still in the cache.
constexpr std::size_t kGroupSize = crypto::kMaxLanes;

}  // namespace

// With every call inlined, a frame's job is built in registers. Passing it through memory stalls.
[[gnu::flatten]] void Opener::find_keys(Batch& batch) {
  with_prefetch(
      table_, uplinks_.size(), [&](std::size_t i) { return batch.header(uplinks_[i]).device_id; },
      [&](std::size_t i, Slot likely) { find_key(batch, uplinks_[i], likely); });
}

void Opener::open(Batch& batch, bool backlogged) {
  try {
    open_frames(batch, backlogged);
  } catch (const std::bad_alloc&) {
    for (Group& group : groups_) group.clear();
    acknowledgements_.clear();
    batch.abandon();
    failure_log_.write("out of memory while opening frames; they are answered as overloaded");
  }
}

void Opener::open_frames(Batch& batch, bool backlogged) {
  split(batch);
  misses_.clear();
  near_floor_.clear();

  const auto lock = table_.read_lock();
  batch.epoch = table_.epoch();
  find_keys(batch);
  flush_all(batch);
  open_cache_misses(batch, backlogged ? kDerivationsUnderLoad : misses_.size());

  for (const std::uint32_t index : near_floor_) {
    Frame& frame = batch.frames[index];
    if (frame.authentic && batch.header(index).counter < table_.cold(frame.slot).first_counter) {
      frame.authentic = false;
      batch.verdicts[index] = Verdict::too_old;
    }
  }
  batch.hide_devices_outside_scope();
  counters_.add(executor_.take_counts());
}

[[gnu::flatten]] void Opener::split(Batch& batch) {
  uplinks_.clear();
  for (QueuedDatagram& datagram : batch.datagrams) {
    const ByteView bytes(batch.at(datagram.offset), datagram.size_bytes);
    frame::for_each_frame(bytes, [&](ByteView frame, bool is_uplink) {
      if (is_uplink) uplinks_.push_back(static_cast<std::uint32_t>(batch.frames.size()));
      batch.frames.push_back(
          {.offset = static_cast<std::uint32_t>(frame.data() - batch.at(0)), .slot = kNoSlot});
    });
    datagram.end_frame = static_cast<std::uint32_t>(batch.frames.size());
  }
  batch.verdicts.assign(batch.frames.size(), Verdict::malformed);
}

void Opener::find_key(Batch& batch, std::uint32_t index, Slot likely) {
  const frame::Header header = batch.header(index);
  const auto [outcome, slot] =
      table_.find(header.device_id, header.key_version, keystore::Usage::framed, likely);
  Frame& frame = batch.frames[index];
  frame.slot = slot;
  if (outcome != keystore::Search::found) {
    if (slot != kNoSlot) frame.group = table_.hot(slot).group;
    batch.verdicts[index] = verdict_of(outcome);
    return;
  }
  const keystore::HotKey& key = table_.hot(slot);
  frame.group = key.group;
  const std::uint32_t segment = frame::segment_of(header.counter);
  frame.starts_grace = key.starts_grace;
  frame.has_other_version = key.has_other_version;
  if (segment != key.segment || key.near_floor) near_floor_.push_back(index);
  if (segment == key.segment) {
    return enqueue(batch, index, key.cipher, {table_.key(slot), &key.context});
  }
  const bool uncached = key.segment == keystore::kNoSegment;
  frame.new_segment = uncached || segment > key.segment;
  const bool near = uncached || segment == key.segment + 1U || segment + 1 == key.segment;
  misses_.push_back({!near, slot, segment, index});
}

// Anyone can make a frame cost a derivation. Real devices seldom jump far, so those go last.
void Opener::open_cache_misses(Batch& batch, std::size_t max_derivations) {
  std::ranges::sort(misses_);
  const auto starts_key = [&](std::size_t i) {
    return i == 0 || !misses_[i].shares_key_with(misses_[i - 1]);
  };
  std::size_t begin = 0;
  while (begin < misses_.size() && max_derivations > 0) {
    const std::size_t limit = std::min(max_derivations, frame::Deriver::kBatch);
    derivations_.clear();
    std::size_t end = begin;
    for (; end < misses_.size(); ++end) {
      if (!starts_key(end)) continue;
      if (derivations_.size() == limit) break;
      const KeyCacheMiss& miss = misses_[end];
      const keystore::HotKey& key = table_.hot(miss.slot);
      const crypto::Key* root = &table_.cold(miss.slot).root;
      prefetch(root);
      derivations_.push_back({key.cipher, key.version, miss.segment, key.id, root});
    }
    const std::span<const frame::TrafficKey> keys = deriver_.derive(executor_, derivations_);
    for (std::size_t used = 0; begin < end; ++begin) {
      if (starts_key(begin)) ++used;
      enqueue(batch, misses_[begin].frame, derivations_[used - 1].cipher,
              frame::KeyParts::of(keys[used - 1]));
    }
    flush_all(batch);
    counters_.derivations += keys.size();
    max_derivations -= keys.size();
  }
  for (; begin < misses_.size(); ++begin)
    batch.verdicts[misses_[begin].frame] = Verdict::overloaded;
}

void Opener::enqueue(Batch& batch, std::uint32_t index, crypto::Cipher cipher,
                     const frame::KeyParts& key) {
  Group& group = groups_[static_cast<std::size_t>(cipher)];
  group.jobs.emplace_back() =
      frame::frame_job(key, batch.header(index), batch.at(batch.frames[index].offset));
  group.frames.push_back(index);
  if (group.jobs.size() == kGroupSize) flush(batch, cipher);
}

// An acknowledgement's tag is computed now, while its key is in the cache. It is sent only if the
// committer accepts the frame.
[[gnu::flatten, gnu::noinline]] void Opener::flush(Batch& batch, crypto::Cipher cipher) {
  Group& group = groups_[static_cast<std::size_t>(cipher)];
  if (group.jobs.empty()) return;
  crypto::aead_open(executor_, cipher, group.jobs);
  Group& replies = acknowledgements_;
  for (std::size_t i = 0; i < group.jobs.size(); ++i) {
    const crypto::AeadJob& job = group.jobs[i];
    const std::uint32_t index = group.frames[i];
    batch.frames[index].authentic = job.authentic;
    batch.verdicts[index] = Verdict::bad_tag;
    const frame::Header header = batch.header(index);
    if (!job.authentic || !header.wants_reply()) continue;
    // The job is built in place, since push_back would copy it through the stack and stall.
    replies.jobs.emplace_back() = frame::acknowledgement_job({job.key, job.context}, header);
    replies.frames.push_back(index);
  }
  crypto::aead_seal(executor_, cipher, replies.jobs);
  for (std::size_t i = 0; i < replies.jobs.size(); ++i) {
    batch.frames[replies.frames[i]].acknowledgement_tag = replies.jobs[i].tag;
  }
  group.clear();
  replies.clear();
}

void Opener::flush_all(Batch& batch) {
  for (const crypto::Cipher cipher : crypto::kAllCiphers) flush(batch, cipher);
}

}  // namespace slicegate::pipeline
