#include "server/pipeline/committer.h"

#include "server/pipeline/entry.h"
#include "server/pipeline/lookup.h"

namespace slicegate::pipeline {
namespace {

constexpr std::size_t kFetchedTogether = 128;

// Each conflict means that another writer has made progress.
constexpr int kMaxAttempts = 16;

}  // namespace

void Committer::commit(std::span<Batch* const> batches) {
  for (int attempt = 0; attempt < kMaxAttempts && !try_commit(batches); ++attempt) {
  }
}

// Returns false if another writer came first.
bool Committer::try_commit(std::span<Batch* const> batches) {
  const auto lock = windows_.write_lock();
  old_heads_.clear();
  overwritten_.clear();
  try {
    journal_.find_end();
    windows_.catch_up();
    for (Batch* batch : batches) {
      if (batch->epoch != table_.epoch()) recheck_keys(*batch);
    }
    windows_.fit();
    entries_.start(clock_());
    for (Batch* batch : batches) admit(*batch);
    for (Batch* batch : batches) classify_listeners(*batch);
    const journal::Record& record = entries_.record();
    if (record.count() == 0) return true;

    check_invariant(record.count() == overwritten_.size(), "every accepted frame is in the record");
    const auto started = std::chrono::steady_clock::now();
    journal_.append(record);
    windows_.advance(record.count());
    counters_.group_messages.add(batches);
    ++counters_.commits;
    counters_.commit_micros += (std::chrono::steady_clock::now() - started) / Duration(1);
    return true;
  } catch (const Error& error) {  // the journal has logged it
    undo(batches);
    return error.fault() != Fault::conflict;
  } catch (const std::bad_alloc&) {
    undo(batches);
    failure_log_.write("out of memory while committing frames; they get storage_failed");
    return true;
  }
}

// A key may have been revoked, its floor raised or its device moved since the frame was opened.
void Committer::recheck_keys(Batch& batch) const {
  const auto lock = table_.read_lock();
  for (std::size_t i = 0; i < batch.frames.size(); ++i) {
    Frame& frame = batch.frames[i];
    if (!frame.authentic) continue;
    const frame::Header header = batch.header(i);
    const auto [outcome, slot] =
        table_.find(header.device_id, header.key_version, keystore::Usage::framed);
    const bool found = outcome == keystore::Search::found;
    frame.slot = slot;
    if (slot != kNoSlot) {
      frame.group = table_.hot(slot).group;
      frame.has_other_version = table_.hot(slot).has_other_version;
    }
    frame.authentic = found && header.counter >= table_.cold(slot).first_counter;
    if (!frame.authentic) batch.verdicts[i] = found ? Verdict::too_old : verdict_of(outcome);
  }
  batch.hide_devices_outside_scope();
}

void Committer::admit(Batch& batch) {
  const std::span<const Frame> frames = batch.frames;
  const QueuedDatagram* last_admitted = nullptr;
  batch.for_each_frame([&](const QueuedDatagram& datagram, std::size_t i) {
    if (i % kFetchedTogether == 0) {
      for (const Frame& next : frames.subspan(i, std::min(kFetchedTogether, frames.size() - i))) {
        if (!next.authentic) continue;
        windows_.prefetch<prefetch>(next.slot, frame::Header::read(batch.at(next.offset)).counter);
      }
    }
    if (const std::size_t ahead = i + kPrefetchAgainDistance;
        ahead < frames.size() && frames[ahead].authentic) {
      windows_.prefetch<prefetch_again>(frames[ahead].slot, batch.header(ahead).counter);
    }
    if (!frames[i].authentic) return;
    const std::uint8_t* bytes = batch.at(frames[i].offset);
    const frame::Header header = frame::Header::read(bytes);
    const crypto::Block tag = frame::tag_of(bytes, header);
    Window& window = windows_.claim(frames[i].slot, header.device_id, header.key_version);
    batch.verdicts[i] = window.judge(header.counter, tag);
    const bool is_listening = header.kind == frame::Kind::listening;
    // Anyone can replay a frame by UDP, so a duplicate from there never gets a downlink.
    if (is_listening &&
        (batch.verdicts[i] == Verdict::accepted ||
         (batch.verdicts[i] == Verdict::duplicate && datagram.route.token != nullptr))) {
      batch.listeners.push_back({static_cast<std::uint32_t>(i)});
    }
    if (batch.verdicts[i] != Verdict::accepted) return;

    const auto index = static_cast<std::uint8_t>(header.counter % Window::kWidth);
    old_heads_.push_back(window);
    overwritten_.push_back({&window, index, window.fingerprints[index]});
    window.accept(header.counter, tag);
    window.last_seen_us = to_micros(datagram.received_at);
    window.source = datagram.route.source;
    if (is_listening) window.has_listened = true;
    if (std::exchange(last_admitted, &datagram) != &datagram) set_gateway(datagram.route);
    entries_.add({bytes, header.frame_bytes()}, datagram.received_at, frames[i].group);
  });
}

// This runs once all of the commit's frames are admitted, since any may have a higher counter.
void Committer::classify_listeners(Batch& batch) {
  if (batch.listeners.empty()) return;
  const auto lock = table_.read_lock();
  for (Listener& listener : batch.listeners) {
    const Frame& frame = batch.frames[listener.frame];
    const frame::Header header = batch.header(listener.frame);
    listener.is_latest =
        windows_.claim(frame.slot, header.device_id, header.key_version).highest == header.counter;
    if (!frame.has_other_version) continue;
    table_.for_each_live_key(header.device_id, [&](Slot slot) {
      const keystore::HotKey& newer = table_.hot(slot);
      if (newer.version <= header.key_version) return;
      const bool is_used = windows_.last_seen_us(slot, newer.id, newer.version) != 0;
      listener.is_latest = listener.is_latest && !is_used;
      listener.has_pending_key = newer.over_the_air && !is_used;
    });
  }
}

void Committer::set_gateway(const Route& route) {
  Gateway::Buffer buffer;
  entries_.set_gateway(route.token != nullptr ? Gateway::of_token(route.token->name, buffer)
                                              : Gateway::of_source(route.source, buffer));
}

// Restores the windows. A verdict then stands only if the restored window gives it too.
void Committer::undo(std::span<Batch* const> batches) {
  for (std::size_t i = overwritten_.size(); i-- > 0;) {
    const auto& [window, index, fingerprint] = overwritten_[i];
    static_cast<WindowHead&>(*window) = old_heads_[i];
    window->fingerprints[index] = fingerprint;
  }
  for (Batch* batch : batches) {
    batch->listeners.clear();
    for (std::size_t i = 0; i < batch->frames.size(); ++i) {
      const Frame& frame = batch->frames[i];
      if (!frame.authentic) continue;
      const frame::Header header = batch->header(i);
      const Verdict verdict =
          windows_.get(frame.slot, header.device_id, header.key_version)
              .judge(header.counter, frame::tag_of(batch->at(frame.offset), header));
      batch->verdicts[i] = verdict == Verdict::accepted ? Verdict::storage_failed : verdict;
    }
  }
}

}  // namespace slicegate::pipeline
