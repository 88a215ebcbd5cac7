// The rules by which a new key joins a device's stored keys. They read and write nothing.
#pragma once

#include "keystore/group_store.h"
#include "keystore/import.h"
#include "keystore/presealer.h"

namespace slicegate::keystore {

enum class ImportWarning : std::uint8_t {
  zero_key,
  shared_key,
  short_key,
  revived,
  stays_retired,
  raw_switch,
  raw_grace,
  still_rotating,
};

// What an import does with one of its rows. It is small, since one is kept for every row.
struct RowOutcome {
  enum class Kind : std::uint8_t { unchanged, updated, added, conflicting };

  std::int64_t fingerprint = 0;
  Kind kind = Kind::unchanged;
  std::uint8_t warnings = 0;  // one bit for each ImportWarning
  std::uint8_t version = 0;
  Usage usage{};
  GroupNumber group = kDefaultGroup;
  bool is_live = false;
  bool is_new_row = false;   // the device never had this version before
  bool is_only_row = false;  // the device is new, and has no other row in the import

  void warn(ImportWarning warning) { warnings |= 1 << static_cast<int>(warning); }
};

class ImportRules {
 public:
  struct Decision {
    RowOutcome outcome;
    std::string conflict;      // the cause, if the key conflicts
    const Row* row = nullptr;  // the row to store, if any
  };

  // `rows` seals the keys.
  ImportRules(const Rows& rows, const ImportOptions& options, const Groups& groups,
              const Scope& scope, Time now)
      : rows_(rows), options_(options), groups_(groups), scope_(scope), now_(now) {}

  // Moves on to another device. The caller puts its stored rows into the history that is returned.
  History& start_device() {
    history_.rows.clear();
    lines_.clear();
    return history_;
  }
  // Decides one key of the current device. `presealed` is null in a rotation, and only then. The
  // result is valid until the next call.
  const Decision& decide(const NewKey& key, const PresealedKey* presealed);

 private:
  // Each of these returns why the key conflicts, or an empty string.
  std::string choose_group(const NewKey& key, Row& row);
  std::string check_over_the_air(const NewKey& key, const Row& row, const Row& current) const;
  std::string describe_rotation(const NewKey& key, Row& row, crypto::Key& root);
  std::string add_version(const NewKey& key, Row row, const crypto::Key& root);
  std::string revisit(const NewKey& key, const Row& wanted, Row& stored, const crypto::Key& root);
  std::string make_live(Row& row, const crypto::Key& root);

  const Rows& rows_;
  const ImportOptions& options_;
  const Groups& groups_;
  const Scope& scope_;
  const Time now_;
  History history_;
  // For each of the current device's versions, the lines of this import that gave it.
  std::vector<std::pair<std::uint8_t, std::uint32_t>> lines_;
  Decision decision_;
};

}  // namespace slicegate::keystore
