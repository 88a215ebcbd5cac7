// The keystore's SQLite file: its schema, and the connections to it. Safe to use from any thread,
// and every function throws Error.
//
// SQLite lets many connections read the file, or one write it. Its own lock makes waiters poll, so
// a series of short transactions would starve them. A FairMutex serves them in turn instead.
#pragma once

#include <atomic>
#include <list>

#include "keystore/database.h"
#include "keystore/key_hierarchy.h"
#include "util/checked_clock.h"
#include "util/fair_mutex.h"

namespace slicegate::keystore {

class KeystoreFile {
 public:
  // A read transaction on a connection of its own. Keep it short, since writers wait for it.
  class Reader {
   public:
    explicit Reader(KeystoreFile& file);
    ~Reader();
    [[nodiscard]] Database& database() { return connection_.front(); }

   private:
    KeystoreFile& file_;
    const std::shared_lock<FairMutex> lock_;
    std::list<Database> connection_;  // one element, borrowed from `idle_readers_`
    std::optional<Transaction> transaction_;
  };

  // The one connection that writes. Changes to a keystore in use go through ChangeLog::commit.
  struct Writer {
    std::unique_lock<FairMutex> lock;
    Database& database;
  };

  // Creates the file. After a crash it is whole or absent.
  static void create(const Path& path, const SecretKey& sealing_key, const KeyHierarchy& keys = {});
  // Makes a copy of a replica's file a single daemon's, by adding what a cluster keeps in NATS.
  static void make_standalone(const Path& path, ByteView sealed_data_key, std::uint64_t journal_id);

  // Throws if the key is not this file's (Fault::conflict), or the file is newer or damaged.
  KeystoreFile(const Path& path, const SecretKey& sealing_key,
               CheckedClock clock = CheckedClock::system());

  [[nodiscard]] Reader read() { return Reader(*this); }
  [[nodiscard]] Writer write() {
    Writer writer{std::unique_lock(mutex_), writer_};
    ++writes_;
    return writer;
  }
  // Returns how many Writers there have been.
  [[nodiscard]] std::uint64_t writes() const { return writes_; }

  // Writes a consistent copy to a file that does not exist yet.
  void copy_to(const Path& path);

  // Identifies the journal in cursors. It is 0 until there is a journal.
  std::uint64_t journal_id();
  void renew_journal_id();

  [[nodiscard]] const Path& path() const { return writer_.path(); }
  [[nodiscard]] const KeyHierarchy& keys() const { return keys_; }
  [[nodiscard]] const CheckedClock& clock() const { return clock_; }

 private:
  const CheckedClock clock_;
  FairMutex mutex_;
  Database writer_;
  std::atomic<std::uint64_t> writes_ = 0;
  const KeyHierarchy keys_;
  std::mutex idle_mutex_;
  std::list<Database> idle_readers_;
};

void store_sealed_data_key(Database& database, ByteView sealed_data_key);

// Brings a file of an earlier release to the current schema, in one transaction.
void upgrade_schema(Database& database);

}  // namespace slicegate::keystore
