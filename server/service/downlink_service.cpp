#include "server/service/downlink_service.h"

#include "util/text.h"

namespace slicegate::service {
namespace {

constexpr std::size_t kEventsPerRead = 4096;

std::string watch_name(const std::string& consumer) {
  require_simple_name("consumer", consumer);
  return consumer + std::string(kWatchSuffix);
}

}  // namespace

// The cursors get another id than those of messages, so that one is never taken for the other.
DownlinkService::DownlinkService(keystore::Keystore& keystore, journal::Feed& feed,
                                 std::uint64_t journal_id)
    : keystore_(keystore), feed_(feed), cursors_(~journal_id) {}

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
    const std::size_t rows = before < 0 ? std::min(limit, kMaxBatch) : kMaxBatch;
    before = after;
    page.downlinks = keystore_.downlinks.list(device, after, rows, scope);
  }
  if (page.downlinks.size() > limit) page.downlinks.resize(limit);
  if (!page.downlinks.empty()) {
    page.next = page.downlinks.back().number;
  } else if (device && is_first_page && !keystore_.devices.get(*device, scope)) {
    throw Error(Fault::not_found, "there is no device {}", to_hex(*device));
  }
  return page;
}

std::int64_t DownlinkService::start_of(const Principal& caller, const WatchOptions& options) {
  const keystore::Actor& actor = caller.require(Role::send);
  keystore_.changes.refresh();
  const std::int64_t end = keystore_.downlinks.index().last_event();
  std::int64_t start = options.is_from_oldest ? keystore_.downlinks.last_deleted_event() : end;
  if (options.cursor) start = static_cast<std::int64_t>(cursors_.parse(*options.cursor, end));
  if (options.consumer.empty()) return start;

  ConsumerNamespace consumers(keystore_, feed_, actor);
  const std::string name = watch_name(options.consumer);
  const std::optional<journal::Sequence> known = consumers.find(name);
  if (!known) consumers.set(name, start, cursors_);
  if (!known || options.cursor || options.is_from_oldest) return start;
  // A backup's consumers may be a little newer than its keystore.
  return std::min(static_cast<std::int64_t>(*known), end);
}

void DownlinkService::commit(const Principal& caller, const std::string& consumer,
                             const std::string& cursor) {
  ConsumerNamespace consumers(keystore_, feed_, caller.require(Role::send));
  keystore_.changes.refresh();
  const std::int64_t end = keystore_.downlinks.index().last_event();
  consumers.set(watch_name(consumer), cursors_.parse(cursor, end), cursors_);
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
