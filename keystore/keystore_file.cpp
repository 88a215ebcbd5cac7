#include "keystore/keystore_file.h"

#include <fcntl.h>

#include "util/error.h"

namespace slicegate::keystore {
namespace {

constexpr std::int64_t kApplicationId = 0x534c4b53;  // "SLKS"
constexpr std::int64_t kSchemaVersion = 2;
constexpr std::size_t kMaxIdleReaders = 4;

// Times are microseconds since 1970. Ids are big-endian bytes, so that they sort as numbers.
// SQLite does not notice a changed or missing row, hence the checksums and the count.
constexpr const char* kFirstSchema = R"(
  CREATE TABLE meta (
    sealed_data_key BLOB NOT NULL, journal_id INTEGER NOT NULL, key_rows INTEGER NOT NULL);
  CREATE TABLE keys (
    device_id BLOB NOT NULL,
    version INTEGER NOT NULL,
    cipher TEXT NOT NULL,
    usage TEXT NOT NULL,
    state TEXT NOT NULL,             -- live, retired or deleted
    disabled INTEGER NOT NULL,
    sealed_key BLOB,                 -- only while live
    fingerprint INTEGER NOT NULL,
    first_counter INTEGER NOT NULL,  -- one above the floor
    name TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    grace INTEGER,                   -- how long the older version outlives this one's first frame
    retires_at INTEGER,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (device_id, version)) WITHOUT ROWID;
  CREATE INDEX keys_retiring ON keys (retires_at) WHERE retires_at IS NOT NULL;
  CREATE TABLE fingerprints (
    fingerprint INTEGER PRIMARY KEY, usage TEXT NOT NULL, first_device INTEGER NOT NULL);
  CREATE TABLE tokens (
    hash BLOB PRIMARY KEY, name TEXT NOT NULL, roles INTEGER NOT NULL,
    created_at INTEGER NOT NULL, revoked_at INTEGER, checksum INTEGER NOT NULL);
  CREATE TABLE audit (
    number INTEGER PRIMARY KEY, at INTEGER NOT NULL,
    actor TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL);
)";

// Version 2 adds the block order, groups, labels, downlinks, and what large imports need, which
// staging.h explains. A `scope` is encoded by keystore::Scope.
constexpr const char* kSecondSchema = R"(
  ALTER TABLE keys ADD COLUMN import_number INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE keys ADD COLUMN reversed_blocks INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE keys ADD COLUMN group_number INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE keys ADD COLUMN labels BLOB;
  ALTER TABLE keys ADD COLUMN over_the_air INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE tokens ADD COLUMN scope BLOB;
  ALTER TABLE tokens ADD COLUMN expires_at INTEGER;
  ALTER TABLE tokens ADD COLUMN last_used_at INTEGER;
  ALTER TABLE audit ADD COLUMN scope BLOB;
  CREATE TABLE device_groups (
    number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, silent_after INTEGER,
    revision INTEGER NOT NULL, checksum INTEGER NOT NULL);
  ALTER TABLE fingerprints ADD COLUMN import_number INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE replaced_keys (
    device_id, version, cipher, usage, state, disabled, sealed_key, fingerprint, first_counter,
    name, created_at, grace, retires_at, checksum, import_number, reversed_blocks, group_number,
    labels, over_the_air, PRIMARY KEY (device_id, version)) WITHOUT ROWID;
  CREATE TABLE edited_devices (device_id BLOB PRIMARY KEY) WITHOUT ROWID;
  CREATE TABLE last_import (
    only_row INTEGER PRIMARY KEY, number INTEGER NOT NULL, phase INTEGER NOT NULL,
    position INTEGER NOT NULL);
  INSERT INTO last_import VALUES (1, 0, 0, 0);
  CREATE TABLE downlinks (
    device_id BLOB NOT NULL,
    number INTEGER NOT NULL,         -- of the event that queued it
    id INTEGER NOT NULL,
    state INTEGER NOT NULL,          -- a DownlinkState
    may_have_reached INTEGER NOT NULL,
    group_number INTEGER NOT NULL,
    data_bytes INTEGER NOT NULL,
    sealed_data BLOB,                -- only until it ends
    data_hash INTEGER NOT NULL,
    idempotency_key TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    last_event INTEGER NOT NULL,
    PRIMARY KEY (device_id, number)) WITHOUT ROWID;
  CREATE INDEX downlinks_by_age ON downlinks (number);
  CREATE INDEX downlinks_expiring ON downlinks (expires_at) WHERE state < 2;
  CREATE TABLE downlink_events (
    number INTEGER PRIMARY KEY, device_id BLOB NOT NULL, id INTEGER NOT NULL,
    state INTEGER NOT NULL, may_have_reached INTEGER NOT NULL, group_number INTEGER NOT NULL,
    idempotency_key TEXT NOT NULL, at INTEGER NOT NULL);
  CREATE TABLE downlink_totals (
    only_row INTEGER PRIMARY KEY, open INTEGER NOT NULL, last_event INTEGER NOT NULL);
  INSERT INTO downlink_totals VALUES (1, 0, 0);
  PRAGMA user_version = 2;
)";

KeyHierarchy read_keys(Database& database, const SecretKey& sealing_key) {
  const std::string file = database.path().string();
  if (database.query_number("PRAGMA application_id") != kApplicationId) {
    throw Error(Fault::damaged, "{} is not a Slicegate keystore; restore a backup", file);
  }
  require_known_format(file, database.query_number("PRAGMA user_version"), kSchemaVersion);
  Statement query(database, "SELECT sealed_data_key FROM meta");
  if (!query.step())
    throw Error(Fault::damaged, "{} has lost its data key; restore a backup", file);
  return KeyHierarchy::open({query.bytes(0).begin(), query.bytes(0).end()}, sealing_key, file);
}

}  // namespace

void store_sealed_data_key(Database& database, ByteView sealed_data_key) {
  Statement(database, "UPDATE meta SET sealed_data_key = ?").with(sealed_data_key).step();
}

void upgrade_schema(Database& database) {
  if (database.query_number("PRAGMA user_version") == kSchemaVersion) return;
  Transaction transaction(database);
  database.execute(kSecondSchema);
  transaction.commit();
}

void KeystoreFile::create(const Path& path, const SecretKey& sealing_key,
                          const KeyHierarchy& keys) {
  const Path draft = path.string() + ".draft";
  open_file(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  {
    Database database(draft);
    // The file then shrinks again after an import that has filled the disk.
    database.execute("PRAGMA auto_vacuum = FULL");
    Transaction transaction(database);
    database.execute(kFirstSchema);
    database.execute(kSecondSchema);
    database.execute(fmt::format("PRAGMA application_id = {}", kApplicationId).c_str());
    const Bytes box = keys.seal(sealing_key);
    Statement(database, "INSERT INTO meta VALUES (?, 0, 0)").with(ByteView(box)).step();
    transaction.commit();
  }
  rename_durably(draft, path);
}

void KeystoreFile::make_standalone(const Path& path, ByteView sealed_data_key,
                                   std::uint64_t journal_id) {
  Database database(path);
  Statement(database, "UPDATE meta SET sealed_data_key = ?, journal_id = ?")
      .with(sealed_data_key, static_cast<std::int64_t>(journal_id))
      .step();
}

KeystoreFile::KeystoreFile(const Path& path, const SecretKey& sealing_key, CheckedClock clock)
    : clock_(std::move(clock)), writer_(path), keys_(read_keys(writer_, sealing_key)) {}

KeystoreFile::Reader::Reader(KeystoreFile& file) : file_(file), lock_(file.mutex_) {
  {
    const std::lock_guard lock(file.idle_mutex_);
    std::list<Database>& idle = file.idle_readers_;
    if (!idle.empty()) connection_.splice(connection_.end(), idle, idle.begin());
  }
  if (connection_.empty()) connection_.emplace_back(file.path());
  transaction_.emplace(database(), Transaction::Kind::read);
}

KeystoreFile::Reader::~Reader() {
  transaction_.reset();
  const std::lock_guard lock(file_.idle_mutex_);
  std::list<Database>& idle = file_.idle_readers_;
  if (idle.size() < kMaxIdleReaders) idle.splice(idle.begin(), connection_);
}

void KeystoreFile::copy_to(const Path& path) {
  const std::shared_lock lock(mutex_);
  Database(this->path()).copy_to(path);
}

std::uint64_t KeystoreFile::journal_id() {
  return static_cast<std::uint64_t>(read().database().query_number("SELECT journal_id FROM meta"));
}

void KeystoreFile::renew_journal_id() {
  write().database.execute("UPDATE meta SET journal_id = random() | 1");
}

}  // namespace slicegate::keystore
