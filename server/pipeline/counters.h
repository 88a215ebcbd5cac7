// The pipeline's totals since the daemon started. Each stage adds to them once per batch.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "crypto/modes/executor.h"
#include "server/pipeline/batch.h"

namespace slicegate::pipeline {

// The messages that have been stored, by group. Safe to use from any thread.
class GroupMessages {
 public:
  using Counts = std::map<keystore::GroupNumber, std::uint64_t>;

  // Counts the accepted frames. If memory has run out, it leaves some uncounted.
  void add(std::span<Batch* const> batches) noexcept;
  [[nodiscard]] Counts counts() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::uint64_t> by_group_;
};

struct Counters {
  using Count = std::atomic<std::uint64_t>;

  std::array<Count, frame::kVerdictNames.size()> frames{};
  std::array<std::array<Count, crypto::kAllEngines.size()>, crypto::kAllCipherCount> blocks{};
  Count batches = 0;
  Count derivations = 0;  // for frames outside their device's cached segment
  Count raw_items_ok = 0, raw_items_refused = 0;
  Count commits = 0, commit_micros = 0;
  Count checkpoints = 0;
  GroupMessages group_messages;

  [[nodiscard]] frame::VerdictCounts verdicts() const {
    frame::VerdictCounts counts;
    std::ranges::copy(frames, counts.begin());
    return counts;
  }

  void add(const frame::VerdictCounts& counts) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (counts[i] != 0) frames[i] += counts[i];
    }
  }

  void add(const crypto::BlockCounts& counts) {
    for (std::size_t cipher = 0; cipher < counts.size(); ++cipher) {
      for (std::size_t engine = 0; engine < counts[cipher].size(); ++engine) {
        if (counts[cipher][engine] != 0) blocks[cipher][engine] += counts[cipher][engine];
      }
    }
  }
};

}  // namespace slicegate::pipeline
