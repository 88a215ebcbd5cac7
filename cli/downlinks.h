// How the commands show downlinks.
#pragma once

#include "cli/output.h"
#include "slicegate/v1/downlink.pb.h"

namespace slicegate::cli {

inline std::string downlink_id_text(std::uint32_t id) { return fmt::format("{:08x}", id); }

inline std::string state_text(v1::DownlinkState state) {
  return enum_text(v1::DownlinkState_Name(state), "DOWNLINK_STATE_");
}

inline Json downlink_json(const v1::Downlink& downlink) {
  return {
      {"device_id", to_hex(downlink.device_id())},
      {"downlink_id", downlink_id_text(downlink.downlink_id())},
      {"state", state_text(downlink.state())},
      {"may_have_reached", downlink.may_have_reached()},
      {"group", downlink.group()},
      {"idempotency_key", only_if(!downlink.idempotency_key().empty(), downlink.idempotency_key())},
      {"changed_at", time_text(downlink.changed_at_us())}};
}

}  // namespace slicegate::cli
