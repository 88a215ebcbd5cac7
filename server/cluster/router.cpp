#include "server/cluster/router.h"

#include "server/pipeline/replier.h"

namespace slicegate::cluster {
namespace {

constexpr std::size_t kLoadWeight = 1 << 20, kSpareLoads = 8;
// So that one slow replica does not hold back the loads behind.
constexpr auto kLongestWait = std::chrono::milliseconds(20);

}  // namespace

Router::Router(Peers& peers, MemberId self, std::size_t partitions,
               std::function<std::vector<MemberId>()> servers, const pipeline::Settings& settings)
    : peers_(peers),
      self_(self),
      partitions_(partitions),
      servers_(std::move(servers)),
      settings_(settings),
      thread_([this] { run(); }) {}

void Router::submit(std::span<const pipeline::Arrival> arrivals, pipeline::Sender& sender,
                    Duration patience) {
  // A caller that can wait leaves the last room to those that cannot.
  const std::size_t limit = settings_.queue_bytes / (patience > Duration::zero() ? 2 : 1);
  const Steady::time_point now = Steady::now();
  std::unique_lock lock(mutex_);
  for (; !arrivals.empty(); arrivals = arrivals.subspan(1)) {
    room_.wait_until(lock, now + patience, [&] { return weight_ < limit || stopping_; });
    if (weight_ >= limit || stopping_) break;
    if (waiting_.empty() || waiting_.back().load.weight() >= kLoadWeight) {
      if (spare_.empty()) spare_.emplace_back(partitions_);
      waiting_.splice(waiting_.end(), spare_, spare_.begin());
      waiting_.back().started_at = now;
      work_.notify_one();
    }
    waiting_.back().load.add(arrivals.front(), sender);
    weight_ += Load::weight_of(arrivals.front());
  }
  lock.unlock();
  pipeline::turn_away(arrivals, sender, counters_);
}

bool Router::is_busy() {
  const std::lock_guard lock(mutex_);
  return !away_.empty();
}

void Router::run() {
  name_thread("router");
  for (std::unique_lock lock(mutex_); !stopping_ || !waiting_.empty() || !away_.empty();) {
    if (waiting_.empty()) {
      work_.wait(lock);
      continue;
    }
    const auto trip = waiting_.begin();
    const Duration wait =
        std::max<Duration>(settings_.batch_delay, away_.empty() ? Duration() : kLongestWait);
    if (waiting_.size() == 1 && !stopping_ && Steady::now() < trip->started_at + wait) {
      work_.wait_until(lock, trip->started_at + wait);
      continue;
    }
    away_.splice(away_.end(), waiting_, trip);
    lock.unlock();
    send(trip);
    lock.lock();
  }
}

void Router::send(Trips::iterator trip) {
  const std::vector<MemberId> servers = servers_();
  std::map<MemberId, std::vector<Partition>> routes;
  for (std::size_t i = 0; i < partitions_; ++i) {
    const std::size_t frames = trip->load.frames_of(i);
    if (frames == 0) continue;
    routes[servers[i]].push_back(static_cast<Partition>(i));
    if (servers[i] != self_ && servers[i] != kNoMember) forwarded_ += frames;
  }
  trip->pending = routes.size() + 1;
  for (const auto& [server, partitions] : routes) {
    peers_.call(server, Peers::Topic::frames, trip->load.request_for(partitions),
                [this, trip, shares = partitions](const std::optional<Bytes>& answer) {
                  trip->load.take_answer(shares, answer);
                  release(trip);
                });
  }
  release(trip);
}

void Router::release(Trips::iterator trip) {
  if (--trip->pending > 0) return;
  const std::size_t weight = trip->load.weight();
  trip->load.reply(counters_, refusals_);
  const std::lock_guard lock(mutex_);
  weight_ -= weight;
  spare_.splice(spare_.begin(), away_, trip);
  if (spare_.size() > kSpareLoads) spare_.pop_back();
  room_.notify_all();
  if (away_.empty()) work_.notify_one();
}

void Router::drain() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    room_.notify_all(), work_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

}  // namespace slicegate::cluster
