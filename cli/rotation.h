// Rotations of whole groups.
#pragma once

#include "cli/client/connection.h"
#include "keystore/new_key.h"

namespace slicegate::cli {

// Returns a row without a key for each device of the group that can be rotated over the air. It
// notes the others on standard error, and throws Error if there is no such device.
std::vector<keystore::NewKey> rows_for_group(const client::Connection& connection,
                                             const std::string& group);

}  // namespace slicegate::cli
