#include "server/service/downlink_service.h"

namespace slicegate::service {

constexpr std::size_t kEventsPerRead = 4096;

// The cursors get another id than those of messages, so that one is never taken for the other.
DownlinkService::DownlinkService(keystore::Keystore& keystore, std::uint64_t journal_id)
    : keystore_(keystore), cursors_(~journal_id) {}

std::vector<keystore::QueueResult> DownlinkService::queue(
    const Principal& caller, std::span<const keystore::NewDownlink> downlinks) {
  return keystore_.downlinks.queue(downlinks, caller.require(Role::send));
}

std::size_t DownlinkService::cancel(const Principal& caller,
                                    std::span<const keystore::DownlinkName> names) {
  return keystore_.downlinks.cancel(names, caller.require(Role::send));
}

DownlinkPage DownlinkService::list(const Principal& caller,
                                   std::optional<keystore::DeviceId> device, std::int64_t after,
                                   std::size_t limit) {
  const Scope& scope = caller.require(Role::send).scope;
  const bool is_first_page = after == 0;
  if (is_first_page) keystore_.changes.refresh();
  DownlinkPage page;
  // An empty page would tell a limited caller about other groups, so the search goes on.
  for (std::int64_t before = -1; page.downlinks.empty() && after != before;) {
    before = after;
    page.downlinks = keystore_.downlinks.list(device, after, std::min(limit, kMaxBatch), scope);
  }
  if (!page.downlinks.empty()) {
    page.next = page.downlinks.back().number;
  } else if (device && is_first_page && !keystore_.devices.get(*device, scope)) {
    throw Error(Fault::not_found, "there is no device {}", to_hex(*device));
  }
  return page;
}

std::int64_t DownlinkService::start_of(const Principal& caller,
                                       const std::optional<std::string>& cursor,
                                       bool is_from_oldest) {
  caller.require(Role::send);
  keystore_.changes.refresh();
  const std::int64_t end = keystore_.downlinks.index().last_event();
  if (cursor) return static_cast<std::int64_t>(cursors_.parse(*cursor, end));
  return is_from_oldest ? keystore_.downlinks.last_deleted_event() : end;
}

DownlinkChanges DownlinkService::changes(const Principal& caller, std::int64_t& position) {
  const Scope& scope = caller.require(Role::send).scope;
  const std::int64_t from = position;
  DownlinkChanges changes{keystore_.downlinks.events(position, kEventsPerRead, scope)};
  // This is read afterwards, so that it misses no deletion.
  const std::int64_t deleted = keystore_.downlinks.last_deleted_event();
  changes.has_dropped = deleted > from;
  if (position == from) position = std::max(position, deleted);
  return changes;
}

}  // namespace slicegate::service
