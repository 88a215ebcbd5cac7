#include "loadgen/downlink_load.h"

#include <thread>

#include "loadgen/rotation.h"

namespace slicegate::loadgen {

DownlinkLoad::DownlinkLoad(const RunContext& run, const crypto::Planner& planner)
    : run_(run),
      to_rotate_(run.options.rotate ? run.listeners.all().size() : 0),
      on_new_version_before_(run.options.rotate ? count_on_new_version(run.connection) : 0),
      queue_(run),
      receiver_(run, queue_, planner) {}

void DownlinkLoad::start() {
  started_at_ = run_.tracker.stopwatch.now();
  if (queue_.size() + to_rotate_ > 0)
    supervisor_ = std::async(std::launch::async, [this] { supervise(); });
}

void DownlinkLoad::supervise() {
  try {
    if (to_rotate_ > 0) start_rotation(run_);
    while (!is_stopping_ && !is_complete())
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
  } catch (...) {
    is_over_ = true;
    throw;
  }
  is_over_ = true;
}

// A busy daemon may acknowledge an uplink but mark its downlink as delivered only at the next one.
// So the load goes on until the daemon agrees with the devices.
bool DownlinkLoad::is_complete() const {
  if (receiver_.confirmed() < queue_.size() || receiver_.renewed() < to_rotate_) return false;
  const std::vector<bool> is_delivered = queue_.fetch_delivered();
  return std::find(is_delivered.begin(), is_delivered.end(), false) == is_delivered.end();
}

void DownlinkLoad::finish(Result& result) {
  is_stopping_ = true;
  result.listening = run_.listeners.all().size();
  result.downlinks = receiver_.counts();
  result.downlinks.confirmed = receiver_.confirmed();
  queue_.settle(result.downlinks);
  if (supervisor_.valid()) supervisor_.get();
  if (to_rotate_ == 0) return;
  const std::uint64_t on_new_version = count_on_new_version(run_.connection);
  result.rotation = {to_rotate_, on_new_version - std::min(on_new_version, on_new_version_before_),
                     to_seconds(std::max(receiver_.last_renewed_at(), started_at_) - started_at_)};
}

}  // namespace slicegate::loadgen
