// Counts the counters that a device has skipped.
#pragma once

#include <algorithm>
#include <cstdint>

namespace slicegate::pipeline {

// A gap is a run of counters that lies between two accepted ones, and was never filled.
struct Gaps {
  // A gap of at least this length is a jump, as firmware makes after a reset. Any other is loss.
  static constexpr std::uint32_t kShortestJump = 64;

  std::uint64_t missed = 0;  // the counters in the short gaps
  std::uint64_t jumps = 0;
};

// Takes a device's counters in order, and finds their gaps.
struct GapCounter {
  Gaps gaps;
  // 0 until the first accepted counter. Then it is 1 more than the length of the gap so far, which
  // is counted only up to that of a jump.
  std::uint8_t run = 0;

  void pass_accepted() {
    if (run > Gaps::kShortestJump) {
      ++gaps.jumps;
    } else if (run > 0) {
      gaps.missed += run - 1;
    }
    run = 1;
  }

  void pass_skipped(std::uint32_t counters) {
    if (run == 0) return;
    run = static_cast<std::uint8_t>(
        std::min<std::uint64_t>(std::uint64_t{run} + counters, Gaps::kShortestJump + 1));
  }
};

}  // namespace slicegate::pipeline
