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
    keystore::KeystoreFile::create(path, sealing_key);
    reopen();
  }

  void reopen() { keystore.emplace(path, sealing_key, nullptr, clock()); }

  keystore::KeystoreFile& file() { return keystore->file; }
  keystore::KeyTable& table() { return keystore->table; }
  keystore::Keystore& stores() { return keystore->stores; }
  keystore::DeviceStore& devices() { return stores().devices; }

  Clock clock() {
    return [this] { return now.load(); };
  }
  void pass(Duration time) { now = now.load() + time; }

  keystore::ImportReport import(const std::vector<keystore::NewKey>& rows,
                                const keystore::ImportOptions& options = {}) {
    return stores().importer.run(rows, options, {"test"});
  }

  Folder folder;
  Path path = folder / "keystore.db";
  SecretKey sealing_key = SecretKey::generate();
  std::atomic<Time> now = from_micros(1'800'000'000'000'000);
  std::optional<keystore::LocalKeystore> keystore;
};

}  // namespace slicegate::test
