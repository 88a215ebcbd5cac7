#include "loadgen/pacer.h"

#include <sys/prctl.h>

#include <thread>

namespace slicegate::loadgen {
namespace {

using namespace std::chrono_literals;

class Schedule {
 public:
  Schedule(const RunContext& run, double rate)
      : bundle_(static_cast<double>(run.options.bundle)),
        rate_(rate),
        burst_from_(to_seconds(run.options.burst_at.value_or(run.options.duration))),
        burst_seconds_(to_seconds(run.options.burst_over)),
        burst_frames_(static_cast<double>(run.fleet.size())) {}

  // Returns when the next bundle is due after `bundles`, counting the steady rate and the burst.
  [[nodiscard]] Duration due(std::uint64_t bundles) const {
    const double frames = static_cast<double>(bundles) * bundle_,
                 before_burst = burst_from_ * rate_;
    const double within =
        burst_from_ + (frames - before_burst) / (rate_ + burst_frames_ / burst_seconds_);
    const double seconds = frames <= before_burst
                               ? frames / rate_
                               : std::max(within, (frames - burst_frames_) / rate_);
    return Duration(static_cast<std::int64_t>(seconds * 1e6));
  }

 private:
  double bundle_, rate_, burst_from_, burst_seconds_, burst_frames_;
};

}  // namespace

Pacing pace(const RunContext& run, double rate, Link& link, std::atomic<std::uint64_t>& sent,
            const std::atomic<bool>& interrupted, const std::atomic<bool>& is_over) {
  // By default the kernel may add 50 microseconds to every sleep.
  prctl(PR_SET_TIMERSLACK, 1000);
  const Schedule schedule(run, rate);
  const Stopwatch& stopwatch = run.tracker.stopwatch;
  const Duration start = stopwatch.now(), end = start + run.options.duration;
  Pacing pacing;
  Duration waited{};
  std::uint64_t bundles = 0;
  const auto next_due = [&] { return start + schedule.due(bundles); };
  std::vector<Duration> due_times;
  // The extra 100 ms let bundles leave that became due just before the end.
  for (Duration now = start; next_due() < end && now < end + 100ms && !interrupted && !is_over;
       now = stopwatch.now()) {
    if (next_due() > now) {
      std::this_thread::sleep_for(std::min<Duration>(next_due() - now, 100ms));
      continue;
    }
    for (due_times.clear();
         due_times.size() < link.max_bundles() && next_due() <= std::min(now, end - 1us);
         ++bundles) {
      due_times.push_back(next_due());
    }
    waited += link.send(due_times);
    const Duration left_at = stopwatch.now();
    for (const Duration due : due_times) pacing.lag.add(left_at - due);
    sent += due_times.size() * run.options.bundle;
  }
  // The generator is the bottleneck if it was late without having waited for the daemon.
  const Duration lag = pacing.lag.quantile(0.9);
  pacing.generator_bound = lag > 20ms && waited < lag;
  if (!interrupted && !is_over) std::this_thread::sleep_for(end - stopwatch.now());
  return pacing;
}

}  // namespace slicegate::loadgen
