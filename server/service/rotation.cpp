// The parts of DeviceService that follow a rotation. Whether a key is in use is known only to the
// replay windows, so these join the keystore with the pipeline.

#include "server/service/device_service.h"
#include "util/text.h"

namespace slicegate::service {

using keystore::LiveKey, pipeline::Activity;

void DeviceService::visit_keys(DeviceIds ids, const Scope& scope, bool (*is_wanted)(const LiveKey&),
                               const VisitKey& visit) {
  while (!ids.empty()) {
    const DeviceIds page = ids.first(std::min(ids.size(), kMaxPage));
    ids = ids.subspan(page.size());
    std::vector<LiveKey> keys = keystore_.devices.live_keys(page, scope);
    std::erase_if(keys, std::not_fn(is_wanted));
    const std::vector<Activity> activity =
        diagnosis_.activity(std::vector<keystore::VersionId>(keys.begin(), keys.end()));
    for (std::size_t i = 0; i < keys.size(); ++i) visit(keys[i], activity[i]);
  }
}

std::vector<keystore::VersionId> DeviceService::keys_in_use(DeviceIds ids, const Scope& scope) {
  std::vector<keystore::VersionId> in_use;
  visit_keys(
      ids, scope, [](const LiveKey& key) { return key.over_the_air; },
      [&](const LiveKey& key, const Activity& activity) {
        if (activity.highest_counter) in_use.push_back(key);
      });
  std::ranges::sort(in_use);
  return in_use;
}

// The rotation has been made by now, so a failure here must not hide its report.
void DeviceService::warn_of_devices_that_never_listened(std::span<const keystore::NewKey> keys,
                                                        const Scope& scope,
                                                        keystore::ImportReport& report) {
  std::vector<DeviceId> ids(keys.size()), deaf;
  std::ranges::transform(keys, ids.begin(), &keystore::NewKey::id);
  keystore::sort_and_deduplicate(ids);
  bool has_listened = false;
  try {
    visit_keys(
        ids, scope, [](const LiveKey&) { return true; },
        [&](const LiveKey& key, const Activity& activity) {
          has_listened |= activity.has_listened;
          if (key.is_newest && !std::exchange(has_listened, false)) deaf.push_back(key.device);
        });
  } catch (const Error& error) {
    return report.warnings.push_back(
        {keys.front().line, fmt::format("cannot tell which devices listen: {}", error.what())});
  }
  if (deaf.empty()) return;
  report.warnings.push_back({std::ranges::find(keys, deaf.front(), &keystore::NewKey::id)->line,
                             fmt::format("{} (the first is {}) never sent a listening uplink; a "
                                         "device gets its key only once it does",
                                         count_of(deaf.size(), "device"), to_hex(deaf.front()))});
}

RotationProgress DeviceService::rotation_progress(const Principal& caller,
                                                  const keystore::GroupNames& groups) {
  const Scope scope = narrow(caller.require(Role::view), groups);
  RotationProgress progress;
  for (std::optional<DeviceId> next = 0; next;) {
    std::vector<DeviceId> rotating;
    next = keystore_.devices.scan_versions(*next, scope, [&](DeviceId id, std::size_t versions) {
      ++progress.devices;
      if (versions > 1) rotating.push_back(id);
    });
    progress.rotating += rotating.size();
    bool has_listened = false;
    visit_keys(
        rotating, scope, [](const LiveKey&) { return true; },
        [&](const LiveKey& key, const Activity& activity) {
          if (!key.is_newest) {
            has_listened = activity.has_listened;
          } else if (activity.highest_counter) {
            ++progress.on_new_version;
          } else if (key.over_the_air) {
            ++progress.pending;
            if (!has_listened) ++progress.never_listened;
          }
        });
  }
  return progress;
}

}  // namespace slicegate::service
