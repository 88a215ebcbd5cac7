// Arguments that several commands share.
#pragma once

#include "crypto/kernel.h"
#include "keystore/key_file/key_file.h"
#include "util/command_line.h"

namespace slicegate::cli {

// Parses the name of an instruction set. Returns nullopt for "auto", and throws Error if this CPU
// does not support it.
std::optional<crypto::Target> parse_isa(std::string_view text);

// Returns whether an argument that may be a device id or a file name is a device id. An existing
// file takes precedence.
bool looks_like_device_id(const std::string& argument);

// Returns a group's name. Throws Error if it is invalid.
std::string parse_group(const std::string& text);
// Parses KEY=VALUE. Throws Error if it is invalid.
std::pair<std::string, std::string> parse_label(const std::string& text);

// Adds --columns and --id-format, which describe a key file's layout.
void add_columns_option(Command& command, keystore::KeyFileOptions& options);

}  // namespace slicegate::cli
