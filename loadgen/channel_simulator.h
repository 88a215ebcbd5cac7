// Simulates the radio channel between the devices and the daemon, which loses, duplicates, reorders
// and corrupts frames. The receiver simulates the way back.
#pragma once

#include <deque>

#include "loadgen/frame_tracker.h"
#include "loadgen/sealer.h"

namespace slicegate::loadgen {

class ChannelSimulator {
 public:
  ChannelSimulator(const Faults& faults, Sealer& sealer, std::size_t devices, FrameTracker& tracker)
      : faults_(faults), sealer_(sealer), devices_(devices), tracker_(tracker) {}

  // Appends the next frame to `bytes`, and registers it with the tracker. Returns its serial, or
  // kNoSerial for a corrupted frame that the daemon must refuse.
  Serial append_next(std::string& bytes, Duration due);

  // Tells the simulator that another gateway sends next, which releases the held duplicates.
  void change_gateway() { copies_ready_ = copies_.size(); }

  [[nodiscard]] std::uint64_t lost() const { return lost_; }

 private:
  struct HeldFrame {
    std::string bytes;
    Serial serial;
    crypto::Block acknowledgement_tag;
  };

  std::uint64_t random() { return mix(state_ += 0x9e3779b97f4a7c15); }
  bool happens(double share) { return share > 0 && falls_within(random(), share); }
  Serial append_first(const SealedFrame& frame, std::string& bytes, Duration due);
  void append_invalid(std::string& bytes);

  const Faults faults_;
  Sealer& sealer_;
  const std::size_t devices_;
  FrameTracker& tracker_;
  std::uint64_t state_ = 0, lost_ = 0;
  std::deque<HeldFrame> copies_, delayed_;
  std::size_t copies_ready_ = 0;
  Serial newest_ = 0;
};

}  // namespace slicegate::loadgen
