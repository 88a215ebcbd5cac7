// The table of keys in SQLite, which has one row for each key version that a device has ever had.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "keystore/bulk_insert.h"
#include "keystore/key_hierarchy.h"
#include "keystore/key_table.h"
#include "keystore/staging.h"

namespace slicegate::keystore {

struct Row {
  using SealedKey = std::array<std::uint8_t, sizeof(crypto::Key) + SecretKey::kOverheadBytes>;

  // Returns the row of a new device's key, without its name, date and sealed key.
  static Row of(const NewKey& key, GroupNumber group = kDefaultGroup) {
    return {.id = key.id,
            .version = key.version.value_or(0),
            .cipher = *key.cipher,
            .usage = key.usage.value_or(Usage::framed),
            .block_order = key.block_order.value_or(crypto::BlockOrder::standard),
            .state = KeyState::live,
            .group = group,
            .first_counter = key.first_counter()};
  }

  DeviceId id = 0;
  std::uint8_t version = 0;
  crypto::Cipher cipher{};
  Usage usage{};
  crypto::BlockOrder block_order{};
  KeyState state{};
  bool disabled = false;
  // The daemon sends this key to the device, until a frame has been accepted under it.
  bool over_the_air = false;
  GroupNumber group = kDefaultGroup;
  SealedKey sealed_key{};
  std::int64_t fingerprint = 0;
  std::uint64_t first_counter = 0;
  std::string name, labels;  // the labels are encoded
  std::int64_t created_at = 0;
  // The newer version holds `grace` until the period starts. The older one then has `retires_at`,
  // and also `grace` while that date is provisional.
  std::optional<std::int64_t> grace, retires_at;

  [[nodiscard]] bool is_live() const { return state == KeyState::live; }
  [[nodiscard]] KeyEntry entry(const crypto::Key& root = {}) const {
    return {root,  id,       first_counter,        version,     cipher, usage,
            state, disabled, grace && !retires_at, block_order, group,  over_the_air};
  }
  // Removes the key, and leaves a record that its version has been used.
  void destroy(KeyState final_state);

  bool operator==(const Row&) const = default;
};

// The key is bound to the row's id, version, cipher and usage, so it opens in no other row.
Row::SealedKey seal_key(const KeyHierarchy& keys, const crypto::Key& key, const Row& row);
std::int64_t fingerprint_of(const KeyHierarchy& keys, const crypto::Key& key);

// All rows of one device, in order of version.
struct History {
  std::vector<Row> rows;

  // These return null if there is no such row.
  Row* find(std::uint8_t version);
  Row* oldest_live();
  Row* newest_live();
  [[nodiscard]] std::size_t live_count() const;
  // Whether the device has rows, and is outside the scope. A deleted device stays in its group.
  [[nodiscard]] bool is_outside(const Scope& scope) {
    return !rows.empty() && !scope.includes(group());
  }
  // Returns the device's group. The history must have a row.
  [[nodiscard]] GroupNumber group();

  // Destroys one of the rows' keys, which ends any rotation.
  void retire(Row& row);
};

// Reads and writes rows within one transaction. It hides those of an unfinished import, and throws
// Error (Fault::damaged) at a row that fails its checksum.
class Rows {
 public:
  Rows(Database& database, const KeyHierarchy& keys);

  // Reads one device. Returns the next stored device's id, or the highest id if there is none.
  DeviceId read(DeviceId id, History& history);
  // Visits the rows of the devices with these sorted ids.
  void read_all(std::span<const DeviceId> ids, const std::function<void(const Row&)>& visit);
  // Inserts or replaces the row. With an import's number, it stays hidden until that commits.
  void write(const Row& row, std::int64_t import_number = 0);
  // Does the same, and faster, for rows that do not exist yet.
  void insert(std::span<const Row> rows, std::int64_t import_number);
  // Visits the rows of up to `max_devices` stored devices, hidden ones included, from that id on.
  // Returns the id to go on from, or nothing at the end. A row for whose id and group `wants`
  // returns false is skipped without being decoded.
  std::optional<DeviceId> scan(DeviceId first, std::size_t max_devices,
                               const std::function<void(const Row&)>& visit,
                               const std::function<bool(DeviceId, GroupNumber)>& wants);

  [[nodiscard]] crypto::Key unseal(const Row& row) const;
  [[nodiscard]] const KeyHierarchy& keys() const { return keys_; }

 private:
  [[nodiscard]] std::int64_t checksum(const Row& row) const;
  // Calls bind() with the values of the row's columns.
  template <class Bind>
  void encode(const Row& row, const IdBytes& id, std::int64_t import_number, Bind bind) const;
  void decode(const Statement& query, Row& row) const;
  // Returns false if the row is hidden and replaces none.
  bool decode_visible(const Statement& query, Row& row);
  [[noreturn]] void report_damage(const Row& row) const;

  Database& database_;
  const KeyHierarchy& keys_;
  const std::int64_t hidden_import_;
  Statement select_, select_replaced_, replace_;
  BulkInsert insert_;
};

}  // namespace slicegate::keystore
