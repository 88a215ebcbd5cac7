// The measurements of a load test.
#pragma once

#include "loadgen/histogram.h"
#include "loadgen/options.h"
#include "proto/frame/verdict.h"

namespace slicegate::loadgen {

// One point of a trial's timeline.
struct Sample {
  double seconds;
  double sent_per_second, accepted_per_second;
  Duration p50, p99;  // zero if nothing came back
};

// What one daemon or replica has counted.
struct ProcessCounts {
  std::string id, host;
  frame::VerdictCounts verdicts{};  // of the frames that came to it
  std::uint64_t dropped_datagrams = 0;
  double cpu_seconds = 0;
};

struct DownlinkCounts {
  // Each data downlink passes through these stages. The daemon reports the last.
  std::uint64_t queued, received, confirmed, delivered;
  std::uint64_t keys;  // new keys that devices took
  // Downlinks that the device did not act on, through no fault of the daemon.
  std::uint64_t lost_by_radio, late, repeated;
  // Failed checks. `misreported` counts those whose state contradicts what the device did.
  std::uint64_t not_authentic, unexpected, out_of_order, misreported;

  [[nodiscard]] bool are_correct() const {
    return not_authentic + unexpected + out_of_order + misreported == 0;
  }
};

struct RotationCounts {
  std::uint64_t devices, on_new_version;
  double seconds;  // until the last device was first acknowledged under its new key
};

// The measurements of one trial, which runs at one rate.
struct Result {
  double offered_rate;
  double seconds;
  // This is 0 for a single daemon. In a cluster, the daemon's CPU time below is that of all
  // replicas, and the blocks are those of the one that the generator talks to.
  std::uint64_t replicas;
  std::vector<ProcessCounts> members;
  std::string daemon_version;

  // Every frame is counted once: sent = sum of verdicts + kernel_drops + unanswered + unaccounted.
  std::uint64_t sent;
  frame::VerdictCounts verdicts;
  std::uint64_t kernel_drops, unanswered;
  std::int64_t unaccounted;  // lost in transit; negative if other clients were sending too
  std::string call_failure;

  std::uint64_t acknowledged, delivered;
  std::uint64_t wrong_plaintexts, wrong_replies, delivered_twice, lost;
  std::uint64_t unchecked;  // messages that retention deleted before they were read back

  std::uint64_t lost_by_radio;  // lost uplinks, which do not count as sent
  std::uint64_t listening;      // how many devices listen
  DownlinkCounts downlinks;
  RotationCounts rotation;

  Histogram answer_latency, delivery_latency, send_lag;
  bool generator_bound;
  double daemon_cpu_seconds, generator_cpu_seconds, read_back_seconds;
  std::vector<std::pair<std::string, std::uint64_t>> blocks_by_engine;
  std::vector<Sample> timeline;

  [[nodiscard]] double accepted() const {
    return static_cast<double>(verdicts.of(frame::Verdict::accepted));
  }
  [[nodiscard]] bool messages_are_correct() const {
    return wrong_plaintexts + wrong_replies + delivered_twice + lost == 0;
  }
  // Returns the first check that has failed, or an empty string.
  [[nodiscard]] std::string_view failed_check() const {
    if (!messages_are_correct()) return "the daemon lost or changed messages";
    if (!downlinks.are_correct()) return "the daemon sent or reported wrong downlinks";
    if (downlinks.delivered != downlinks.queued)
      return "the load ended before every downlink was delivered";
    if (rotation.on_new_version != rotation.devices)
      return "the daemon does not report every rotated device on its new key version";
    return "";
  }
  [[nodiscard]] bool is_correct() const { return failed_check().empty(); }
  // Returns the latency of answers, or that of deliveries if there were no answers.
  [[nodiscard]] const Histogram& latency() const {
    return answer_latency.count() > 0 ? answer_latency : delivery_latency;
  }

  // Returns the fraction of frames that a device would have to send again.
  [[nodiscard]] double loss() const {
    const std::uint64_t missed = verdicts.of(frame::Verdict::overloaded) +
                                 verdicts.of(frame::Verdict::storage_failed) + kernel_drops +
                                 unanswered +
                                 static_cast<std::uint64_t>(std::max<std::int64_t>(unaccounted, 0));
    return static_cast<double>(missed) / static_cast<double>(std::max<std::uint64_t>(sent, 1));
  }
  [[nodiscard]] bool meets(const Limits& limits) const {
    return latency().count() > 0 && latency().quantile(0.99) <= limits.p99 &&
           loss() <= limits.loss && !generator_bound;
  }
};

struct Outcome {
  std::size_t devices;
  std::vector<Result> trials;  // several only with --find-rate
  std::size_t shown;           // the fastest trial that met the limits, or else the last
  std::string command_line;
};

}  // namespace slicegate::loadgen
