#include "server/service/admin_service.h"

#include "server/service/consumer_namespace.h"
#include "util/scoped_increment.h"
#include "util/text.h"

namespace slicegate::service {

constexpr std::size_t kAuditPage = 1000;
// A backup holds a thread, and keeps the journal's files open, until its client has read it all.
constexpr int kMaxBackups = 2;
constexpr Duration kLeastSilence = std::chrono::seconds(1), kMostSilence = std::chrono::days(3650);

Stats AdminService::status(const Principal& caller) const {
  const Scope& scope = caller.require(Role::view).scope;
  Stats all = monitor_.refreshed_stats();
  if (!scope.is_limited()) return all;
  Stats own{.facts = all.facts,
            .started_at = all.started_at,
            .unready_reason = all.unready_reason,
            .udp = {all.udp.backend, all.udp.address},
            .consumers = select_consumers(all.consumers, *keystore_.groups.all(), scope),
            .groups = monitor_.count_groups(scope),
            .is_limited = true};
  for (const GroupStats& group : own.groups) own.pipeline.devices += group.devices;
  return own;
}

std::vector<GroupStats> AdminService::list_groups(const Principal& caller) const {
  return monitor_.count_groups(caller.require(Role::view).scope);
}

void AdminService::set_silent_after(const Principal& caller, const std::string& group,
                                    std::optional<Duration> silent_after) {
  const keystore::Actor& actor = caller.require(Role::admin);
  if (silent_after && (*silent_after < kLeastSilence || *silent_after > kMostSilence)) {
    throw Error(Fault::invalid, "a device can count as silent after {} to {}",
                format_duration(kLeastSilence), format_duration(kMostSilence));
  }
  keystore_.groups.set_silent_after(group, silent_after, actor);
}

std::vector<keystore::AuditEntry> AdminService::audit_log(const Principal& caller,
                                                          std::uint64_t after) const {
  const Scope& scope = caller.require(Role::admin).scope;
  // An empty page means the end, so the search goes on until there is an entry.
  for (;;) {
    std::vector<keystore::AuditEntry> page =
        keystore::read_audit_log(keystore_.file, after, kAuditPage);
    if (page.empty()) return page;
    after = page.back().number;
    std::erase_if(page, [&](const auto& entry) { return !scope.includes(entry.scope); });
    if (!page.empty()) return page;
  }
}

bool AdminService::change_sealing_key(const Principal& caller, const SecretKey& key) {
  return storage_.change_sealing_key(key, caller.require_operator().name);
}

void AdminService::back_up(const Principal& caller, const data_files::SendPiece& send) {
  const keystore::Actor& actor = caller.require_operator();
  const ScopedIncrement running(backups_);
  if (backups_ > kMaxBackups) {
    throw Error(Fault::over_limit, "{} backups are running, which is the limit", kMaxBackups);
  }
  keystore_.audit.record(actor.name, "back up", "");
  storage_.back_up(send);
}

}  // namespace slicegate::service
