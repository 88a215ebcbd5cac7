// The base of the gRPC links. It bounds the number of calls in flight, and reads their replies on a
// thread of its own.
#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/support/async_unary_call.h>

#include <condition_variable>
#include <thread>

#include "loadgen/link.h"

namespace slicegate::loadgen {

// `Call` must have the members `request` and `response`.
template <class Call>
class CallLink : public Link {
 public:
  explicit CallLink(const RunContext& run) : run_(run), calls_(kMaxInFlight) {
    for (PendingCall& pending : calls_) free_.push_back(&pending);
    reader_ = std::thread([this] { read_replies(); });
  }

  Duration send(std::span<const Duration> due_times) final {
    const Stopwatch waiting;
    std::unique_lock lock(mutex_);
    const bool is_full = free_.empty();
    call_ended_.wait(lock, [&] { return !free_.empty(); });
    PendingCall& pending = *free_.back();
    free_.pop_back();
    lock.unlock();
    const Duration waited = is_full ? waiting.now() : Duration::zero();

    fill(pending.call, pending.due = due_times.front());
    pending.reader.reset();  // the reader's memory belongs to the old context
    pending.context = run_.connection.context();
    pending.context->set_deadline(std::chrono::system_clock::now() + kDeadline);
    pending.reader = start(*pending.context, pending.call, queue_);
    pending.reader->Finish(&pending.call.response, &pending.status, &pending);
    return waited;
  }

  // A subclass must call finish in its destructor, because the reply thread calls `record`.
  void finish() final {
    if (!reader_.joinable()) return;
    queue_.Shutdown();
    reader_.join();
  }

 protected:
  using Reader = std::unique_ptr<grpc::ClientAsyncResponseReader<decltype(Call::response)>>;

  // Writes the next bundle into the call's request.
  virtual void fill(Call& call, Duration due) = 0;
  virtual Reader start(grpc::ClientContext& context, const Call& call,
                       grpc::CompletionQueue& queue) = 0;
  // Records a successful call's response in the tracker. The caller holds `answered.mutex`.
  virtual void record(Call& call, Duration latency) = 0;

  const RunContext run_;

 private:
  static constexpr std::size_t kMaxInFlight = 64;
  static constexpr auto kDeadline = std::chrono::seconds(30);

  struct PendingCall {
    Call call;
    Duration due;
    std::unique_ptr<grpc::ClientContext> context;
    Reader reader;
    grpc::Status status;
  };

  void read_replies() {
    FrameTracker& tracker = run_.tracker;
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
      PendingCall& pending = *static_cast<PendingCall*>(tag);
      const Duration latency = tracker.stopwatch.now() - pending.due;
      if (const std::lock_guard lock(tracker.answered.mutex); pending.status.ok()) {
        record(pending.call, latency);
      } else {
        tracker.unanswered += run_.options.bundle;
        tracker.failure = pending.status.error_message();
      }
      const std::lock_guard lock(mutex_);
      free_.push_back(&pending);
      call_ended_.notify_one();
    }
  }

  grpc::CompletionQueue queue_;
  std::vector<PendingCall> calls_;
  std::mutex mutex_;
  std::condition_variable call_ended_;
  std::vector<PendingCall*> free_;
  std::thread reader_;
};

}  // namespace slicegate::loadgen
