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
  std::ranges::copy(some, static_cast<std::uint8_t*>(data));
  rest = rest.subspan(some.size());
  *size = static_cast<int>(some.size());
  return SQLITE_OK;
}

// A patch has its rows in no order, so with SQLite's usual 2 MB each would read and write a page.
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

std::optional<Patch> Patch::of(Database& database, const Vault::Work& work) {
  const LargeCache cache(database.handle_.get());
  sqlite3_session* handle = nullptr;
  database.check(sqlite3session_create(database.handle_.get(), "main", &handle));
  const std::unique_ptr<sqlite3_session, void (*)(sqlite3_session*)> session(handle,
                                                                             sqlite3session_delete);
  database.check(sqlite3session_attach(handle, nullptr));
  if (!work()) return std::nullopt;
  Bytes bytes;
  database.check(sqlite3session_patchset_strm(handle, append_to, &bytes));
  return Patch(std::move(bytes));
}

void Patch::apply(Database& database) const {
  const LargeCache cache(database.handle_.get());
  Transaction transaction(database);
  ByteView rest = bytes_;
  database.check(sqlite3changeset_apply_strm(
      database.handle_.get(), take_from, &rest, nullptr,
      [](void*, int, sqlite3_changeset_iter*) { return SQLITE_CHANGESET_ABORT; }, nullptr));
  // The table `meta` has no primary key, so no patch speaks of it.
  std::int64_t added = 0;
  for_each_key_row([&](DeviceId, bool is_new) { added += is_new ? 1 : 0; });
  Statement(database, "UPDATE meta SET key_rows = key_rows + ?").with(added).step();
  transaction.commit();
}

std::vector<DeviceId> Patch::devices() const {
  std::vector<DeviceId> ids;
  for_each_key_row([&](DeviceId id, bool) { ids.push_back(id); });
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

void Patch::for_each_key_row(const std::function<void(DeviceId, bool)>& visit) const {
  ByteView rest = bytes_;
  sqlite3_changeset_iter* change = nullptr;
  int result = sqlite3changeset_start_strm(&change, take_from, &rest);
  const std::unique_ptr<sqlite3_changeset_iter, int (*)(sqlite3_changeset_iter*)> owner(
      change, sqlite3changeset_finalize);
  while (change != nullptr && (result = sqlite3changeset_next(change)) == SQLITE_ROW) {
    const char* table = nullptr;
    int columns = 0, operation = 0;
    sqlite3changeset_op(change, &table, &columns, &operation, nullptr);
    if (std::string_view(table) != "keys") continue;
    sqlite3_value* id = nullptr;
    (operation == SQLITE_INSERT ? sqlite3changeset_new : sqlite3changeset_old)(change, 0, &id);
    visit(crypto::big_endian(
              crypto::read_word(static_cast<const std::uint8_t*>(sqlite3_value_blob(id)))),
          operation == SQLITE_INSERT);
  }
  if (result == SQLITE_DONE) return;
  throw Error(Fault::unavailable, "cannot read a change of the keys: {}", sqlite3_errstr(result));
}

}  // namespace slicegate::keystore
