#include "server/daemon/data_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "server/daemon/ownership.h"
#include "util/error.h"
#include "util/log.h"

namespace slicegate::daemon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNextSealingKey = "sealing.key.new";

}  // namespace

DataFolder::DataFolder(Path path, std::optional<SecretKey> given_key)
    : path_(std::move(path)), given_key_(std::move(given_key)) {
  make_private_folder(path_);
  folder_ = open_file(path_, O_RDONLY | O_DIRECTORY);
  if (faccessat(folder_.get(), ".", W_OK, AT_EACCESS) != 0) {
    throw_errno("cannot write to the data folder " + path_.string());
  }
  if (flock(folder_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + path_.string());
    throw Error(Fault::conflict,
                "{} is in use by another slicegate; stop it, or give another --data",
                path_.string());
  }
}

DataFolder::~DataFolder() {
  try {
    give_files_to_owner();
  } catch (const std::exception& error) {
    log_line(Level::warning, error.what());
  }
}

void DataFolder::give_files_to_owner() const { daemon::give_files_to_owner(folder_, path_); }

SecretKey DataFolder::sealing_key() const {
  if (given_key_) return *given_key_;
  const Path own = *this / data_files::kSealingKey;
  if (!fs::exists(own)) {
    throw Error(Fault::not_found,
                "there is no {}; give the key that the data was sealed with, in --sealing-key-file "
                "or --sealing-key-command",
                own.string());
  }
  return read_sealing_key(own);
}

void DataFolder::create_keystore() const {
  for (const std::string_view name : {data_files::kJournal, data_files::kRestoreDraft}) {
    if (!fs::exists(*this / name)) continue;
    throw Error(Fault::damaged, "{} is missing, though {} is there; restore a backup",
                (*this / data_files::kKeystore).string(), (*this / name).string());
  }
  const Path own = *this / data_files::kSealingKey;
  if (!given_key_ && !fs::exists(own)) {
    write_sealing_key(own, SecretKey::generate());
    log(Level::info, "made the sealing key {}; keep a copy, since backups open only with it",
        own.string());
  }
  keystore::KeystoreFile::create(*this / data_files::kKeystore, sealing_key());
}

std::unique_ptr<keystore::LocalKeystore> DataFolder::open_keystore(DiskReserve& reserve) {
  const Path path = *this / data_files::kKeystore, next = *this / kNextSealingKey;
  // Two daemons that do not share their windows would each accept the same frame.
  if (fs::exists(*this / data_files::kReplica)) {
    throw Error(Fault::conflict, "{} belongs to a cluster; give --nats-url, or another --data",
                path_.string());
  }
  if (!fs::exists(path)) create_keystore();
  std::unique_ptr<keystore::LocalKeystore> opened;
  try {
    opened = std::make_unique<keystore::LocalKeystore>(path, sealing_key(), &reserve);
    fs::remove(next);
  } catch (const Error& error) {
    if (error.fault() != Fault::conflict || given_key_ || !fs::exists(next)) throw;
    // A change of key was cut off after the keystore had taken it.
    opened = std::make_unique<keystore::LocalKeystore>(path, read_sealing_key(next), &reserve);
    rename_durably(next, *this / data_files::kSealingKey);
  }
  return opened;
}

// A journal that has vanished would let every old frame be replayed.
std::unique_ptr<journal::Disk> DataFolder::open_journal(keystore::KeystoreFile& keystore,
                                                        DiskReserve* reserve) const {
  const Path path = *this / data_files::kJournal;
  if (keystore.journal_id() != 0 && (!fs::exists(path) || fs::is_empty(path))) {
    throw Error(Fault::damaged, "{} is missing or empty; see \"Damage\" in docs/storage.md",
                path.string());
  }
  return journal::local_disk(path, reserve);
}

Path DataFolder::set_aside(std::string_view prefix) const {
  using data_files::kJournal, data_files::kKeystore;
  Path aside = *this / fmt::format("{}-{}", prefix, to_micros(system_time()));
  make_private_folder(aside);
  const std::string rollback = std::string(kKeystore) + "-journal";
  for (const std::string_view name : {kKeystore, std::string_view(rollback), kJournal}) {
    if (fs::exists(*this / name)) rename_durably(*this / name, aside / name);
  }
  return aside;
}

bool DataFolder::change_sealing_key(keystore::Keystore& keystore, const SecretKey& key,
                                    std::string_view actor) {
  const std::lock_guard lock(key_change_mutex_);
  const bool keeps_key = !given_key_;
  if (keeps_key) write_sealing_key(*this / kNextSealingKey, key);
  keystore.change_sealing_key(key, actor);
  if (keeps_key) rename_durably(*this / kNextSealingKey, *this / data_files::kSealingKey);
  return keeps_key;
}

void DataFolder::issue_admin_token(keystore::TokenStore& tokens) const {
  const Path path = *this / data_files::kAdminToken;
  if (!fs::exists(path)) replace_file(path, keystore::TokenStore::generate() + "\n");
  tokens.adopt("admin", read_token(path));
}

}  // namespace slicegate::daemon
