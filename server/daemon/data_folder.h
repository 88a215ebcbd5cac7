// The folder that holds all of a daemon's state, which stays locked while this object exists.
#pragma once

#include <memory>
#include <mutex>

#include "keystore/keystore.h"
#include "server/journal/disk.h"
#include "util/data_files.h"

namespace slicegate::daemon {

class DataFolder {
 public:
  // Creates the folder if need be. With no `given_key`, the sealing key is kept in the folder.
  // Throws Error if another process has the folder.
  DataFolder(Path path, std::optional<SecretKey> given_key);
  // Calls `give_files_to_owner`, so that a command that fails leaves no file of root's either.
  ~DataFolder();

  // Gives what root has written to the folder's owner. Throws Error.
  void give_files_to_owner() const;

  Path operator/(std::string_view name) const { return path_ / name; }
  [[nodiscard]] int descriptor() const { return folder_.get(); }

  [[nodiscard]] SecretKey sealing_key() const;
  // Creates the keystore on the first start. Throws Error for a replica's folder.
  std::unique_ptr<keystore::LocalKeystore> open_keystore(DiskReserve& reserve);
  [[nodiscard]] std::unique_ptr<journal::Disk> open_journal(keystore::KeystoreFile& keystore,
                                                            DiskReserve* reserve = nullptr) const;
  // Moves the keystore and the journal into a new folder within this one, and returns that.
  [[nodiscard]] Path set_aside(std::string_view prefix) const;
  // Returns whether the key is kept in the folder.
  bool change_sealing_key(keystore::Keystore& keystore, const SecretKey& key,
                          std::string_view actor);

  // A token file that was lost is issued again, so whoever owns the folder is never locked out.
  void issue_admin_token(keystore::TokenStore& tokens) const;

 private:
  void create_keystore() const;

  Path path_;
  std::optional<SecretKey> given_key_;
  Descriptor folder_;
  std::mutex key_change_mutex_;
};

}  // namespace slicegate::daemon
