#include "keystore/downlink.h"

namespace slicegate::keystore {
namespace {

// Marks the downlink `id` as delivered. Earlier ones can still be open only after a restore. Their
// outcome is then unknown, so they become expired.
void note_handled(std::span<Downlink> downlinks, DownlinkId id) {
  const auto handled = std::ranges::find(downlinks, id, &Downlink::id);
  if (handled == downlinks.end()) return;
  handled->state = DownlinkState::delivered;
  handled->may_have_reached = true;
  for (Downlink& earlier : std::span(downlinks.begin(), handled)) {
    if (!earlier.is_open()) continue;
    earlier.state = DownlinkState::expired;
    earlier.may_have_reached = true;
  }
}

}  // namespace

const Downlink* apply_uplink(std::span<Downlink> downlinks, const frame::Listening& uplink,
                             bool may_draw, Time now) {
  note_handled(downlinks, uplink.handled);
  if (!may_draw) return nullptr;
  for (Downlink& downlink : downlinks) {
    if (!downlink.is_open()) continue;
    if (now >= downlink.expires_at) {
      downlink.state = DownlinkState::expired;
    } else if (downlink.state == DownlinkState::queued && downlink.data_bytes > uplink.room) {
      downlink.state = DownlinkState::too_large;
    } else {
      downlink.state = DownlinkState::sent;
      downlink.may_have_reached = true;
      return &downlink;
    }
  }
  return nullptr;
}

}  // namespace slicegate::keystore
