#include "server/cluster/router.h"

#include "server/pipeline/replier.h"

namespace slicegate::cluster {
namespace {

constexpr std::size_t kBatchWeight = 1 << 20, kSpareBatches = 8;
static_assert(pipeline::max_entry_bytes(pipeline::Batch::kBytes, pipeline::Batch::kMaxDatagrams) <=
                  nats::kMaxDataBytes,
              "any batch of a partition fits one record");
// A batch waits at most this long for those in flight, so that one slow replica delays no other.
constexpr auto kLongestWait = std::chrono::milliseconds(20);

}  // namespace

Router::Router(Peers& peers, MemberId self, std::size_t partitions, ChooseServer choose_server,
               const pipeline::Settings& settings)
    : peers_(peers),
      self_(self),
      partitions_(partitions),
      choose_server_(std::move(choose_server)),
      settings_(settings),
      thread_([this] { run(); }) {}

void Router::submit(std::span<const pipeline::Datagram> datagrams, pipeline::ReplySink& sink,
                    Duration timeout) {
  // A caller with a timeout may use only half of the queue, which leaves the rest to UDP.
  const std::size_t limit = settings_.queue_bytes / (timeout > Duration::zero() ? 2 : 1);
  const Steady::time_point now = Steady::now();
  std::unique_lock lock(mutex_);
  for (; !datagrams.empty(); datagrams = datagrams.subspan(1)) {
    room_.wait_until(lock, now + timeout, [&] { return weight_ < limit || stopping_; });
    if (weight_ >= limit || stopping_) break;
    if (waiting_.empty() || waiting_.back().batch.weight() >= kBatchWeight) {
      if (spare_.empty()) spare_.emplace_back(partitions_);
      waiting_.splice(waiting_.end(), spare_, spare_.begin());
      waiting_.back().started_at = now;
      work_.notify_one();
    }
    waiting_.back().batch.add(datagrams.front(), sink);
    weight_ += ForwardBatch::weight_of(datagrams.front());
  }
  lock.unlock();
  pipeline::reply_overloaded(datagrams, sink, counters_);
}

bool Router::is_busy() {
  const std::lock_guard lock(mutex_);
  return !in_flight_.empty();
}

void Router::run() {
  name_thread("router");
  for (Lock lock(mutex_); !stopping_ || !waiting_.empty() || !in_flight_.empty();) {
    const Steady::time_point now = Steady::now(), never = now + std::chrono::hours(1);
    const Steady::time_point retry_at = retries_.next_retry().value_or(never),
                             send_at = next_send().value_or(never);
    if (retry_at <= now) {
      send_retries(lock);
    } else if (send_at <= now) {
      send_next_batch(lock);
    } else {
      work_.wait_until(lock, std::min(retry_at, send_at));
    }
  }
}

std::optional<Steady::time_point> Router::next_send() const {
  if (waiting_.empty()) return std::nullopt;
  const Steady::time_point started_at = waiting_.front().started_at;
  if (waiting_.size() > 1 || stopping_) return started_at;
  return started_at +
         std::max<Duration>(settings_.batch_delay, in_flight_.empty() ? Duration() : kLongestWait);
}

void Router::send_next_batch(Lock& lock) {
  const auto flight = waiting_.begin();
  in_flight_.splice(in_flight_.end(), waiting_, flight);
  flight->number = ++last_number_;
  flight->pending = 1;  // for this function, since a batch of malformed frames has no partition
  std::vector<Partition> partitions;
  for (std::size_t i = 0; i < partitions_; ++i) {
    if (flight->batch.frames_of(i) == 0) continue;
    ++flight->pending;
    const auto partition = static_cast<Partition>(i);
    if (!retries_.hold_behind_others(partition, flight->number)) partitions.push_back(partition);
  }
  send(flight, partitions, lock);
  release(flight, 1, lock);
}

void Router::send_retries(Lock& lock) {
  for (const auto& [number, partitions] : retries_.take_due(Steady::now())) {
    const auto flight = std::ranges::find(in_flight_, number, &InFlightBatch::number);
    for (const Partition partition : partitions) retried_ += flight->batch.frames_of(partition);
    send(flight, partitions, lock);
  }
}

void Router::send(InFlightBatches::iterator flight, std::span<const Partition> partitions,
                  Lock& lock) {
  std::map<MemberId, Call> calls;
  for (const Partition partition : partitions) {
    const std::size_t failed_attempts = retries_.failed_attempts(partition);
    const MemberId server = choose_server_(partition, failed_attempts);
    calls[server].partitions.push_back(partition);
    calls[server].failed_attempts.push_back(failed_attempts);
    if (server != self_ && server != kNoMember) forwarded_ += flight->batch.frames_of(partition);
  }
  lock.unlock();
  for (const auto& [server, call] : calls) {
    peers_.call(server, flight->batch.request_for(call.partitions),
                [this, flight, sent = call](std::optional<peer::Response> response) {
                  flight->batch.take_response(sent.partitions, std::move(response));
                  finish(flight, sent);
                });
  }
  lock.lock();
}

void Router::finish(InFlightBatches::iterator flight, const Call& call) {
  Lock lock(mutex_);
  const bool has_room = weight_ <= settings_.queue_bytes / 2;
  std::size_t held = 0;
  for (std::size_t i = 0; i < call.partitions.size(); ++i) {
    const Partition partition = call.partitions[i];
    if (!flight->batch.should_retry(partition)) {
      retries_.note_success(partition);
    } else if (retries_.hold_after_failure(partition, flight->number, call.failed_attempts[i],
                                           has_room, Steady::now())) {
      ++held;
    }
  }
  if (held > 0) work_.notify_one();
  release(flight, call.partitions.size() - held, lock);
}

void Router::release(InFlightBatches::iterator flight, std::size_t partitions, Lock& lock) {
  flight->pending -= partitions;
  if (flight->pending > 0) return;
  lock.unlock();
  const std::size_t weight = flight->batch.weight();
  flight->batch.reply(counters_, refusals_);
  lock.lock();
  weight_ -= weight;
  spare_.splice(spare_.begin(), in_flight_, flight);
  if (spare_.size() > kSpareBatches) spare_.pop_back();
  room_.notify_all();
  if (in_flight_.empty()) work_.notify_one();
}

void Router::drain() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
    room_.notify_all();
    work_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

}  // namespace slicegate::cluster
