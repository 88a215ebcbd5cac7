// The simulated devices. They are shuffled once and then send round-robin, and a device's slot is
// its position in that order. So the daemon reads its keys at random, while the generator reads its
// own sequentially.
#pragma once

#include "cli/client/connection.h"
#include "loadgen/options.h"
#include "proto/frame/traffic_keys.h"
#include "util/id_index.h"

namespace slicegate::loadgen {

struct Device {
  frame::DeviceId id;
  std::uint32_t first_counter;  // the first counter that the next trial uses
  std::uint8_t version;
  crypto::Cipher cipher;
  crypto::BlockOrder block_order;
};

class Fleet {
 public:
  // Imports the devices into the daemon and fetches their last counters, so that this run reuses
  // none. Throws Error if the import conflicts, or no device suits the transport.
  Fleet(const Options& options, const client::Connection& connection);

  [[nodiscard]] std::size_t size() const { return devices_.size(); }
  Device& operator[](std::size_t slot) { return devices_[slot]; }
  const Device& operator[](std::size_t slot) const { return devices_[slot]; }
  [[nodiscard]] const crypto::Key& root_key(std::size_t slot) const { return roots_[slot]; }
  void replace_key(std::size_t slot, std::uint8_t version, const crypto::Key& root) {
    devices_[slot].version = version;
    roots_[slot] = root;
  }

  // Returns the device's slot, or kNoSlot if it is not in the fleet.
  [[nodiscard]] Slot slot_of(frame::DeviceId id) const {
    return index_.find(id, [&](Slot slot) { return devices_[slot].id == id; });
  }
  void prefetch_index(frame::DeviceId id) const { index_.prefetch(id); }

  // Deletes the devices from the daemon.
  void remove(const client::Connection& connection) const;

 private:
  void add(const keystore::NewKey& key);
  void fetch_counters(const client::Connection& connection);

  std::vector<Device> devices_;
  std::vector<crypto::Key> roots_;
  IdIndex index_;
};

}  // namespace slicegate::loadgen
