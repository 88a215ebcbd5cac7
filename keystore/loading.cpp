#include "keystore/loading.h"

#include <future>
#include <map>

#include "keystore/rows.h"
#include "util/error.h"

namespace slicegate::keystore {
namespace {

// Unsealing takes as long as reading, so it runs beside it.
class Loader {
 public:
  Loader(Vault& vault, const TableOf& table_of) : rows_(vault), table_of_(table_of) {}

  Rows& rows() { return rows_; }

  void add(const Row& row) {
    // A device's rows go together.
    if (read_.size() >= kRowsAtOnce && row.id != read_.back().id) hand_over();
    read_.push_back(row);
  }

  void finish() {
    hand_over();
    loading_.get();
  }

 private:
  static constexpr std::size_t kRowsAtOnce = 8192;

  void hand_over() {
    if (loading_.valid()) loading_.get();
    loading_ = std::async(std::launch::async, [this, rows = std::exchange(read_, {})] {
      std::map<KeyTable*, KeyEntries> entries;
      for (const Row& row : rows) {
        KeyEntries& some = entries[table_of_(row.id)];
        if (some.empty()) some.reserve(rows.size());  // growing would leave keys behind
        some.push_back(row.entry(row.is_live() ? rows_.unseal(row) : crypto::Key{}));
      }
      for (const auto& [table, some] : entries) table->reserve(some.size()), table->apply(some);
    });
  }

  Rows rows_;
  const TableOf& table_of_;
  std::vector<Row> read_;
  std::future<void> loading_;
};

}  // namespace

void load_keys(Vault& vault, const TableOf& table_of) {
  Loader loader(vault, table_of);
  std::int64_t left = vault.database().query_number("SELECT key_rows FROM meta");
  loader.rows().scan(
      0, [&](const Row& row) { return loader.add(row), true; },
      [&](DeviceId id) { return --left, table_of(id) != nullptr; });
  loader.finish();
  if (left == 0) return;
  throw Error(Fault::damaged, "{} is damaged: it has lost or gained keys; restore a backup",
              vault.database().path().string());
}

void reload_keys(Vault& vault, std::span<const DeviceId> ids, const TableOf& table_of) {
  const Transaction one_lock_for_all(vault.database());
  Loader loader(vault, table_of);
  History history;
  for (const DeviceId id : ids) {
    if (table_of(id) == nullptr) continue;
    loader.rows().read(id, history);
    for (const Row& row : history.rows) loader.add(row);
  }
  loader.finish();
}

}  // namespace slicegate::keystore
