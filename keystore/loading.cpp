#include "keystore/loading.h"

#include <future>
#include <map>

#include "keystore/rows.h"
#include "util/error.h"

namespace slicegate::keystore {
namespace {

// Unsealing takes as long as reading, so a second thread unseals while the first reads on.
class Loader {
 public:
  Loader(Database& database, const KeyHierarchy& keys, const TableOf& table_of)
      : rows_(database, keys), table_of_(table_of) {}

  Rows& rows() { return rows_; }

  void add(const Row& row) {
    // A device's rows are applied together.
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
        if (some.empty()) some.reserve(rows.size());  // growing would leave unwiped copies
        some.push_back(row.entry(row.is_live() ? rows_.unseal(row) : crypto::Key{}));
      }
      for (const auto& [table, some] : entries) table->apply(some);
    });
  }

  Rows rows_;
  const TableOf& table_of_;
  std::vector<Row> read_;
  std::future<void> loading_;
};

}  // namespace

void load_keys(KeystoreFile& file, const TableOf& table_of) {
  constexpr std::size_t kDevicesPerRead = 1 << 17;
  const std::uint64_t writes = file.writes();
  std::int64_t left = file.read().database().query_number("SELECT key_rows FROM meta");
  for (std::optional<DeviceId> next = 0; next;) {
    auto reader = file.read();
    Loader loader(reader.database(), file.keys(), table_of);
    const auto add = [&](const Row& row) { loader.add(row); };
    next = loader.rows().scan(*next, kDevicesPerRead, add, [&](DeviceId id, GroupNumber) {
      --left;
      return table_of(id) != nullptr;
    });
    loader.finish();
  }
  // The rows can be counted only if nothing has changed meanwhile.
  if (left == 0 || file.writes() != writes) return;
  throw Error(Fault::damaged, "{} is damaged: it has lost or gained keys; restore a backup",
              file.path().string());
}

void reload_keys(KeystoreFile& file, const ChangeScope& scope, const TableOf& table_of) {
  std::vector<DeviceId> wanted;
  std::ranges::copy_if(scope.devices, std::back_inserter(wanted),
                       [&](DeviceId id) { return table_of(id) != nullptr; });
  if (wanted.empty()) return;
  auto reader = file.read();
  KeyTable* const table = table_of(wanted.front());
  if (scope.list_keys &&
      std::ranges::all_of(wanted, [&](DeviceId id) { return table_of(id) == table; })) {
    KeyEntries entries;
    if (scope.list_keys(reader.database(), wanted, entries)) return table->apply(entries);
  }
  Loader loader(reader.database(), file.keys(), table_of);
  loader.rows().read_all(wanted, [&](const Row& row) { loader.add(row); });
  loader.finish();
}

}  // namespace slicegate::keystore
