#include "loadgen/checker.h"

#include "slicegate/v1/message.grpc.pb.h"

namespace slicegate::loadgen {

Checker::Checker(const RunContext& run) : run_(run) {
  finish();
  if (!run.options.check_live) return;
  following_ = run.connection.context();
  // If this stream breaks, `finish` goes on from its cursor.
  follower_ = std::thread([this] { read(*following_, true); });
}

void Checker::stop_following() {
  if (!follower_.joinable()) return;
  following_->TryCancel();
  follower_.join();
}

void Checker::finish() {
  stop_following();
  run_.connection.check(read(*run_.connection.context(), false));
}

grpc::Status Checker::read(grpc::ClientContext& context, bool follow) {
  v1::SubscribeRequest request;
  if (cursor_.empty()) {
    request.set_start(v1::START_NOW);
  } else {
    request.set_cursor(cursor_);
  }
  request.set_stop_at_end(!follow);
  const auto stub = run_.connection.stub<v1::MessageService>();
  const auto stream = stub->Subscribe(&context, request);
  for (v1::SubscribeResponse response; stream->Read(&response);) {
    record(response);
    cursor_ = response.cursor();
    dropped_ += response.dropped();
  }
  return stream->Finish();
}

void Checker::record(const v1::SubscribeResponse& response) {
  constexpr int kAhead = 8;
  const auto& [options, connection, fleet, pattern, listeners, tracker] = run_;
  const auto& messages = response.messages();
  const Duration now = tracker.stopwatch.now();
  Receipts& delivered = tracker.delivered;
  const std::lock_guard lock(delivered.mutex);
  for (int i = 0; i < messages.size(); ++i) {
    if (i + 2 * kAhead < messages.size())
      fleet.prefetch_index(messages[i + 2 * kAhead].device_id());
    const v1::Message& message = messages[i];
    const Slot slot = fleet.slot_of(message.device_id());
    if (slot == kNoSlot) continue;
    ++messages_;
    const Serial serial = listeners.serial_of(slot, message.key_version(), message.counter());
    if (serial >= tracker.end() || !pattern.is_payload(serial, as_bytes(message.payload()))) {
      ++delivered.wrong;
    } else if (!delivered.mark(serial)) {
      ++delivered.repeated;
    } else if (options.check_live) {
      delivered.add(tracker.latency(serial, now));
    }
  }
}

}  // namespace slicegate::loadgen
