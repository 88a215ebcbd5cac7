#include <fmt/format.h>

#include <numeric>

#include "loadgen/report.h"
#include "util/cpu_count.h"
#include "util/text.h"

namespace slicegate::loadgen {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

std::string describe_load(const Options& options, std::size_t devices) {
  constexpr std::array kWays{"UDP, {} a datagram", "gRPC Ingest, {} a call",
                             "gRPC Decrypt, {} a call"};
  return fmt::format(
      "{}, payloads of {} bytes, by {}", count_of(devices, "device"),
      fmt::join(options.payloads, ", "),
      fmt::format(fmt::runtime(kWays.at(static_cast<std::size_t>(options.transport))),
                  options.bundle));
}

std::string describe_latency(const Histogram& latency) {
  return fmt::format("p50 {}, p99 {}, p99.9 {}, max {}", format_duration(latency.quantile(0.5)),
                     format_duration(latency.quantile(0.99)),
                     format_duration(latency.quantile(0.999)),
                     format_duration(latency.quantile(1)));
}

void add_frame_counts(const Result& result, Rows& rows) {
  rows.emplace_back(
      "sent",
      fmt::format("{} in {:.1f}s: {:.0f} a second, of {:.0f} offered", result.sent, result.seconds,
                  static_cast<double>(result.sent) / result.seconds, result.offered_rate));
  const auto add = [&](std::string_view label, auto count, std::string_view remark = "") {
    if (count != 0)
      rows.emplace_back(fmt::format("  {}", label), fmt::format("{}{}", count, remark));
  };
  for (std::size_t i = result.verdicts.size(); i-- > 0;)
    add(frame::kVerdictNames[i], result.verdicts[i]);
  add("kernel drops", result.kernel_drops);
  add("in failed calls", result.unanswered, ": " + printable(result.call_failure));
  add("unaccounted", result.unaccounted,
      result.unaccounted < 0 ? ": others were sending too"
                             : ": they never reached the daemon, or it restarted");
  rows.emplace_back("books", result.unaccounted == 0 ? "balance" : "do not balance");
}

std::string describe_cpu(const Result& result) {
  const std::string where = result.replicas > 0 ? fmt::format(" at {}, not counting NATS",
                                                              count_of(result.replicas, "replica"))
                                                : "";
  return fmt::format("{:.2f}s{}: {:.0f} accepted per CPU-second", result.daemon_cpu_seconds, where,
                     result.accepted() / result.daemon_cpu_seconds);
}

std::string describe_replica(const ProcessCounts& replica) {
  const std::uint64_t frames = std::reduce(replica.verdicts.begin(), replica.verdicts.end());
  return fmt::format("on {}: {} came to it, of which {} were accepted; {:.2f}s of CPU",
                     printable(replica.host), count_of(frames, "frame"),
                     replica.verdicts.of(frame::Verdict::accepted), replica.cpu_seconds);
}

std::string describe_checks(const Options& options, const Result& result) {
  if (!result.messages_are_correct()) {
    return fmt::format("FAILED: {} wrong, {} acknowledged and lost, {} delivered twice, {} wrong",
                       count_of(result.wrong_plaintexts, "plaintext"), result.lost,
                       result.delivered_twice, count_of(result.wrong_replies, "acknowledgement"));
  }
  if (options.transport == Transport::decrypt)
    return count_of(result.acknowledged, "plaintext") + " right";
  return fmt::format(
      "{} right; none of {} acknowledged is {}", count_of(result.delivered, "plaintext"),
      result.acknowledged,
      result.unchecked == 0
          ? "lost"
          : fmt::format("known to be lost, but retention dropped {} unread", result.unchecked));
}

void add_downlink_counts(const Result& result, Rows& rows) {
  const DownlinkCounts& counts = result.downlinks;
  rows.emplace_back("listening", count_of(result.listening, "device"));
  rows.emplace_back("downlinks",
                    fmt::format("{} queued, {} received, {} confirmed, {} delivered", counts.queued,
                                counts.received, counts.confirmed, counts.delivered));
  rows.emplace_back("  not acted on",
                    fmt::format("{} lost by the radio, {} too late, {} repeated",
                                counts.lost_by_radio, counts.late, counts.repeated));
  if (!counts.are_correct()) {
    rows.emplace_back(
        "  FAILED", fmt::format("{} not authentic, {} unexpected, {} out of order, {} misreported",
                                counts.not_authentic, counts.unexpected, counts.out_of_order,
                                counts.misreported));
  }
  if (result.rotation.devices == 0) return;
  rows.emplace_back("rotation",
                    fmt::format("{} taken; {} of {} on the new version after {:.1f}s",
                                count_of(counts.keys, "key"), result.rotation.on_new_version,
                                result.rotation.devices, result.rotation.seconds));
}

}  // namespace

std::string describe_trial(const Result& trial, const Limits& limits) {
  return fmt::format("{:.0f} a second: p99 {}, loss {:.3f}%: {}", trial.offered_rate,
                     format_duration(trial.latency().quantile(0.99)), 100 * trial.loss(),
                     trial.meets(limits)     ? "kept"
                     : trial.generator_bound ? "too fast for the generator"
                                             : "missed");
}

std::string failure_of(const Options& options, const Outcome& outcome) {
  const Result& result = outcome.trials.at(outcome.shown);
  const Duration p99 = result.latency().quantile(0.99);
  if (!result.is_correct()) return std::string(result.failed_check());
  if (result.loss() > options.limits.loss) {
    return fmt::format("{:.3g}% of the frames were not taken, and --max-loss is {:g}%",
                       100 * result.loss(), 100 * options.limits.loss);
  }
  if (result.generator_bound) return "the generator could not offer this rate";
  if (p99 > options.limits.p99) {
    return fmt::format("the p99 latency is {}, and --max-p99 is {}", format_duration(p99),
                       format_duration(options.limits.p99));
  }
  return options.find_rate && !result.meets(options.limits) ? "no rate kept the limits" : "";
}

Rows summarise(const Options& options, const Outcome& outcome) {
  const Result& result = outcome.trials.at(outcome.shown);
  const std::string failure = failure_of(options, outcome);
  Rows rows{{"result", failure.empty() ? "PASS" : "FAIL: " + failure},
            {"version", fmt::format("daemon {}, generator {}", printable(result.daemon_version),
                                    SLICEGATE_VERSION)},
            {"generator's CPU",
             fmt::format("{}, {}", printable(cpu_model()), count_of(available_cpus(), "core"))},
            {"command", printable(outcome.command_line)},
            {"load", describe_load(options, outcome.devices)}};
  if (options.find_rate) {
    for (const Result& trial : outcome.trials)
      rows.emplace_back("trial", describe_trial(trial, options.limits));
    rows.emplace_back("highest rate", result.meets(options.limits)
                                          ? fmt::format("{:.0f} a second", result.offered_rate)
                                          : "none kept the limits");
  }
  add_frame_counts(result, rows);
  if (options.faults.lost > 0)
    rows.emplace_back("lost by the radio", count_of(result.lost_by_radio, "more uplink"));
  if (result.listening > 0) add_downlink_counts(result, rows);
  if (result.answer_latency.count() > 0)
    rows.emplace_back("to the answer", describe_latency(result.answer_latency));
  if (result.delivery_latency.count() > 0)
    rows.emplace_back("to a subscriber", describe_latency(result.delivery_latency));
  rows.emplace_back("daemon's CPU", describe_cpu(result));
  for (const auto& [engine, blocks] : result.blocks_by_engine)
    rows.emplace_back("  " + printable(engine), count_of(blocks, "block"));
  for (const ProcessCounts& replica : result.members)
    rows.emplace_back("replica", printable(replica.id) + " " + describe_replica(replica));
  rows.emplace_back("checks", describe_checks(options, result));
  if (result.generator_bound) {
    rows.emplace_back(
        "note",
        fmt::format(
            "the generator was the bottleneck: frames left up to {} late, and the latencies "
            "include that; lower --rate, raise --bundle or run several with other seeds",
            format_duration(result.send_lag.quantile(1))));
  }
  return rows;
}

}  // namespace slicegate::loadgen
