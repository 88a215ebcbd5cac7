// Remembers refused frames, to answer "why is this device silent?". It keeps each known device's
// last refusal, and a bounded list of recent ones that includes unknown devices. Nothing is stored
// on disk. Safe to use from any thread.
#pragma once

#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "server/pipeline/batch.h"
#include "server/pipeline/last_events.h"

namespace slicegate::pipeline {

struct Refusal {
  Verdict verdict;
  Time at;
  std::optional<frame::Header> header;
  Address source;
  std::uint64_t count;
  std::optional<keystore::GroupNumber> group{};  // unset unless the device was known
};

class Refusals {
 public:
  static constexpr std::size_t kMaxRecent = 1000;

  // Records a batch's refusals. If memory has run out, this and `add_recent` record nothing.
  void note(const Batch& batch, std::size_t refused_frames);
  // Adds a refusal to the list of recent ones only.
  void add_recent(Refusal refusal);

  // Returns the recent refusals, newest first.
  [[nodiscard]] std::vector<Refusal> recent() const;
  // Returns the verdict and the time of the last refusal under the key in that slot.
  [[nodiscard]] std::optional<Refusal> last(Slot slot, frame::DeviceId id) const;

 private:
  using Subject = std::pair<frame::DeviceId, Verdict>;
  static Subject subject_of(const Refusal& refusal);

  LastEvents last_by_slot_;  // the codes are verdicts

  mutable std::mutex mutex_;
  std::list<Refusal> recent_;
  std::map<Subject, std::list<Refusal>::iterator> by_subject_;
};

}  // namespace slicegate::pipeline
