// Rotates the listening devices' keys over the air, and asks the daemon how far that has come.
#pragma once

#include "loadgen/run_context.h"

namespace slicegate::loadgen {

// Starts the rotation, with keys that the daemon makes. Throws Error unless every listening device
// gets a new version.
void start_rotation(const RunContext& run);

// Returns how many of all the daemon's devices have two key versions, and have used the newer.
std::uint64_t count_on_new_version(const client::Connection& connection);

}  // namespace slicegate::loadgen
