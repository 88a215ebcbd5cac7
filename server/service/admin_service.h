// The daemon's status, its groups, its audit log, its sealing key and its backups.
#pragma once

#include "keystore/keystore.h"
#include "server/service/monitor.h"
#include "server/service/principal.h"

namespace slicegate::service {

class AdminService {
 public:
  AdminService(keystore::Keystore& keystore, Storage& storage, Monitor& monitor)
      : keystore_(keystore), storage_(storage), monitor_(monitor) {}

  // These two need the view role. A limited caller's status has only the daemon's facts, and what
  // is counted for its own groups.
  [[nodiscard]] Stats status(const Principal& caller) const;
  [[nodiscard]] std::vector<GroupStats> list_groups(const Principal& caller) const;

  void set_silent_after(const Principal& caller, const std::string& group,
                        std::optional<Duration> silent_after);
  // Returns one page of the entries whose numbers are above `after`, and that concern only the
  // caller's groups.
  [[nodiscard]] std::vector<keystore::AuditEntry> audit_log(const Principal& caller,
                                                            std::uint64_t after) const;

  // These two need an admin for all groups. The first returns as Storage::change_sealing_key does.
  bool change_sealing_key(const Principal& caller, const SecretKey& key);
  void back_up(const Principal& caller, const data_files::SendPiece& send);

 private:
  keystore::Keystore& keystore_;
  Storage& storage_;
  Monitor& monitor_;
  std::atomic<int> backups_ = 0;
};

}  // namespace slicegate::service
