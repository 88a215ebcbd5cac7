// The files of a data folder that both the daemon and its clients use. The functions here throw
// Error if a file cannot be read or written, or has invalid contents.
#pragma once

#include <functional>
#include <optional>

#include "util/files.h"
#include "util/sealing.h"

namespace slicegate {

namespace data_files {

inline constexpr std::string_view kKeystore = "keystore.db", kJournal = "journal",
                                  kSealingKey = "sealing.key", kAdminToken = "admin.token",
                                  kEndpoints = "endpoints.json", kLocalSocket = "grpc.sock",
                                  kRestoreDraft = "restore.draft", kManifest = "manifest.json",
                                  kReplica = "replica.db", kReserve = "disk.reserve";
// A restore or migration moves the old data to a folder whose name has one of these prefixes.
inline constexpr std::string_view kBeforeRestore = "before-restore",
                                  kBeforeCluster = "before-cluster";

// Returns a path to the data folder's Unix socket. The path goes through the folder's open
// descriptor, because a socket's path may have at most 107 bytes.
Path local_socket(int folder_descriptor);

// SendPiece receives a backup in chunks. The chunks of each file come in order.
using SendPiece = std::function<void(const std::string& file, ByteView data)>;

// Returns whether a backup may contain a file of that name. No such name leads out of the backup's
// folder.
bool belongs_in_backup(const Path& name);

}  // namespace data_files

// Parses a key of 32 bytes, which may be raw, in hex or in base64. An error names the `source`, and
// never quotes the content.
SecretKey parse_sealing_key(std::string_view content, std::string_view source);
SecretKey read_sealing_key(const Path& path);
void write_sealing_key(const Path& path, const SecretKey& key);

std::string read_token(const Path& path);

}  // namespace slicegate
