#include "server/pipeline/refusals.h"

namespace slicegate::pipeline {
namespace {

// A flood must not cost a lock and an allocation for each frame.
constexpr std::size_t kSampledPerBatch = 32;

}  // namespace

void Refusals::note(const Batch& batch, std::size_t refused_frames) {
  std::size_t slots = 0;
  for (const Frame& frame : batch.frames) {
    if (frame.slot != kNoSlot) slots = std::max<std::size_t>(slots, frame.slot + 1);
  }
  const auto lock = last_by_slot_.lock_for(slots);
  if (!lock) return;
  const std::size_t stride = crypto::divide_up(refused_frames, kSampledPerBatch);
  std::size_t refused = 0;
  batch.for_each_frame([&](const QueuedDatagram& datagram, std::size_t i) {
    const Verdict verdict = batch.verdicts[i];
    if (frame::is_acknowledged(verdict)) return;
    std::optional<frame::Header> header;
    if (verdict != Verdict::malformed) header = batch.header(i);
    if (refused++ % stride == 0) {
      Refusal refusal{verdict, datagram.received_at, header, datagram.route.source, 1};
      if (batch.frames[i].slot != kNoSlot) refusal.group = batch.frames[i].group;
      add_recent(refusal);
    }
    if (batch.frames[i].slot == kNoSlot) return;
    last_by_slot_.note(batch.frames[i].slot, header->device_id,
                       {static_cast<std::uint8_t>(verdict), datagram.received_at});
  });
}

Refusals::Subject Refusals::subject_of(const Refusal& refusal) {
  return {refusal.header ? refusal.header->device_id : 0, refusal.verdict};
}

void Refusals::add_recent(Refusal refusal) {
  const std::lock_guard lock(mutex_);
  if (const auto known = by_subject_.find(subject_of(refusal)); known != by_subject_.end()) {
    if (refusal.group == known->second->group) refusal.count += known->second->count;
    *known->second = refusal;
    recent_.splice(recent_.begin(), recent_, known->second);
    return;
  }
  try {
    // The list changes only after both allocations have succeeded.
    std::list<Refusal> added{refusal};
    by_subject_.emplace(subject_of(refusal), added.begin());
    recent_.splice(recent_.begin(), added);
  } catch (const std::bad_alloc&) {
    return;
  }
  if (recent_.size() > kMaxRecent) {
    by_subject_.erase(subject_of(recent_.back()));
    recent_.pop_back();
  }
}

std::vector<Refusal> Refusals::recent() const {
  const std::lock_guard lock(mutex_);
  return {recent_.begin(), recent_.end()};
}

std::optional<Refusal> Refusals::last(Slot slot, frame::DeviceId id) const {
  const std::optional<LastEvents::Event> event = last_by_slot_.last(slot, id);
  if (!event) return std::nullopt;
  return Refusal{static_cast<Verdict>(event->code), event->at};
}

}  // namespace slicegate::pipeline
