// The data downlinks of a trial: it queues them, recognises them, and asks what became of them.
//
// They are dealt to the listening devices in turn, so number = position in the device's queue *
// listeners + the device's index among the listeners.
#pragma once

#include "loadgen/result.h"
#include "loadgen/run_context.h"

namespace slicegate::loadgen {

class DownlinkQueue {
 public:
  // Queues `--downlinks` downlinks. Throws Error if the daemon refuses one, and then cancels the
  // others.
  explicit DownlinkQueue(const RunContext& run);

  [[nodiscard]] std::size_t size() const { return ids_.size(); }

  // Returns the downlink's position in the device's queue, or nothing if this trial did not queue
  // that id with that data for the device.
  [[nodiscard]] std::optional<std::size_t> position_of(const Listener& listener, std::uint32_t id,
                                                       ByteView data) const;

  // Returns, for each number, whether the daemon lists that downlink as delivered.
  [[nodiscard]] std::vector<bool> fetch_delivered() const;

  // Compares the daemon's states with the devices', and cancels the downlinks that are left, so
  // that a later run does not meet them. The receiver must have stopped.
  void settle(DownlinkCounts& counts) const;

 private:
  void queue(std::span<const std::size_t> numbers);
  void cancel_all_but(const std::vector<bool>& is_delivered) const;
  [[nodiscard]] std::optional<std::size_t> number_of(const Listener& listener,
                                                     std::uint32_t id) const;
  [[nodiscard]] frame::DeviceId device_of(std::size_t number) const;

  const RunContext run_;
  const std::span<const Listener> listeners_;
  std::vector<std::uint32_t> ids_;  // by number; 0 until it is queued
};

}  // namespace slicegate::loadgen
