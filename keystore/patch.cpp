#include "keystore/patch.h"

#define SQLITE_ENABLE_SESSION
#include <sqlite3.h>

#include <algorithm>

#include "crypto/bytes.h"
#include "util/error.h"

// The streaming calls are used since the plain ones stop at 2 GiB.

namespace slicegate::keystore {
namespace {

int append_to(void* bytes, const void* data, int size) noexcept {
  auto& patch = *static_cast<Bytes*>(bytes);
  const auto* first = static_cast<const std::uint8_t*>(data);
  try {
    patch.insert(patch.end(), first, first + size);
  } catch (const std::bad_alloc&) {
    return SQLITE_NOMEM;
  }
  return SQLITE_OK;
}

int take_from(void* bytes, void* data, int* size) noexcept {
  auto& rest = *static_cast<ByteView*>(bytes);
  const ByteView some = rest.first(std::min<std::size_t>(rest.size(), *size));
  copy_bytes(some, static_cast<std::uint8_t*>(data));
  rest = rest.subspan(some.size());
  *size = static_cast<int>(some.size());
  return SQLITE_OK;
}

// Returns the id in the first column of a changed row.
DeviceId device_of(sqlite3_changeset_iter* change, int operation) {
  sqlite3_value* id = nullptr;
  (operation == SQLITE_INSERT ? sqlite3changeset_new : sqlite3changeset_old)(change, 0, &id);
  return crypto::big_endian(
      crypto::read_word(static_cast<const std::uint8_t*>(sqlite3_value_blob(id))));
}

// A patch has its rows in no order, so with SQLite's usual cache of 2 MB each would read and write
// a page.
class LargeCache {
 public:
  explicit LargeCache(sqlite3* database) : database_(database) {
    sqlite3_exec(database_, "PRAGMA cache_size = -262144", nullptr, nullptr, nullptr);
  }
  LargeCache(const LargeCache&) = delete;
  LargeCache& operator=(const LargeCache&) = delete;
  ~LargeCache() { sqlite3_exec(database_, "PRAGMA cache_size = -2000", nullptr, nullptr, nullptr); }

 private:
  sqlite3* database_;
};

}  // namespace

std::optional<Patch> Patch::record(Database& database, const Change::Write& write) {
  const LargeCache cache(database.handle_.get());
  sqlite3_session* handle = nullptr;
  database.check(sqlite3session_create(database.handle_.get(), "main", &handle));
  const std::unique_ptr<sqlite3_session, void (*)(sqlite3_session*)> session(handle,
                                                                             sqlite3session_delete);
  database.check(sqlite3session_attach(handle, nullptr));
  if (!write(database)) return std::nullopt;
  Bytes bytes;
  database.check(sqlite3session_patchset_strm(handle, append_to, &bytes));
  return Patch(std::move(bytes));
}

void Patch::apply(Database& database) const {
  const LargeCache cache(database.handle_.get());
  ByteView rest = bytes_;
  const int result = sqlite3changeset_apply_strm(
      database.handle_.get(), take_from, &rest, nullptr,
      [](void*, int, sqlite3_changeset_iter*) { return SQLITE_CHANGESET_ABORT; }, nullptr);
  if (result == SQLITE_ABORT) {
    throw Error(Fault::damaged, "{} differs from the cluster's keystore; restart this replica",
                database.path().string());
  }
  database.check(result);
  // The table `meta` has no primary key, so patches leave it out.
  add_to_row_count(database, key_changes(-1).added_rows);
}

Patch::Devices Patch::devices(Database& database, const LastImport& before) const {
  KeyChanges changes = key_changes(before.hidden_number());
  Devices devices{.edited = std::move(changes.devices), .downlinks = std::move(changes.downlinks)};
  if (before.phase == ImportPhase::staging &&
      LastImport::read(database).phase == ImportPhase::committed) {
    Staging staging(database);
    const std::vector<DeviceId> replaced = staging.replaced_devices();
    std::ranges::set_difference(staging.staged_devices(), replaced,
                                std::back_inserter(devices.added));
    devices.edited.insert(devices.edited.end(), replaced.begin(), replaced.end());
  }
  sort_and_deduplicate(devices.edited);
  sort_and_deduplicate(devices.downlinks);
  return devices;
}

Patch::KeyChanges Patch::key_changes(std::int64_t hidden_import) const {
  KeyChanges changes;
  ByteView rest = bytes_;
  sqlite3_changeset_iter* change = nullptr;
  int result = sqlite3changeset_start_strm(&change, take_from, &rest);
  const std::unique_ptr<sqlite3_changeset_iter, int (*)(sqlite3_changeset_iter*)> owner(
      change, sqlite3changeset_finalize);
  while (change != nullptr && (result = sqlite3changeset_next(change)) == SQLITE_ROW) {
    const char* table = nullptr;
    int columns = 0, operation = 0;
    sqlite3changeset_op(change, &table, &columns, &operation, nullptr);
    if (std::string_view(table) == "downlinks")
      changes.downlinks.push_back(device_of(change, operation));
    if (std::string_view(table) != "keys") continue;
    if (operation == SQLITE_INSERT) ++changes.added_rows;
    if (operation == SQLITE_DELETE) --changes.added_rows;
    sqlite3_value* import_number = nullptr;
    // This leaves it null in a deletion, or in a patch from before there was such a column.
    sqlite3changeset_new(change, kImportNumberColumn, &import_number);
    if (import_number != nullptr && sqlite3_value_int64(import_number) == hidden_import) continue;
    changes.devices.push_back(device_of(change, operation));
  }
  if (result == SQLITE_DONE) return changes;
  throw Error(Fault::unavailable, "cannot read a change of the keys: {}", sqlite3_errstr(result));
}

}  // namespace slicegate::keystore
