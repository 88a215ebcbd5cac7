// Subscribers that only count their messages.
#pragma once

#include <span>

#include "cli/client/target.h"

namespace slicegate::bench {

// Follows the daemon with each of the tokens, and prints a line once all have started. When its
// standard input ends, it prints how many messages they have got. Throws Error if a stream fails.
void count_messages(const client::Target& daemon, std::span<const std::string> token_files);

}  // namespace slicegate::bench
