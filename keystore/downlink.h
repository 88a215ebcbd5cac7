// A downlink in a device's queue, and the protocol's rules for which one is sent.
#pragma once

#include <span>

#include "keystore/new_key.h"
#include "proto/frame/frame.h"
#include "util/clock.h"
#include "util/hex.h"

namespace slicegate::keystore {

// The numbers are stored. A downlink in one of the first two states is open, and otherwise it has
// ended.
enum class DownlinkState : std::uint8_t { queued, sent, delivered, expired, too_large, cancelled };
inline constexpr std::array<std::string_view, 6> kDownlinkStateNames{
    "queued", "sent", "delivered", "expired", "too_large", "cancelled"};

// Data downlinks have even ids, and key downlinks odd ones. So a device never mistakes a key for a
// repeat of the data that it handled last.
using DownlinkId = std::uint32_t;

// What an app learns about a downlink when its state changes.
struct DownlinkStatus {
  DeviceId device;
  DownlinkId id;
  DownlinkState state;
  bool may_have_reached;  // it was sent, or may have been before a restore
  GroupNumber group;      // the device's group when the downlink was queued
  std::string idempotency_key;
  Time changed_at;
};

struct Downlink : DownlinkStatus {
  std::int64_t number;  // orders all downlinks by when they were queued
  std::size_t data_bytes;
  Bytes sealed_data;  // empty once it has ended
  std::int64_t data_hash;
  Time created_at, expires_at;

  [[nodiscard]] bool is_open() const { return state <= DownlinkState::sent; }
};

// Changes the states of a device's downlinks, which are oldest first, for a listening uplink.
// Returns the one to send, or null. If `may_draw` is false, it sends none, and only marks the one
// that the uplink reports as handled.
const Downlink* apply_uplink(std::span<Downlink> downlinks, const frame::Listening& uplink,
                             bool may_draw, Time now);

}  // namespace slicegate::keystore
