// Sends keys to a daemon, to import or to rotate.
#pragma once

#include <span>

#include "cli/client/connection.h"
#include "keystore/key_file/key_file.h"
#include "slicegate/v1/device.pb.h"
#include "util/clock.h"

namespace slicegate::client {

struct UploadOptions {
  bool rotate = false, dry_run = false, over_the_air = false;
  std::optional<Duration> grace;
};

// Imports or rotates the keys atomically, and returns the daemon's report. It shows a progress bar
// on a terminal, and throws Error if the call fails.
v1::ImportReport upload(const Connection& connection, std::span<const keystore::NewKey> keys,
                        const UploadOptions& options);

// Reads a key file, or standard input if the path is "-", and prints the parser's notes and
// warnings to standard error. Throws an Error that names the file.
std::vector<keystore::NewKey> load_key_file(const std::string& path,
                                            const keystore::KeyFileOptions& options);

}  // namespace slicegate::client
