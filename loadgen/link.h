// A link sends bundles of frames over one transport, and records the replies in the tracker.
#pragma once

#include <memory>

#include "loadgen/channel_simulator.h"
#include "loadgen/receiver.h"

namespace slicegate::loadgen {

class Link {
 public:
  virtual ~Link() = default;

  // Sends one bundle for each due time, all of which have passed. Returns how long it was blocked
  // waiting for the daemon.
  virtual Duration send(std::span<const Duration> due_times) = 0;
  // Returns the most bundles that one call of `send` accepts.
  [[nodiscard]] virtual std::size_t max_bundles() const { return 1; }
  // Waits until all calls in flight have ended.
  virtual void finish() {}
};

std::unique_ptr<Link> make_udp_link(const RunContext& run, ChannelSimulator& channel,
                                    Receiver& receiver);
std::unique_ptr<Link> make_ingest_link(const RunContext& run, ChannelSimulator& channel,
                                       Receiver& receiver);
std::unique_ptr<Link> make_decrypt_link(const RunContext& run, const crypto::Planner& planner);

// Returns the serial that a 24-byte acknowledgement confirms, or kNoSerial if it is not a correct
// acknowledgement of a confirmed or listening frame that was sent.
inline Serial acknowledged_serial(const RunContext& run, const std::uint8_t* bytes) {
  const frame::Header header = frame::Header::read(bytes);
  const Slot slot = run.fleet.slot_of(header.device_id);
  if (slot == kNoSlot || header.kind != frame::Kind::acknowledgement || header.payload_bytes != 0)
    return kNoSerial;
  const Serial serial = run.listeners.serial_of(slot, header.key_version, header.counter);
  const bool is_expected =
      serial < run.tracker.end() &&
      (run.pattern.is_confirmed(serial) || run.listeners.find(slot) != nullptr) &&
      run.tracker.may_be_tag(serial, frame::tag_of(bytes, header));
  return is_expected ? serial : kNoSerial;
}

}  // namespace slicegate::loadgen
