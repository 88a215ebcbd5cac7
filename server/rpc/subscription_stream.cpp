#include "server/rpc/subscription_stream.h"

#include <algorithm>

#include "server/rpc/messages.h"
#include "server/rpc/subscribe_response.h"
#include "util/text.h"

namespace slicegate::rpc {
namespace {

using namespace std::chrono_literals;
using journal::Sequence;

// A read stops after kMaxEncodedBytes of responses. It reserves kBytesPerRead, which also covers
// the largest record.
constexpr std::size_t kMaxEncodedBytes = 11 << 20, kBytesPerRead = 4 * journal::Record::kMaxBytes;
// A filtered reader hears after this many messages how far it has come, so that it can commit that.
constexpr Sequence kMaxSkipped = 100'000;
// After this long a client that does not read gives up its encoded messages to others.
constexpr auto kStallTimeout = 1s;

std::optional<Duration> heartbeat_interval_of(std::uint64_t micros) {
  if (micros == 0) return std::nullopt;
  constexpr Duration kLeast = 1s, kMost = 24h;
  if (micros >= kLeast.count() && micros <= kMost.count()) return Duration(micros);
  throw Error(Fault::invalid, "a heartbeat interval is from {} to {}, given in microseconds",
              format_duration(kLeast), format_duration(kMost));
}

}  // namespace

SubscriptionStream::SubscriptionStream(Call& call, service::Subscription subscription,
                                       const journal::Cursors& cursors, FeedWatcher& watcher,
                                       std::uint64_t heartbeat_interval_us)
    : call_(call),
      subscription_(std::move(subscription)),
      cursors_(cursors),
      watcher_(watcher),
      filter_memory_(call.account()),
      heartbeat_interval_(heartbeat_interval_of(heartbeat_interval_us)) {
  filter_memory_.grow_to(subscription_.filter_bytes());
  v1::SubscribeResponse first;
  first.set_dropped(subscription_.skip_dropped());
  for (const frame::DeviceId id : subscription_.unknown_devices()) first.add_unknown_device_ids(id);
  for (const std::string& group : subscription_.unknown_groups()) first.add_unknown_groups(group);
  send_position(std::move(first));
}

void SubscriptionStream::advance() {
  send_encoded();
  if (!encoded_.empty() || !call_.has_room()) return wait_for_client();
  if (subscription_.position() >= subscription_.end()) return call_.finish();
  if (!waiter_ && !subscription_.is_behind()) return wait_for_messages();
  if (!waiter_) waiter_.emplace(call_.account(), kBytesPerRead, [this] { call_.wake(); });
  if (!waiter_->is_granted()) return;
  Reservation memory = waiter_->take();
  waiter_.reset();
  const Sequence known_end = watcher_.feed_end();
  read(std::move(memory));
  send_encoded();
  // Subscribers that share their reads wait for the next round together, even if more has come.
  const bool waits_for_round = subscription_.is_shared() && encoded_.empty() &&
                               subscription_.position() >= known_end &&
                               subscription_.position() < subscription_.end();
  if (waits_for_round) return wait_for_messages();
  call_.wake();
}

void SubscriptionStream::read(Reservation memory) {
  SubscribeResponseWriter response(cursors_);
  response.set_dropped(subscription_.skip_dropped());
  const Sequence from = subscription_.position();
  std::size_t encoded_bytes = 0;
  subscription_.read([&](const service::Delivery& delivery) {
    response.add(delivery);
    if (!response.is_full()) return true;
    const ByteView bytes = response.finish(delivery.message.after);
    queue(bytes, delivery.message.after, memory);
    return (encoded_bytes += bytes.size()) < kMaxEncodedBytes;
  });
  const Sequence position = std::min(subscription_.position(), std::max(from, subscription_.end()));
  const Sequence told = encoded_.empty() ? sent_until_ : encoded_.back().end;
  if (!response.is_empty() ||
      (position > told && (position == subscription_.end() || position - told > kMaxSkipped))) {
    queue(response.finish(position), position, memory);
  }
}

void SubscriptionStream::queue(ByteView response, Sequence end, Reservation& memory) {
  Reservation share = reserve_response(response.size(), memory);
  encoded_.push_back({{Bytes(response.begin(), response.end()), std::move(share)}, end});
}

void SubscriptionStream::send_encoded() {
  for (; !encoded_.empty() && call_.has_room(); encoded_.pop_front()) {
    // Nothing that was read after a revocation may leave.
    call_.check_active();
    call_.write(std::move(encoded_.front().response));
    sent_until_ = encoded_.front().end;
    sent_at_ = net::Steady::now();
  }
}

void SubscriptionStream::wait_for_client() {
  if (encoded_.empty()) return;
  const net::Steady::time_point now = net::Steady::now();
  if (now - sent_at_ < kStallTimeout || !call_.account()->is_memory_wanted()) {
    return call_.wake_at(now + kStallTimeout);
  }
  subscription_.seek(sent_until_);
  encoded_.clear();
}

void SubscriptionStream::wait_for_messages() {
  if (heartbeat_interval_) {
    if (net::Steady::now() >= sent_at_ + *heartbeat_interval_) send_position();
    call_.wake_at(sent_at_ + *heartbeat_interval_);
  }
  if (subscription_.is_shared())
    return watcher_.wake_in_next_round(call_, subscription_.position());
  watcher_.wake_when_past(call_, subscription_.position());
}

void SubscriptionStream::send_position(v1::SubscribeResponse response) {
  response.set_cursor(cursors_.text(subscription_.position()));
  respond(call_, response);
  sent_until_ = subscription_.position();
  sent_at_ = net::Steady::now();
}

}  // namespace slicegate::rpc
