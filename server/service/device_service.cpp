#include "server/service/device_service.h"

#include "util/text.h"

namespace slicegate::service {
namespace {

bool matches(const DeviceStatus& status, const DeviceQuery& query, Time now) {
  const std::vector<pipeline::Activity>& activity = status.activity;
  if (!std::ranges::includes(status.device.labels, query.labels)) return false;
  if (query.on_old_version && (activity.size() < 2 || activity[1].highest_counter)) return false;
  if (!query.silent_for) return true;
  const auto is_recent = [&](const pipeline::Activity& each) {
    return each.highest_counter && each.last_seen > now - *query.silent_for;
  };
  return status.device.usage == keystore::Usage::framed &&
         std::ranges::none_of(activity, is_recent);
}

}  // namespace

keystore::ImportReport DeviceService::import(const Principal& caller,
                                             std::span<const keystore::NewKey> keys,
                                             const keystore::ImportOptions& options) {
  const keystore::Actor& actor = caller.require(Role::admin);
  // Whoever chooses a key can read the device's traffic, also after the device has moved on.
  if (options.over_the_air && !caller.is_operator() &&
      std::ranges::any_of(keys, &keystore::NewKey::key_bytes)) {
    throw Error(Fault::denied,
                "only an admin for all groups may supply a key over the air; leave it out, and the "
                "daemon makes one");
  }
  keystore::ImportReport report = keystore_.importer.run(keys, options, actor);
  if (options.over_the_air && report.conflicting == 0)
    warn_of_devices_that_never_listened(keys, actor.scope, report);
  LimitedLog& history = options.rotate ? rotation_log_ : import_log_;
  const char* action = options.rotate ? "rotation" : "import";
  if (report.applied) {
    history.write("{} by {}: {} new, {} updated, {} unchanged", action, actor.name, report.added,
                  report.updated, report.unchanged);
  } else if (!options.dry_run) {
    history.write("{} by {}: refused for {}", action, actor.name,
                  count_of(report.conflicting, "conflict"));
  }
  return report;
}

std::size_t DeviceService::set_disabled(const Principal& caller, DeviceIds ids, bool disabled) {
  return keystore_.devices.set_disabled(ids, disabled, caller.require(Role::admin));
}

std::size_t DeviceService::retire(const Principal& caller, DeviceIds ids,
                                  std::optional<std::uint8_t> version, bool is_forced) {
  const keystore::Actor& actor = caller.require(Role::admin);
  if (is_forced) return keystore_.devices.retire(ids, version, actor, std::nullopt);
  return keystore_.devices.retire(ids, version, actor, keys_in_use(ids, actor.scope));
}

std::size_t DeviceService::remove(const Principal& caller, DeviceIds ids) {
  return keystore_.devices.remove(ids, caller.require(Role::admin));
}

std::size_t DeviceService::update(const Principal& caller, DeviceIds ids,
                                  const keystore::DeviceUpdate& changes) {
  const keystore::Actor& actor = caller.require(Role::admin);
  return keystore_.devices.update(ids, changes, actor,
                                  keys_in_use(changes.group ? ids : DeviceIds(), actor.scope));
}

std::vector<DeviceId> DeviceService::check_retire(const Principal& caller, DeviceIds ids,
                                                  std::optional<std::uint8_t> version) {
  const Scope& scope = caller.require(Role::admin).scope;
  std::vector<DeviceId> never_used;
  while (!ids.empty()) {
    const DeviceIds page = ids.first(std::min(ids.size(), kMaxPage));
    ids = ids.subspan(page.size());
    const std::vector<keystore::VersionId> keys =
        keystore_.devices.remaining_after_retire(page, version, scope);
    const std::vector<pipeline::Activity> activity = diagnosis_.activity(keys);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (!activity[i].highest_counter) never_used.push_back(keys[i].device);
    }
  }
  return never_used;
}

DeviceStatus DeviceService::get(const Principal& caller, DeviceId id) {
  const Scope& scope = caller.require(Role::view).scope;
  if (const auto device = keystore_.devices.get(id, scope)) return with_activity({*device}).front();
  const std::string hint = hint_for_unknown(id, scope);
  throw Error(Fault::not_found, "there is no device {}{}{}", to_hex(id), hint.empty() ? "" : "; ",
              hint);
}

DevicePage DeviceService::list(const Principal& caller, const DeviceQuery& query) {
  const Scope scope = narrow(caller.require(Role::view), query.groups);
  const std::size_t limit = std::min(query.limit, kMaxPage);
  std::vector<keystore::Device> devices = keystore_.devices.list(query.first, limit + 1, scope);
  DevicePage page;
  if (devices.size() > limit) {
    page.next = devices.back().id;
    devices.pop_back();
  }
  page.devices = with_activity(std::move(devices));
  const Time now = system_time();
  std::erase_if(page.devices, [&](const DeviceStatus& each) { return !matches(each, query, now); });
  return page;
}

std::vector<pipeline::Inspection> DeviceService::inspect(const Principal& caller,
                                                         ByteView datagram) {
  const Scope& scope = caller.require(Role::view).scope;
  std::vector<pipeline::Inspection> inspections = diagnosis_.inspect(datagram);
  for (auto& [verdict, explanation, header] : inspections) {
    if (verdict == frame::Verdict::malformed) continue;
    if (scope.is_limited() && !keystore_.devices.get(header->device_id, scope))
      verdict = frame::Verdict::unknown_device;
    if (verdict != frame::Verdict::unknown_device) continue;
    const std::string hint = hint_for_unknown(header->device_id, scope);
    explanation = fmt::format("no device has the id {}; {}", to_hex(header->device_id),
                              hint.empty() ? "it was never imported, or has been deleted" : hint);
  }
  return inspections;
}

std::vector<ExplainedRefusal> DeviceService::refusals(const Principal& caller) {
  const Scope& scope = caller.require(Role::view).scope;
  std::vector<ExplainedRefusal> explained;
  for (const pipeline::Refusal& refusal : diagnosis_.refusals()) {
    // A limited caller sees a refusal only if the device was its own then, and still is.
    if (scope.is_limited() && !(refusal.group && scope.includes(*refusal.group) &&
                                keystore_.devices.get(refusal.header->device_id, scope))) {
      continue;
    }
    std::string& hint = explained.emplace_back(ExplainedRefusal{refusal}).hint;
    if (refusal.verdict == frame::Verdict::unknown_device) {
      const DeviceId id = refusal.header->device_id;
      hint = keystore_.devices.get(id, scope)
                 ? "the device was added later, or is outside the groups of the gateway's token"
                 : hint_for_unknown(id, scope);
    } else if (refusal.verdict == frame::Verdict::counter_reused) {
      hint = "the device seems to have restarted its counter; see `device show`";
    }
  }
  return explained;
}

Scope DeviceService::narrow(const keystore::Actor& actor,
                            const keystore::GroupNames& groups) const {
  keystore_.groups.require_in_scope(groups, actor);
  return keystore_.groups.all()->narrow(actor.scope, groups);
}

std::vector<DeviceStatus> DeviceService::with_activity(std::vector<keystore::Device> devices) {
  std::vector<keystore::VersionId> keys;
  for (const keystore::Device& device : devices) {
    for (const keystore::Version& version : device.versions)
      keys.push_back({device.id, version.number});
  }
  const std::vector<pipeline::Activity> activity = diagnosis_.activity(keys);
  std::vector<DeviceStatus> statuses;
  const std::shared_ptr<const keystore::Groups> groups = keystore_.groups.all();
  auto next = activity.begin();
  for (keystore::Device& device : devices) {
    const auto first = std::exchange(next, next + std::ssize(device.versions));
    std::string group(groups->name_of(device.group));
    statuses.push_back({std::move(device), {first, next}, std::move(group)});
  }
  return statuses;
}

std::string DeviceService::hint_for_unknown(DeviceId id, const Scope& scope) {
  const DeviceId reversed = crypto::big_endian(id);
  if (!keystore_.devices.get(reversed, scope)) return {};
  return fmt::format("{} exists, which is this id with its bytes reversed", to_hex(reversed));
}

}  // namespace slicegate::service
