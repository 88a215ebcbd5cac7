// A keystore in a scratch folder, on a clock that the test moves.
#pragma once

#include <atomic>

#include "keystore/keystore.h"
#include "tests/support/folder.h"
#include "tests/support/meter.h"

namespace slicegate::test {

struct Store {
  Store() : Store(std::filesystem::temp_directory_path()) {}
  explicit Store(const Path& parent) : folder(parent) {
    keystore::Vault::create(path, sealing_key);
    reopen();
  }

  void reopen() {
    keys.reset();
    vault.emplace(path, sealing_key, clock());
    keys.emplace(*vault, &table.emplace());
  }

  Clock clock() {
    return [this] { return now.load(); };
  }
  void pass(Duration time) { now = now.load() + time; }

  keystore::ImportReport import(const std::vector<keystore::NewKey>& rows,
                                const keystore::ImportOptions& options = {}) {
    return keys->import(rows, options, "test");
  }

  Folder folder;
  Path path = folder / "keystore.db";
  SecretKey sealing_key = SecretKey::generate();
  std::atomic<Time> now = from_micros(1'800'000'000'000'000);
  std::optional<keystore::Vault> vault;
  std::optional<keystore::KeyTable> table;
  std::optional<keystore::Keystore> keys;
};

}  // namespace slicegate::test
