#include "loadgen/run.h"

#include <fmt/core.h>
#include <unistd.h>

#include <ctime>
#include <map>
#include <numeric>

#include "loadgen/checker.h"
#include "loadgen/daemon_counts.h"
#include "loadgen/downlink_load.h"
#include "loadgen/pacer.h"
#include "slicegate/v1/admin.grpc.pb.h"
#include "util/periodic_task.h"
#include "util/text.h"

namespace slicegate::loadgen {
namespace {

using namespace std::chrono_literals;
using Status = v1::GetStatusResponse;

// Fetches the daemon's status. With `may_wait`, it waits for a daemon that is restarting.
Status status_of(const client::Connection& connection, bool may_wait) {
  const auto context = connection.context();
  context->set_wait_for_ready(may_wait);
  context->set_deadline(std::chrono::system_clock::now() + (may_wait ? 30s : 2s));
  Status status;
  connection.check(connection.stub<v1::AdminService>()->GetStatus(context.get(), {}, &status));
  return status;
}

// A daemon that has restarted counts from zero.
const Status& baseline_for(const Status& now, const Status& before) {
  return now.started_at_us() == before.started_at_us() ? before : Status::default_instance();
}

// Samples the timeline periodically, and prints each sample.
class Progress {
 public:
  Progress(const RunContext& run, DaemonCounts& counts, const std::atomic<std::uint64_t>& sent,
           Result& result)
      : run_(run),
        counts_(counts),
        sent_(sent),
        result_(result),
        last_at_(run.tracker.stopwatch.now()),
        start_(last_at_),
        task_("progress",
              std::chrono::ceil<std::chrono::milliseconds>(
                  std::clamp<Duration>(run.options.duration / 40, 250ms, 60s)),
              [this] { sample(); }) {}

 private:
  void sample() {
    FrameTracker& tracker = run_.tracker;
    std::uint64_t accepted = 0;
    if (run_.options.transport == Transport::udp) {
      counts_.update(status_of(run_.connection, false));
      accepted = counts_.total().verdicts.of(frame::Verdict::accepted);
    }
    const std::scoped_lock lock(tracker.answered.mutex, tracker.delivered.mutex);
    accepted += tracker.verdicts.of(frame::Verdict::accepted);
    const Histogram& latency =
        (tracker.answered.latencies.count() > 0 ? tracker.answered : tracker.delivered)
            .new_latencies;
    const Duration now = tracker.stopwatch.now();
    const auto per_second = [&, seconds = to_seconds(now - last_at_)](std::uint64_t total,
                                                                      std::uint64_t& last) {
      return static_cast<double>(total - std::min(total, std::exchange(last, total))) / seconds;
    };
    show(result_.timeline.emplace_back(Sample{
        to_seconds(now - start_), per_second(sent_, last_sent_),
        per_second(accepted, last_accepted_), latency.quantile(0.5), latency.quantile(0.99)}));
    tracker.answered.new_latencies = tracker.delivered.new_latencies = {};
    last_at_ = now;
  }

  void show(const Sample& point) {
    const bool is_terminal = isatty(STDERR_FILENO) != 0;
    if (run_.options.quiet || (!is_terminal && point.seconds < shown_at_ + 1)) return;
    shown_at_ = point.seconds;
    fmt::print(stderr, "{:6.1f}s  sent {:.0f}/s  accepted {:.0f}/s  p99 {}{}", point.seconds,
               point.sent_per_second, point.accepted_per_second, format_duration(point.p99),
               is_terminal ? "\033[K\r" : "\n");
  }

  const RunContext& run_;
  DaemonCounts& counts_;
  const std::atomic<std::uint64_t>& sent_;
  Result& result_;
  std::uint64_t last_sent_ = 0, last_accepted_ = 0;
  Duration last_at_, start_;
  double shown_at_ = 0;
  PeriodicTask task_;
};

// Fills in the verdicts, and returns the daemon's final status. Over UDP only the daemon knows
// them, so this polls until they add up to the frames sent, or stop changing.
Status reconcile(const RunContext& run, DaemonCounts& counts, Result& result) {
  const bool is_udp = run.options.transport == Transport::udp;
  result.unanswered = run.tracker.unanswered;
  result.call_failure = run.tracker.failure;
  for (int unchanged = 0;; std::this_thread::sleep_for(20ms)) {
    Status now = status_of(run.connection, true);
    counts.update(now);
    const ProcessCounts total = counts.total();
    result.verdicts = is_udp ? total.verdicts : run.tracker.verdicts;
    if (is_udp) result.kernel_drops = run.options.bundle * total.dropped_datagrams;
    const auto missing = static_cast<std::int64_t>(
        result.sent - std::accumulate(result.verdicts.begin(), result.verdicts.end(),
                                      result.kernel_drops + result.unanswered));
    unchanged = std::exchange(result.unaccounted, missing) == missing ? unchanged + 1 : 0;
    if (!is_udp || missing <= 0 || unchanged == 150) return now;
  }
}

void add_blocks(const Status& now, const Status& before, Result& result) {
  const Status& baseline = baseline_for(now, before);
  std::map<std::string, std::uint64_t> blocks;
  for (const v1::EngineCount& count : now.engines()) blocks[count.engine()] += count.blocks();
  for (const v1::EngineCount& count : baseline.engines()) blocks[count.engine()] -= count.blocks();
  std::erase_if(blocks, [](const auto& engine) { return engine.second == 0; });
  result.blocks_by_engine.assign(blocks.begin(), blocks.end());
}

void read_back(const FrameTracker& tracker, Checker& checker, Result& result) {
  const Stopwatch reading;
  checker.finish();
  result.read_back_seconds = to_seconds(reading.now());
  result.delivered = checker.messages();
  result.unchecked = checker.dropped();
  const std::uint64_t missing = tracker.count_lost();
  result.lost = missing - std::min(missing, result.unchecked);
  result.wrong_plaintexts = tracker.delivered.wrong;
  result.delivered_twice = tracker.delivered.repeated;
  result.delivery_latency = tracker.delivered.latencies;
}

}  // namespace

Result run_trial(const Options& options, double rate, const client::Connection& connection,
                 Fleet& fleet, const crypto::Planner& planner,
                 const std::atomic<bool>& interrupted) {
  const TrafficPattern pattern(options, fleet);
  const auto tracker = std::make_unique<FrameTracker>();
  Listeners listeners(options.listening, fleet, pattern);
  const RunContext run{options, connection, fleet, pattern, listeners, *tracker};
  DownlinkLoad downlinks(run, planner);
  std::optional<Sealer> sealer;
  std::optional<ChannelSimulator> channel;
  std::optional<Checker> checker;
  std::unique_ptr<Link> link;
  if (options.transport == Transport::decrypt) {
    link = make_decrypt_link(run, planner);
  } else {
    channel.emplace(options.faults, sealer.emplace(fleet, pattern, listeners, planner),
                    fleet.size(), *tracker);
    link = (options.transport == Transport::udp ? make_udp_link : make_ingest_link)(
        run, *channel, downlinks.receiver());
    checker.emplace(run);
  }

  Result result{.offered_rate = rate};
  const Status before = status_of(connection, true);
  DaemonCounts counts(before);
  result.replicas = before.cluster().replicas();
  result.daemon_version = before.version();
  const std::clock_t cpu_before = std::clock();
  const Stopwatch sending;
  std::atomic<std::uint64_t> sent = 0;
  {
    const Progress progress(run, counts, sent, result);
    downlinks.start();
    const Pacing pacing = pace(run, rate, *link, sent, interrupted, downlinks.is_over());
    result.send_lag = pacing.lag;
    result.generator_bound = pacing.generator_bound;
  }
  link->finish();
  result.seconds = to_seconds(sending.now());
  result.sent = sent;
  add_blocks(reconcile(run, counts, result), before, result);
  result.daemon_cpu_seconds = counts.total().cpu_seconds;
  result.members = counts.replicas();
  result.generator_cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  // The last acknowledgements may still be on their way.
  std::this_thread::sleep_for(100ms);
  link.reset();
  result.answer_latency = tracker->answered.latencies;
  result.acknowledged = tracker->answered.latencies.count();
  (checker ? result.wrong_replies : result.wrong_plaintexts) = tracker->answered.wrong;
  if (!checker) return result;

  result.lost_by_radio = channel->lost();
  downlinks.finish(result);
  read_back(*tracker, *checker, result);
  for (std::size_t slot = 0; slot < fleet.size(); ++slot) {
    fleet[slot].first_counter = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(pattern.counter_of(slot, sealer->rounds()), ~0U));
  }
  listeners.keep_new_keys(fleet);
  return result;
}

}  // namespace slicegate::loadgen
