// Applies the import rules to all keys of one import, a part at a time, and keeps the outcomes.
// Each part may be run again, as a transaction that is retried must be.
#pragma once

#include <map>
#include <tuple>

#include "keystore/import_rules.h"

namespace slicegate::keystore {

class ImportPlan {
 public:
  using Deadline = std::chrono::steady_clock::time_point;
  // Says how rows are written: not at all, visibly with 0, or hidden with a staged import's number.
  using ImportNumber = std::optional<std::int64_t>;

  // Throws Error if a key is invalid by itself.
  ImportPlan(std::span<const NewKey> keys, const ImportOptions& options, const GroupStore& groups,
             const Scope& scope, const KeyHierarchy& hierarchy, Time now);

  // First, the keys are decided in order of id. This starts at position `from`, stops after the
  // device at which the deadline passes, and returns the position to go on from.
  std::size_t decide_keys(Database& database, ImportNumber number, std::size_t from,
                          Deadline deadline = Deadline::max());
  // Then the new rows are sorted by fingerprint. Returns their number.
  std::size_t sort_new_rows();
  // Last, those are checked against the keys of other devices, in parts as above.
  std::size_t check_fingerprints(Database& database, ImportNumber number, std::size_t from,
                                 Deadline deadline = Deadline::max());
  // Does all three again for these devices.
  void decide_again(Database& database, std::int64_t number, std::span<const DeviceId> ids);

  [[nodiscard]] bool has_conflicts() const { return !conflicts_.empty(); }
  // Forgets the conflicts of an attempt that is about to be repeated.
  void clear_conflicts() { conflicts_.clear(); }
  // Returns the devices in order: all of them, or those that the import changes.
  [[nodiscard]] std::vector<DeviceId> devices(bool only_changed) const;
  // Returns the groups of the devices that the import changes.
  [[nodiscard]] Scope changed_groups() const;
  [[nodiscard]] ImportReport report() const;
  // Adds what the import has stored for these sorted devices, if each is new and has one row.
  // Otherwise it returns false.
  bool list_new_devices(std::span<const DeviceId> ids, KeyEntries& entries) const;

 private:
  struct SortedKey {
    DeviceId id;
    std::uint8_t version;
    std::uint32_t index;  // into `keys_`
    auto operator<=>(const SortedKey&) const = default;
  };
  // The id and the usage are copied here, since fetching them in this order would miss the cache.
  struct NewRow {
    std::int64_t fingerprint;
    std::uint32_t index;
    Usage usage;
    DeviceId id;
    auto operator<=>(const NewRow&) const = default;
  };

  // Stores the fingerprints that are not there yet, and returns whether that was all of them.
  static bool add_fingerprints(BulkInsert& insert, std::span<const NewRow> rows,
                               std::int64_t number);
  // Names the device only if it is in the importer's scope.
  [[nodiscard]] std::string describe_device(Database& database, DeviceId id) const;
  void compare_fingerprints(Database& database, Statement& select, std::span<const NewRow> rows,
                            std::int64_t hidden);
  void add_if_new_row(std::uint32_t index);
  void add_conflict(std::uint32_t index, const std::string& cause);

  const std::span<const NewKey> keys_;
  const ImportOptions& options_;
  const GroupStore& groups_;
  const Scope& scope_;
  const KeyHierarchy& hierarchy_;
  const Time now_;
  std::vector<SortedKey> sorted_;
  std::vector<RowOutcome> outcomes_;  // one for each key
  std::vector<NewRow> new_rows_;
  // The first few, by line and index.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::string> conflicts_;
  Presealer presealer_;  // by position in `sorted_`
};

}  // namespace slicegate::keystore
