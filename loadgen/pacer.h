// Open-loop pacing: the rate alone decides when a bundle is due, and its latency counts from then,
// even if it is sent late. So a slow daemon cannot hide its delays by slowing the sender.
#pragma once

#include "loadgen/link.h"

namespace slicegate::loadgen {

struct Pacing {
  Histogram lag;  // the time from being due to being sent
  // True if bundles were late because of the generator, and not the daemon.
  bool generator_bound = false;
};

// Sends `rate` frames a second over `link`, and counts them in `sent`. Returns after the configured
// duration even if it is behind schedule, or when `interrupted` or `is_over` is set.
Pacing pace(const RunContext& run, double rate, Link& link, std::atomic<std::uint64_t>& sent,
            const std::atomic<bool>& interrupted, const std::atomic<bool>& is_over);

}  // namespace slicegate::loadgen
