// How the commands show downlinks.
#pragma once

#include "cli/output.h"
#include "slicegate/v1/downlink.pb.h"

namespace slicegate::cli {

inline std::string downlink_id_text(std::uint32_t id) { return fmt::format("{:08x}", id); }

inline std::string state_text(v1::DownlinkState state) {
  return enum_text(v1::DownlinkState_Name(state), "DOWNLINK_STATE_");
}

}  // namespace slicegate::cli
