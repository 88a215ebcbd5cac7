#include "server/pipeline/window.h"

#include <bit>
#include <cstring>

#include "util/error.h"

namespace slicegate::pipeline {

namespace {

constexpr std::size_t kStoredHeadBytes = 64;
static_assert(std::endian::native == std::endian::little,
              "numbers are stored as they are in memory");

constexpr int kMissedShift = Window::kTagBits, kJumpsShift = kMissedShift + Window::kMissedBits;

constexpr std::uint64_t largest(int bits) { return (std::uint64_t{1} << bits) - 1; }

// Visits the head's fields in their stored order. `packed` and `flags` stand for its bit-fields.
template <class AnyWindow, class Visit>
void for_each_stored_field(AnyWindow& window, std::uint64_t& packed, std::uint8_t& flags,
                           Visit visit) {
  visit(window.seen);
  visit(window.id);
  visit(packed);
  visit(window.last_seen_us);
  visit(window.highest);
  visit(window.source.ip);
  visit(window.source.port);
  visit(window.version);
  visit(flags);
}

}  // namespace

void Window::merge(const Window& window) {
  Window older = window;
  if (is_empty() || older.highest > highest) std::swap(*this, older);
  has_listened = has_listened || older.has_listened;
  const std::uint32_t shift = highest - older.highest;
  if (older.is_empty() || shift >= kWidth) return;
  const Bits added = older.seen << shift & ~seen;
  seen |= added;
  for (std::uint32_t behind = shift; behind < kWidth; ++behind) {
    const std::uint32_t index = (highest - behind) % kWidth;
    if ((added >> behind & 1) != 0) fingerprints[index] = older.fingerprints[index];
  }
}

GapCounter Window::gaps_after(std::uint32_t counters) const {
  GapCounter counter{{missed, jumps}, gap_run};
  for (Bits rest = seen; rest != 0; rest <<= 1) {
    const auto high = static_cast<std::uint64_t>(rest >> 64),
               low = static_cast<std::uint64_t>(rest);
    const std::uint32_t skipped = high != 0 ? std::countl_zero(high) : 64 + std::countl_zero(low);
    if (skipped >= counters) break;
    counter.pass_skipped(skipped);
    counter.pass_accepted();
    counters -= skipped + 1;
    rest <<= skipped;
  }
  counter.pass_skipped(counters);
  return counter;
}

void Window::count_gaps_leaving(std::uint32_t counters) {
  const GapCounter counter = gaps_after(counters);
  missed = std::min(counter.gaps.missed, largest(kMissedBits));
  jumps = std::min(counter.gaps.jumps, largest(kJumpsBits));
  gap_run = counter.run;
}

void encode_window(const Window& window, std::uint8_t* bytes) {
  std::uint64_t packed = std::uint64_t{window.jumps} << kJumpsShift |
                         std::uint64_t{window.missed} << kMissedShift | window.tag;
  auto flags = static_cast<std::uint8_t>(window.has_listened << 7 | window.gap_run);
  for_each_stored_field(window, packed, flags, [&](const auto& field) {
    std::memcpy(bytes, &field, sizeof field);
    bytes += sizeof field;
  });
  std::memcpy(bytes, window.fingerprints.data(), window.fingerprints.size());
}

void decode_windows(const journal::RecordView& record, std::vector<Window>& windows) {
  const bool has_fingerprints = record.entries.size() == record.count * kStoredWindowBytes;
  if (!has_fingerprints && record.entries.size() != record.count * kStoredHeadBytes) {
    throw Error(Fault::damaged, "a checkpoint has {} bytes for {} replay windows",
                record.entries.size(), record.count);
  }
  windows.assign(record.count, Window{});
  const std::uint8_t* bytes = record.entries.data();
  const auto read = [&](auto& field) {
    std::memcpy(&field, bytes, sizeof field);
    bytes += sizeof field;
  };
  for (Window& window : windows) {
    std::uint64_t packed = 0;
    std::uint8_t flags = 0;
    for_each_stored_field(window, packed, flags, read);
    window.tag = packed & largest(Window::kTagBits);
    if (has_fingerprints) {
      window.missed = packed >> kMissedShift & largest(Window::kMissedBits);
      window.jumps = packed >> kJumpsShift;
      window.has_listened = flags >> 7 != 0;
      window.gap_run = flags & largest(7);
      read(window.fingerprints);
    } else {
      // In version 1, `packed` is the highest frame's whole tag, which gives its fingerprint.
      window.fingerprints[window.highest % Window::kWidth] = Window::fingerprint_of(packed);
    }
  }
}

}  // namespace slicegate::pipeline
