#include <random>
#include <set>

#include "server/pipeline/window.h"
#include "tests/support/errors.h"

namespace slicegate::test {
namespace {

pipeline::Gaps gaps_between(const std::set<std::uint32_t>& counters) {
  pipeline::Gaps gaps;
  for (std::uint32_t next = *counters.begin(); const std::uint32_t counter : counters) {
    const std::uint32_t gap = counter - std::exchange(next, counter + 1);
    if (gap >= pipeline::Gaps::kShortestJump) {
      ++gaps.jumps;
    } else {
      gaps.missed += gap;
    }
  }
  return gaps;
}

TEST(Gaps, AreThoseOfTheAcceptedCountersInAnyOrder) {
  std::mt19937 random(1);
  for (int device = 0; device < 200; ++device) {
    std::vector<pipeline::Window> windows(1);
    std::set<std::uint32_t> accepted;
    const std::uint32_t longest_step = 1 << random() % 9;
    for (std::uint32_t next = 1000; accepted.size() < 400;) {
      next += random() % 4 == 0 ? random() % longest_step : 1;
      const std::uint32_t counter = random() % 8 == 0 ? next - random() % 140 : next;
      pipeline::Window& window = windows.front();
      if (window.judge(counter, counter) != frame::Verdict::accepted) continue;
      window.accept(counter, counter);
      accepted.insert(counter);
      std::array<std::uint8_t, pipeline::kStoredWindowBytes> stored;
      encode_window(window, stored.data());
      pipeline::decode_windows({.count = 1, .entries = stored}, windows);
      ASSERT_EQ(windows.front().gaps().missed, gaps_between(accepted).missed) << device;
      ASSERT_EQ(windows.front().gaps().jumps, gaps_between(accepted).jumps) << device;
    }
  }
}

}  // namespace
}  // namespace slicegate::test
