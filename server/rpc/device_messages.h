// Converts between the device service's messages and the daemon's own types.
#pragma once

#include "server/service/device_service.h"
#include "slicegate/v1/device.pb.h"

namespace slicegate::rpc {

// `position` counts from 1. Throws Error, naming the line.
keystore::NewKey from_message(const v1::NewKey& message, std::size_t position);

void to_message(const keystore::ImportReport& report, v1::ImportReport& message);
void to_message(const frame::Header& header, v1::FrameHeader& message);
v1::Verdict to_message(frame::Verdict verdict);
void to_message(const service::DeviceStatus& status, v1::Device& message);

}  // namespace slicegate::rpc
