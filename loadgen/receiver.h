// The receiving side of the listening devices. It checks every downlink that reaches a gateway, and
// follows the protocol's rules for a device with those that the radio then passes on.
#pragma once

#include "loadgen/downlink_queue.h"

namespace slicegate::loadgen {

// Only the link's reply thread may use it, except where a function says otherwise.
class Receiver {
 public:
  Receiver(const RunContext& run, const DownlinkQueue& queue, const crypto::Planner& planner)
      : run_(run), queue_(queue), executor_(planner) {}

  // Notes that the daemon has acknowledged a frame, which need not be a listening one.
  void note_acknowledged(Serial serial) {
    if (!run_.listeners.all().empty()) note_progress(serial);
  }

  // Opens the downlinks in place, and acts on them. Returns the serial that each acknowledges, or
  // kNoSerial if it is not an authentic reply to a listening uplink that was sent. The result is
  // valid until the next call.
  std::span<const Serial> receive(std::span<const std::span<std::uint8_t>> downlinks);

  // Any thread may call these two. They count the data downlinks that an acknowledged uplink has
  // reported, and the devices that have been acknowledged under a new key.
  [[nodiscard]] std::uint64_t confirmed() const { return confirmed_; }
  [[nodiscard]] std::uint64_t renewed() const { return renewed_; }

  // Returns when `renewed` last grew, by the tracker's stopwatch.
  [[nodiscard]] Duration last_renewed_at() const { return last_renewed_at_; }
  [[nodiscard]] const DownlinkCounts& counts() const { return counts_; }

 private:
  [[nodiscard]] Listener* listener_of(Serial serial) const {
    return run_.listeners.find(serial % run_.fleet.size());
  }
  [[nodiscard]] Serial answered_serial(ByteView downlink) const;
  void open(crypto::Cipher cipher, std::span<const std::span<std::uint8_t>> downlinks,
            std::span<const std::size_t> indexes);
  void note_progress(Serial serial);
  void act_on(Serial serial, std::uint32_t id, ByteView text);
  bool is_heard(Serial serial);
  void take_data(Serial serial, std::uint32_t id, ByteView data);
  void take_key(Serial serial, ByteView data);

  const RunContext run_;
  const DownlinkQueue& queue_;
  crypto::Executor executor_;
  frame::Deriver deriver_;
  std::vector<Serial> serials_;
  std::vector<frame::Derivation> derivations_;
  std::vector<crypto::AeadJob> jobs_;
  std::uint64_t random_state_ = 0;

  DownlinkCounts counts_{};
  std::atomic<std::uint64_t> confirmed_ = 0, renewed_ = 0;
  Duration last_renewed_at_{};
};

}  // namespace slicegate::loadgen
