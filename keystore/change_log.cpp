#include "keystore/change_log.h"

#include <algorithm>

#include "util/error.h"
#include "util/log.h"

namespace slicegate::keystore {

// Listeners get a large change in pieces, so that a small one can be applied in between.
constexpr std::size_t kDevicesPerNotification = 32768;

bool ChangeLog::commit(const Change& change) {
  const bool is_kept = store(change);
  try {
    await_replicas(change);
  } catch (const Error& error) {
    if (change.confirmation == Confirmation::required) throw;
    log(Level::debug, "{}", error.what());
  }
  return is_kept;
}

void ChangeLog::notify(const ChangeScope& scope) const {
  ChangeScope piece = scope;
  std::span<const DeviceId> rest = scope.devices;
  do {
    piece.devices = rest.first(std::min(rest.size(), kDevicesPerNotification));
    rest = rest.subspan(piece.devices.size());
    for (const Listener& listener : listeners_) listener(piece);
    piece.downlinks = {};
  } while (!rest.empty());
}

LocalChangeLog::LocalChangeLog(KeystoreFile& file, DiskReserve* reserve)
    : file_(file), reserve_(reserve) {
  const KeystoreFile::Writer writer = file.write();
  with_disk_space(Urgency::urgent, [&] { upgrade_schema(writer.database); });
}

bool LocalChangeLog::store(const Change& change) {
  bool is_kept = false;
  KeystoreFile::Writer writer = file_.write();
  with_disk_space(change.urgency, [&] {
    Transaction transaction(writer.database);
    is_kept = change.write(writer.database);
    if (is_kept) transaction.commit();
  });
  writer.lock.unlock();
  notify(change.scope);
  return is_kept;
}

void LocalChangeLog::with_disk_space(Urgency urgency, const std::function<void()>& write) {
  if (reserve_ == nullptr) return write();
  if (urgency == Urgency::urgent) return reserve_->run_urgent_write(write);
  const auto lock = reserve_->lock_for_ordinary_write();
  write();
}

void sort_and_deduplicate(std::vector<DeviceId>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

}  // namespace slicegate::keystore
