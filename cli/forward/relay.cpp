#include "cli/forward/relay.h"

#include <utility>

namespace slicegate::forward {

using namespace std::chrono_literals;

// The outbox holds as much again.
constexpr std::size_t kMaxQueuedBytes = 2 << 20;
// Each commit costs the daemon a sync.
constexpr auto kCommitInterval = 200ms;
constexpr auto kCommitTimeout = 5s, kKeepAliveInterval = 1s;

Relay::Relay(const client::Target& daemon, std::unique_ptr<Source> source,
             std::unique_ptr<Destination> destination, const Links& links,
             DeadLetters* dead_letters, RelayCounters& counters)
    : source_(std::move(source)),
      destination_(std::move(destination)),
      reading_(daemon, links.reading),
      sending_(links.sending),
      outbox_(dead_letters, counters),
      committing_(daemon, links.committing) {
  reading_.call([&](const client::Connection& connection, grpc::ClientContext& context) {
    return source_->read(connection, context, [](const Batch&) { return false; });
  });
}

void Relay::read(const std::stop_token& stop) {
  const auto take_batch = [&](Batch batch) {
    reading_.set_working();
    push(std::move(batch), stop);
    return !stop.stop_requested();
  };
  reading_.retry(stop, [&](const client::Connection& connection, grpc::ClientContext& context) {
    return source_->read(connection, context, take_batch);
  });
  const std::lock_guard lock(queue_mutex_);
  has_ended_ = true;
  queue_changed_.notify_all();
}

void Relay::push(Batch batch, const std::stop_token& stop) {
  std::unique_lock lock(queue_mutex_);
  if (!queue_changed_.wait(lock, stop, [&] { return queued_bytes_ < kMaxQueuedBytes; })) return;
  for (Item& item : batch.items) {
    queued_bytes_ += item.topic.size() + item.json.size();
    queue_.items.push_back(std::move(item));
  }
  queue_.cursor = std::move(batch.cursor);
  queue_changed_.notify_all();
}

std::optional<Batch> Relay::take(const std::stop_token& stop) {
  std::unique_lock lock(queue_mutex_);
  queue_changed_.wait_for(lock, stop, kKeepAliveInterval,
                          [&] { return !queue_.cursor.empty() || has_ended_; });
  if (stop.stop_requested() || (has_ended_ && queue_.cursor.empty())) return std::nullopt;
  queued_bytes_ = 0;
  queue_changed_.notify_all();
  return std::exchange(queue_, {});
}

void Relay::send(const std::stop_token& stop) {
  while (std::optional<Batch> batch = take(stop)) {
    if (batch->items.empty()) sending_.retry(stop, [&] { destination_->keep_alive(); });
    outbox_.fill(std::move(batch->items));
    while (!outbox_.pending().empty()) {
      if (!sending_.retry(stop, [&] { destination_->send(outbox_); })) return;
    }
    // A filtered stream's position moves past its last item.
    if (!batch->cursor.empty()) outbox_.set_cursor(batch->cursor);
  }
}

grpc::Status Relay::commit_once(const client::Connection& connection,
                                grpc::ClientContext& context) {
  const std::string cursor = outbox_.cursor();
  if (cursor == committed_) return grpc::Status::OK;
  context.set_deadline(std::chrono::system_clock::now() + kCommitTimeout);
  grpc::Status status = source_->commit(connection, context, cursor);
  if (status.ok()) committed_ = cursor;
  return status;
}

void Relay::commit_regularly(const std::stop_token& stop) {
  const std::lock_guard lock(commit_mutex_);
  do {
    committing_.retry(stop, std::bind_front(&Relay::commit_once, this));
  } while (sleep_unless_stopped(stop, kCommitInterval));
}

void Relay::commit() {
  const std::lock_guard lock(commit_mutex_);
  if (outbox_.cursor() != committed_) committing_.call(std::bind_front(&Relay::commit_once, this));
}

}  // namespace slicegate::forward
