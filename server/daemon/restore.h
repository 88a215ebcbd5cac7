// Makes a backup the contents of a stopped daemon's data folder.
#pragma once

#include <optional>
#include <vector>

#include "keystore/floors.h"

namespace slicegate::daemon {

struct RestoreOptions {
  Path backup, data;
  std::optional<SecretKey> sealing_key;  // by default the one in the folder
  bool replace = false;                  // whether to set aside the folder's data
  bool drops_downlinks = false;
  std::vector<keystore::NewKey> floors;
};

struct RestoreReport {
  Time taken_at;
  std::uint64_t devices, messages;
  std::uint64_t downlinks = 0;  // how many were open in the backup
  keystore::FloorReport floors;
  Path set_aside;  // empty if there was nothing
  // The changes made after the backup, which are now undone. Unset if the old keystore is
  // unreadable.
  std::optional<std::vector<keystore::AuditEntry>> undone;
};

// Reads and checks every key and message first. If it throws, the folder's data is as it was.
RestoreReport restore(const RestoreOptions& options);

}  // namespace slicegate::daemon
