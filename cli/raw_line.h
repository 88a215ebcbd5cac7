// Turns one JSON line of `decrypt` or `encrypt` into an item, and its result into the output line.
#pragma once

#include "cli/output.h"
#include "slicegate/v1/cipher.pb.h"

namespace slicegate::cli {

// Converts a line to an item, matching field names as a key file's headers are matched. Throws
// Error if a field is missing or invalid.
v1::Item to_item(const Json& line);

// These turn an input line into its output line, by replacing its data and adding a status. The
// other fields stay, so that the output of one command can be the input of the other.
void set_result(Json& line, const v1::ItemResult& result);
void set_bad_line(Json& line, std::string_view cause);

}  // namespace slicegate::cli
