// Lets a large import write its rows in many short transactions, and reveal them in one.
//
// The import takes the next number, and writes it into each of its rows. While the table
// `last_import` says that it is unfinished, readers skip those rows, and see in their place the
// copies in `replaced_keys`. Committing changes only `last_import`.
//
// Another change may edit a device meanwhile. It first takes back what the import wrote for that
// device, and lists the device in `edited_devices`. The import decides those again as it commits.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "crypto/bytes.h"
#include "keystore/database.h"
#include "keystore/new_key.h"

namespace slicegate::keystore {

inline constexpr int kImportNumberColumn = 14;  // in `keys`

// Ids are stored as big-endian bytes, so that they sort as numbers.
using IdBytes = std::array<std::uint8_t, sizeof(DeviceId)>;
inline IdBytes id_bytes(DeviceId id) { return std::bit_cast<IdBytes>(crypto::big_endian(id)); }
// Returns the id in that column of the query's current row.
inline DeviceId id_of(const Statement& query, int column = 0) {
  const ByteView id = query.bytes(column);
  return crypto::big_endian(crypto::read_partial(id.data(), id.size()));
}

// Calls visit() at each row of the devices with these sorted ids. The query must select the rows
// from its parameter's id on, in order of id. It searches again only where the ids leave a gap.
template <class Visit>
void for_each_row_of(Statement& query, std::span<const DeviceId> ids, Visit visit) {
  IdBytes start{};
  std::optional<DeviceId> at;  // the device of the query's current row
  const auto step = [&] { at = query.step() ? std::optional(id_of(query)) : std::nullopt; };
  for (const DeviceId id : ids) {
    if (!at || *at < id) {
      query.with();
      start = id_bytes(id);
      query.with(ByteView(start));
      step();
    }
    for (; at == id; step()) visit();
    if (!at) break;
  }
  query.with();
}

// The numbers are stored.
enum class ImportPhase : std::uint8_t {
  finished = 0,
  staging = 1,
  removing_keys = 2,  // this phase and the next follow an abort
  removing_fingerprints = 3,
  committed = 4,  // the copies in `replaced_keys` remain to be deleted
};

struct LastImport {
  std::int64_t number;
  ImportPhase phase;
  // While staging, it counts the transactions. While removing, it is where to go on. Once
  // committed, it is 0 until another change edits a device.
  std::int64_t position;

  static LastImport read(Database& database);
  // Returns the number whose rows readers must skip, or -1 if there is none.
  [[nodiscard]] std::int64_t hidden_number() const {
    return phase == ImportPhase::finished || phase == ImportPhase::committed ? -1 : number;
  }
  bool operator==(const LastImport&) const = default;
};

// Use it within one transaction.
class Staging {
 public:
  explicit Staging(Database& database);

  [[nodiscard]] const LastImport& last() const { return last_; }

  // Starts an import, and returns its number. The last one must have finished.
  std::int64_t begin();
  // Each later transaction of the import calls this. Throws Error if the import has been aborted.
  void resume(std::int64_t number);
  // Keeps a copy of a stored row that the import is about to replace.
  void keep_replaced(DeviceId id, std::uint8_t version);
  // Takes back what the import wrote for the devices that were edited, and returns them in order.
  std::vector<DeviceId> take_edited_devices();
  void commit() { save(ImportPhase::committed, 0); }
  void abort() { save(ImportPhase::removing_keys, 0); }

  // Every other change calls this before it writes a device's rows.
  void prepare_edit(DeviceId id);
  // Returns the devices that have a row of the last import, in order.
  std::vector<DeviceId> staged_devices();
  // Returns those of them for which it has replaced a row.
  std::vector<DeviceId> replaced_devices();
  // Deletes a bounded part of what a committed or aborted import has left behind.
  void clean_up_some();

 private:
  void save(ImportPhase phase, std::int64_t position);
  void revert(DeviceId first, DeviceId last);
  void remove_some_keys();
  void remove_some_fingerprints();

  Database& database_;
  LastImport last_;
  Statement keep_, delete_staged_, restore_, delete_replaced_, list_edited_;
};

// Updates the count of rows in `keys`, by which a start notices that a row has been lost.
void add_to_row_count(Database& database, std::int64_t rows);

}  // namespace slicegate::keystore
