#include "keystore/keystore.h"

#include "keystore/loading.h"
#include "util/error.h"
#include "util/log.h"

namespace slicegate::keystore {

void Keystore::maintain() {
  grace.retire_expired();
  importer.clean_up();
  grace.start_noted();
  downlinks.maintain();
  tokens.store_last_uses_if_due();
}

void Keystore::flush() {
  try {
    grace.start_noted();
  } catch (const Error& error) {
    log(Level::warning, "{}; grace periods start with the devices' next frames", error.what());
  }
  tokens.store_last_uses(Duration::zero());
}

void Keystore::change_sealing_key(const SecretKey& sealing_key, std::string_view actor) {
  const Bytes box = file.keys().seal(sealing_key);
  changes.commit({[&](Database& database) {
    store_sealed_data_key(database, box);
    audit.append(database, actor, "change sealing key", "");
    return true;
  }});
}

LocalKeystore::LocalKeystore(const Path& path, const SecretKey& sealing_key, DiskReserve* reserve,
                             CheckedClock clock)
    : file(path, sealing_key, std::move(clock)), changes(file, reserve) {
  // The count may be damaged, which loading finds.
  table.reserve(
      std::min<std::uint64_t>(file.read().database().query_number("SELECT key_rows FROM meta"),
                              std::filesystem::file_size(path) / sizeof(Row::sealed_key)));
  const TableOf only_table = [this](DeviceId) { return &table; };
  load_keys(file, only_table);
  changes.subscribe(
      [this, only_table](const ChangeScope& scope) { reload_keys(file, scope, only_table); });
}

}  // namespace slicegate::keystore
