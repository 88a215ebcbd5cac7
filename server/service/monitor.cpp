#include "server/service/monitor.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "server/service/consumer_namespace.h"
#include "util/log.h"
#include "util/text.h"

namespace slicegate::service {
namespace {

constexpr std::size_t kRateSeconds = 10;
// This many refused frames within those seconds are logged, at most once a minute.
constexpr std::uint64_t kRefusalBurst = 100;

std::uint64_t resident_bytes() {
  std::uint64_t all_pages = 0, resident_pages = 0;
  std::ifstream("/proc/self/statm") >> all_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

std::string host_name() {
  utsname system{};
  uname(&system);
  return printable(system.nodename);
}

CipherWork work_of(crypto::Cipher cipher, const pipeline::Counters& counters) {
  CipherWork work{};
  for (const crypto::Engine engine : crypto::kAllEngines) {
    if (!crypto::has_engine(cipher, engine)) continue;
    const std::uint64_t blocks =
        counters.blocks[static_cast<std::size_t>(cipher)][static_cast<std::size_t>(engine)];
    std::optional<std::uint64_t>& total = work.blocks[name_index(engine)];
    total = total.value_or(0) + blocks;
    // The wide engine runs the key schedule itself, in bitsliced form.
    (engine == crypto::Engine::wide ? work.from_sliced_schedule : work.from_stored_keys) += blocks;
  }
  return work;
}

}  // namespace

// A replica may hear of a consumer's position before it hears of the messages.
std::vector<ConsumerStats> consumer_stats(const journal::Feed& feed) {
  const journal::Consumers consumers = feed.consumers();
  const journal::Sequence end = feed.extent().end;
  std::vector<ConsumerStats> stats;
  for (const auto& [name, position] : consumers) {
    stats.push_back({name, position});
    if (!name.ends_with(kWatchSuffix)) stats.back().lag = end - std::min(position, end);
  }
  return stats;
}

Monitor::Monitor(Facts facts, const Backend& backend, const UdpHealth& udp, const ApiCounters& api)
    : facts_(std::move(facts)),
      keystore_(backend.keystore),
      downlinks_(backend.downlinks),
      health_(backend.health),
      replicas_(backend.replicas),
      feed_(backend.feed),
      udp_(udp),
      api_(api),
      samples_{sample()},
      groups_(backend),
      sampling_("rates", std::chrono::seconds(1), [this] { take_sample(); }) {
  if (replicas_ != nullptr) replicas_->answer_with([this] { return replica_stats(); });
}

std::optional<std::string> Monitor::unready_reason() const {
  if (stopping_) return "it is stopping";
  if (!udp_.is_working()) return "it cannot receive UDP";
  return health_.unready_reason();
}

void Monitor::take_sample() {
  std::unique_lock lock(mutex_);
  const Sample then = samples_.front(), now = samples_.emplace_back(sample());
  if (samples_.size() > kRateSeconds) samples_.pop_front();
  lock.unlock();
  if (now.at >= quiet_until_) log_refusals(then, now);
}

void Monitor::log_refusals(const Sample& then, const Sample& now) {
  std::uint64_t refused = 0;
  std::string verdicts;
  for (std::size_t i = 0; i < now.frames.size(); ++i) {
    const std::uint64_t count = now.frames[i] - then.frames[i];
    if (count == 0 || frame::is_acknowledged(static_cast<frame::Verdict>(i))) continue;
    verdicts += fmt::format("{}{} {}", refused > 0 ? ", " : "", count, frame::kVerdictNames[i]);
    refused += count;
  }
  if (refused < kRefusalBurst) return;
  log(Level::warning, "refused {} frames in {:.0f}s ({}); `slicegate refusals` names their senders",
      refused, to_seconds(now.at - then.at), verdicts);
  quiet_until_ = now.at + std::chrono::minutes(1);
}

Monitor::Sample Monitor::sample() const {
  return {std::chrono::steady_clock::now(), health_.stats().frames};
}

Stats Monitor::refreshed_stats() const {
  try {
    if (is_current()) feed_.refresh();
  } catch (const Error& error) {  // the status is needed most when things fail
    log(Level::debug, "{}", error.what());
  }
  Stats snapshot = own_stats();
  if (replicas_ != nullptr) snapshot.replicas = replicas_->ask_all();
  return snapshot;
}

pipeline::ReplicaStats Monitor::replica_stats() const {
  const Stats own = own_stats();
  pipeline::ReplicaStats replica{};
  replica.host = host_name();
  replica.unready_reason = own.unready_reason;
  replica.frames = own.pipeline.frames;
  replica.frames_per_second = own.frames_per_second;
  replica.udp_kernel_drops = own.udp.kernel_drops;
  replica.resident_bytes = own.resident_bytes;
  replica.cpu_seconds = own.cpu_seconds;
  replica.group_messages = own.pipeline.counters->group_messages.counts();
  return replica;
}

std::vector<GroupStats> Monitor::count_groups(const keystore::Scope& scope) {
  if (replicas_ == nullptr)
    return groups_.count(scope, health_.stats().counters->group_messages.counts());
  pipeline::GroupMessages::Counts messages;
  for (const pipeline::ReplicaStats& replica : replicas_->ask_all()) {
    for (const auto& [group, count] : replica.group_messages) messages[group] += count;
  }
  return groups_.count(scope, messages);
}

Stats Monitor::stats() const {
  Stats snapshot = own_stats();
  snapshot.groups = groups_.for_metrics(facts_.max_metrics_groups,
                                        snapshot.pipeline.counters->group_messages.counts());
  snapshot.downlinks = {keystore_.downlinks.index().open(), keystore_.downlinks.changes(),
                        downlinks_.sent()};
  for (const auto& token : keystore_.tokens.list()) {
    if (token->expires_at) snapshot.token_expiries.push_back({token->name, *token->expires_at});
  }
  return snapshot;
}

Stats Monitor::own_stats() const {
  std::error_code ignored;
  Stats snapshot{.facts = facts_,
                 .started_at = started_at_,
                 .unready_reason = unready_reason(),
                 .udp = udp_.stats(),
                 .api = &api_,
                 .pipeline = health_.stats(),
                 .journal = feed_.extent(),
                 .consumers = consumer_stats(feed_),
                 .disk = std::filesystem::space(facts_.data_folder, ignored),
                 .cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC,
                 .resident_bytes = resident_bytes()};
  std::ranges::transform(crypto::kAllCiphers, snapshot.work.begin(), [&](crypto::Cipher cipher) {
    return work_of(cipher, *snapshot.pipeline.counters);
  });

  const std::lock_guard lock(mutex_);
  const Sample &then = samples_.front(), now = sample();
  for (std::size_t i = 0; i < now.frames.size(); ++i) {
    snapshot.frames_per_second[i] =
        static_cast<double>(now.frames[i] - then.frames[i]) / to_seconds(now.at - then.at);
  }
  return snapshot;
}

}  // namespace slicegate::service
