// The replay window of one key version of one device: which counters have been accepted, and enough
// of each frame to tell a retransmission from a new frame that reuses its counter.
#pragma once

#include <array>

#include "proto/frame/frame.h"
#include "proto/frame/verdict.h"
#include "server/journal/record.h"
#include "server/pipeline/gaps.h"
#include "util/address.h"
#include "util/invariant.h"

namespace slicegate::pipeline {

// The first cache line of a window, which every frame of the device reads and writes.
struct alignas(64) WindowHead {
  static constexpr std::uint32_t kWidth = 128;
  static constexpr int kTagBits = 24, kMissedBits = 24, kJumpsBits = 16;
  __extension__ using Bits = unsigned __int128;

  Bits seen;  // bit i is set if the counter `highest - i` has been accepted
  frame::DeviceId id;
  std::uint64_t tag : kTagBits;  // the low bits of the tag of the frame at `highest`
  // The gaps among the counters that have left the window, where no late frame can fill them.
  std::uint64_t missed : kMissedBits;
  std::uint64_t jumps : kJumpsBits;
  std::int64_t last_seen_us;
  std::uint32_t highest;
  Address source;  // port 0 if it is not known
  std::uint8_t version;
  bool has_listened : 1;
  std::uint8_t gap_run : 7;  // GapCounter::run, at the window's lower end

  [[nodiscard]] bool is_empty() const { return seen == 0; }
  [[nodiscard]] bool belongs_to(frame::DeviceId device, std::uint8_t key_version) const {
    return id == device && version == key_version && !is_empty();
  }
};
static_assert(sizeof(WindowHead) == 64);

struct Window : WindowHead {
  // Marks a counter that was accepted before fingerprints were stored. Every frame matches it.
  static constexpr std::uint8_t kNoFingerprint = 0;

  // One byte for each accepted counter, at `counter % kWidth`, so that a frame touches one byte.
  std::array<std::uint8_t, kWidth> fingerprints{};

  // Two different frames have the same fingerprint once in 255 times.
  static std::uint8_t fingerprint_of(crypto::Block frame_tag) {
    return static_cast<std::uint8_t>(frame_tag % 255 + 1);
  }

  // Returns the verdict for an authentic frame, and changes nothing.
  [[nodiscard]] frame::Verdict judge(std::uint32_t counter, crypto::Block frame_tag) const {
    if (counter > highest || is_empty()) return frame::Verdict::accepted;
    const std::uint32_t behind = highest - counter;
    if (behind >= kWidth) return frame::Verdict::too_old;
    if ((seen >> behind & 1) == 0) return frame::Verdict::accepted;
    const std::uint8_t stored = fingerprints[counter % kWidth];
    const bool is_same = (stored == kNoFingerprint || stored == fingerprint_of(frame_tag)) &&
                         (behind > 0 || frame_tag % (1 << kTagBits) == tag);
    return is_same ? frame::Verdict::duplicate : frame::Verdict::counter_reused;
  }

  // Records a frame that judge() has accepted.
  void accept(std::uint32_t counter, crypto::Block frame_tag) {
    if (counter > highest || is_empty()) {
      const std::uint32_t ahead = counter - highest;
      // Usually one counter leaves the window, and neither starts nor ends a gap.
      if (!is_empty() && (ahead != 1 || seen >> (kWidth - 1) != gap_run)) count_gaps_leaving(ahead);
      seen = (ahead < kWidth ? seen << ahead : 0) | 1;
      highest = counter;
      tag = frame_tag % (1 << kTagBits);
    } else {
      const std::uint32_t behind = highest - counter;
      check_invariant(behind < kWidth && (seen >> behind & 1) == 0, "no counter is accepted twice");
      seen |= Bits{1} << behind;
    }
    fingerprints[counter % kWidth] = fingerprint_of(frame_tag);
  }

  // Adds what another window of the same key has accepted.
  void merge(const Window& window);

  // Returns the gaps from the first accepted counter to the highest. The counts stop growing at
  // what their fields can hold.
  [[nodiscard]] Gaps gaps() const { return gaps_after(kWidth).gaps; }

 private:
  // Returns the count of gaps as it will be once that many more counters have left the window.
  [[nodiscard]] GapCounter gaps_after(std::uint32_t counters) const;
  void count_gaps_leaving(std::uint32_t counters);
};

// A checkpoint stores a window in this many bytes. docs/storage.md has the layout.
inline constexpr std::size_t kStoredWindowBytes = 192;
void encode_window(const Window& window, std::uint8_t* bytes);

// Decodes a checkpoint's record. In format version 1 its entries have no fingerprints. Throws Error
// if their size is that of neither version.
void decode_windows(const journal::RecordView& record, std::vector<Window>& windows);

}  // namespace slicegate::pipeline
