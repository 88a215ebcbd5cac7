// Raises floors after a restore, so that frames accepted since the backup cannot be replayed.
#pragma once

#include "keystore/device_store.h"

namespace slicegate::keystore {

struct FloorReport {
  std::size_t raised = 0;  // devices
  std::vector<DeviceId> unknown_devices;
  std::vector<VersionId> unknown_versions;
  // Live versions that got no floor, though another version of their device did.
  std::vector<VersionId> omitted_versions;
};

// Raises the floor of each row's version to its last counter. Throws Error if a row names no
// version and its device has two.
FloorReport raise_floors(DeviceStore& devices, std::span<const NewKey> floors, const Actor& actor);

}  // namespace slicegate::keystore
