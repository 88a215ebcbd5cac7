#include "server/cluster/keystore_copy.h"

#include "util/log.h"

namespace slicegate::cluster {
namespace {

using keystore::Database, keystore::Statement;

// The salt is new for each cluster, even for one that is restored from a backup of another.
std::int64_t id_of(const ClusterMetadata& metadata) {
  return static_cast<std::int64_t>(metadata.token_salt);
}

bool belongs_to(Database& database, const ClusterMetadata& metadata) {
  return database.query_number("SELECT count(*) FROM sqlite_schema WHERE name = 'replica'") > 0 &&
         Statement(database, "SELECT 1 FROM replica WHERE cluster = ?")
             .with(id_of(metadata))
             .step();
}

}  // namespace

void prepare_copy(const Path& path, const ClusterMetadata& metadata, const SecretKey& sealing_key,
                  const std::string& cluster) {
  const keystore::KeyHierarchy keys =
      keystore::KeyHierarchy::open(metadata.sealed_data_key, sealing_key, "the cluster " + cluster);
  if (std::filesystem::exists(path)) {
    if (Database database(path); belongs_to(database, metadata)) {
      // The sealing key may have been changed at another replica.
      keystore::store_sealed_data_key(database, metadata.sealed_data_key);
      return log(Level::info, "kept the copy of the keystore, at version {}",
                 read_copy_version(database));
    }
    discard_copy(path);
  }
  keystore::KeystoreFile::create(path, sealing_key, keys);
  Database database(path);
  write_copy_version(database, metadata, 0);
}

// The file is emptied and not deleted, since it also marks the folder as a replica's.
void discard_copy(const Path& path) {
  std::filesystem::remove(path.string() + "-journal");
  replace_file(path, "");
}

std::uint64_t read_copy_version(Database& database) {
  return static_cast<std::uint64_t>(database.query_number("SELECT version FROM replica"));
}

// The table has no primary key, so patches leave it out.
void write_copy_version(Database& database, const ClusterMetadata& metadata,
                        std::uint64_t version) {
  database.execute("CREATE TABLE IF NOT EXISTS replica (cluster, version); DELETE FROM replica");
  Statement(database, "INSERT INTO replica VALUES (?, ?)")
      .with(id_of(metadata), static_cast<std::int64_t>(version))
      .step();
}

void remove_copy_version(Database& database) { database.execute("DROP TABLE replica"); }

}  // namespace slicegate::cluster
