// The record of who changed what. Safe to use from any thread, and every function throws Error.
#pragma once

#include "keystore/change_log.h"

namespace slicegate::keystore {

// The actor of changes that no caller asked for.
inline constexpr std::string_view kDaemonActor = "(daemon)";

struct AuditEntry {
  std::uint64_t number;
  Time at;
  std::string actor, action, detail;
  // The groups that the entry concerns. A scope that is not limited means the whole daemon.
  Scope scope;
};

class AuditLog {
 public:
  AuditLog(KeystoreFile& file, ChangeLog& changes) : file_(file), changes_(changes) {}

  // Adds an entry within another change's transaction, so that both are stored or neither is.
  void append(Database& database, std::string_view actor, std::string_view action,
              std::string_view detail, const Scope& scope = {}) const;
  // Commits an entry for an action that changes nothing else in the keystore.
  void record(std::string_view actor, std::string_view action, std::string_view detail,
              const Scope& scope = {});

 private:
  KeystoreFile& file_;
  ChangeLog& changes_;
};

// Returns up to `limit` entries whose numbers are above `after`. It reads files of every version.
std::vector<AuditEntry> read_audit_log(KeystoreFile& file, std::uint64_t after, std::size_t limit);

// Returns an entry's detail for these devices: their number, and the first hundred ids.
std::string describe_devices(std::span<const DeviceId> ids);

}  // namespace slicegate::keystore
