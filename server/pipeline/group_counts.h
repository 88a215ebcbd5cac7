// What is counted for each group of devices.
#pragma once

#include <map>

#include "server/pipeline/windows.h"

namespace slicegate::pipeline {

struct DeviceCounts {
  std::uint64_t devices = 0, silent = 0;
};
using GroupDevices = std::map<keystore::GroupNumber, DeviceCounts>;

// For each group that has such a setting, the time since which a device should have sent a frame.
using SilenceLimits = std::map<keystore::GroupNumber, Time>;

// Returns the counts of the groups that have devices. A device is silent if it is framed, is not
// disabled, and has had no frame accepted since its group's limit. The locks are held for only a
// few keys at a time, so that commits go on.
GroupDevices count_devices(const keystore::KeyTable& table, const Windows& windows,
                           const SilenceLimits& limits);

}  // namespace slicegate::pipeline
