// The downlink side of a trial. It queues the data before the load, starts the rotation during it,
// says when both are complete, and checks them afterwards.
#pragma once

#include <future>

#include "loadgen/receiver.h"

namespace slicegate::loadgen {

class DownlinkLoad {
 public:
  // Queues the downlinks, and throws Error if that fails.
  DownlinkLoad(const RunContext& run, const crypto::Planner& planner);
  ~DownlinkLoad() { is_stopping_ = true; }

  Receiver& receiver() { return receiver_; }

  // Call this as the load begins. With `--downlinks` or `--rotate`, it starts a thread that sets
  // `is_over` once they are complete, or a call has failed.
  void start();
  [[nodiscard]] const std::atomic<bool>& is_over() const { return is_over_; }

  // Fills in the result's downlinks and rotation. The link must have been destroyed. Throws Error
  // if a call fails, or one of the thread's has failed.
  void finish(Result& result);

 private:
  void supervise();
  [[nodiscard]] bool is_complete() const;

  const RunContext run_;
  const std::uint64_t to_rotate_, on_new_version_before_;
  const DownlinkQueue queue_;
  Receiver receiver_;
  Duration started_at_{};
  std::atomic<bool> is_over_ = false, is_stopping_ = false;
  std::future<void> supervisor_;  // last, because its destructor waits for the thread
};

}  // namespace slicegate::loadgen
