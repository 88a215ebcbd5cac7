// Adds and rotates keys, all or none. A small import is one transaction. A large one is staged, so
// that other changes and readers wait for only one short step of it. Imports run one at a time.
#pragma once

#include "keystore/audit_log.h"
#include "keystore/import_plan.h"

namespace slicegate::keystore {

class Importer {
 public:
  // An import of more rows than this is staged.
  static constexpr std::size_t kMaxUnstagedRows = 2048;

  Importer(KeystoreFile& file, ChangeLog& changes, const AuditLog& audit, GroupStore& groups)
      : file_(file), changes_(changes), audit_(audit), groups_(groups) {}

  // If it throws Error, nothing has changed, unless the message says otherwise.
  ImportReport run(std::span<const NewKey> keys, const ImportOptions& options, const Actor& actor);

  // Spends up to a second deleting what an earlier import has left. Call it every second or so.
  void clean_up();

 private:
  struct Job;

  // These need `mutex_`.
  void run_at_once(Job& job);
  void run_staged(Job& job);
  void run_steps(Job& job, ImportPlan::ImportNumber number);
  void commit_staged(Job& job, std::int64_t number);
  void abort(std::int64_t number);
  // Commits the change once no other import is unfinished.
  void commit_when_free(const Job& job, const Change& change);
  // Returns false if there is nothing to clean up, or the last import may still be running.
  bool clean_up_some();
  // Adds the audit entry, and returns whether the import changes anything.
  bool audit(Database& database, const Job& job) const;

  KeystoreFile& file_;
  ChangeLog& changes_;
  const AuditLog& audit_;
  GroupStore& groups_;
  std::mutex mutex_;
  // To tell whether another replica's import makes progress.
  LastImport last_seen_{};
  std::chrono::steady_clock::time_point last_seen_since_;
};

}  // namespace slicegate::keystore
