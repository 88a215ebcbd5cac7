// Runs a user's shell command, and reads its output within limits of time and size.
#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "util/clock.h"

namespace slicegate {

struct ShellCommand {
  std::string text;
  Duration timeout;
  // Messages call the command and its timeout by these names, since its text may hold a secret.
  std::string_view name, timeout_name;
};

// Interrupted says that a signal asked this process to stop while it waited for a command.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted by a signal") {}
};

// Runs the command with /bin/sh, and returns its standard output, which is stored only in `buffer`.
// The command gets this process's environment and standard error, but no input, no terminal and no
// other descriptor. However the call ends, it kills what is left of the command's process group.
//
// Throws Error if the command fails, times out or fills the buffer.
//
// SIGTERM, SIGINT, SIGHUP and SIGQUIT take effect once the command has been killed. If the caller
// blocks the signal, it stays pending and the call throws Interrupted. Any other thread must block
// those of them that the process does not ignore.
std::string_view read_output(const ShellCommand& command, std::span<char> buffer);

}  // namespace slicegate
