// The state of the devices that listen. The sealer and the receiver each write their own part of
// it, from their own thread.
#pragma once

#include <atomic>

#include "loadgen/traffic_pattern.h"

namespace slicegate::loadgen {

// The most bytes of downlink data that a simulated device takes.
inline constexpr std::uint8_t kDownlinkRoom = 32;

struct Listener {
  static constexpr std::uint32_t kNever = ~0U;

  // Returns whether the device's uplink of that round reported the downlink that it handled last.
  [[nodiscard]] bool reports_handled_in(std::uint64_t round) const {
    const std::uint64_t first = first_report;
    return first >> 32 == handled && round >= (first & 0xffffffff);
  }

  Slot slot = 0;

  // The receiver writes these. `new_version` is 0 until `new_root` holds a key.
  std::atomic<std::uint32_t> handled = 0;
  crypto::Key new_root{};
  std::atomic<std::uint8_t> new_version = 0;
  // How many of its data downlinks it has taken, and how many of those an acknowledged uplink has
  // reported.
  std::uint8_t received = 0, confirmed = 0;
  bool is_acknowledged_under_new_key = false;

  // The sealer writes these. `renewed_at` is the pattern's counter that became counter 0 of the new
  // key. `first_report` has the last `handled` that was sealed in its high 32 bits, and the first
  // round that reported it in the low 32.
  std::atomic<std::uint32_t> renewed_at = kNever;
  std::atomic<std::uint64_t> first_report = 0;
};

class Listeners {
 public:
  // Spreads `share` of the fleet, rounded up, evenly over the order in which the devices send.
  Listeners(double share, const Fleet& fleet, const TrafficPattern& pattern);

  [[nodiscard]] std::span<const Listener> all() const { return listeners_; }
  // Returns null if the device does not listen.
  [[nodiscard]] Listener* find(std::size_t slot) {
    return places_.empty() || places_[slot] == kNoSlot ? nullptr : &listeners_[places_[slot]];
  }

  // Returns the serial of a device's frame, or kNoSerial if the device seals no such frame.
  [[nodiscard]] Serial serial_of(Slot slot, std::uint32_t version, std::uint32_t counter) {
    if (const Listener* listener = find(slot)) return serial_of(*listener, version, counter);
    return version == fleet_[slot].version ? pattern_.serial_of(slot, counter) : kNoSerial;
  }

  // Returns the root key of a version under which the device has sealed.
  [[nodiscard]] const crypto::Key& root_key(const Listener& listener, std::uint8_t version) const {
    return version == fleet_[listener.slot].version ? fleet_.root_key(listener.slot)
                                                    : listener.new_root;
  }

  // Makes the new keys the fleet's own, for the next trial. Call it once the fleet's counters have
  // been advanced past this trial.
  void keep_new_keys(Fleet& fleet) const;

 private:
  [[nodiscard]] Serial serial_of(const Listener& listener, std::uint32_t version,
                                 std::uint32_t counter) const;

  const Fleet& fleet_;
  const TrafficPattern& pattern_;
  std::vector<Listener> listeners_;
  std::vector<Slot> places_;  // each slot's index in `listeners_`; empty if no device listens
};

}  // namespace slicegate::loadgen
