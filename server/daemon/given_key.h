// Gets the sealing key from the file or the command that the user names.
#pragma once

#include <optional>

#include "server/daemon/options.h"
#include "util/sealing.h"
#include "util/shell_command.h"

namespace slicegate::daemon {

// Makes the process non-dumpable, and returns the key, or nullopt if the options name no source.
// Call it only once, since the file may be a pipe and the command may have side effects. Throws
// Error if the source gives no valid key, and Interrupted as read_output does.
std::optional<SecretKey> read_given_sealing_key(const Options& options);

}  // namespace slicegate::daemon
