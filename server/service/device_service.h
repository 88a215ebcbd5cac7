// Devices and their keys, and the diagnosis of their frames. Reading needs the view role, and the
// rest the admin role.
#pragma once

#include "keystore/keystore.h"
#include "server/pipeline/interfaces.h"
#include "server/service/principal.h"
#include "util/limited_log.h"

namespace slicegate::service {

using keystore::DeviceId;
using DeviceIds = std::span<const DeviceId>;

struct DeviceStatus {
  keystore::Device device;
  std::vector<pipeline::Activity> activity;  // one for each of the device's versions
  std::string group;
};

struct DeviceQuery {
  DeviceId first;
  std::size_t limit;  // of the devices to look at, before the filters
  std::optional<Duration> silent_for;
  bool on_old_version;
  keystore::GroupNames groups;  // empty for all
  keystore::Labels labels;      // a device must have all of them
};

struct DevicePage {
  std::vector<DeviceStatus> devices;
  std::optional<DeviceId> next;
};

struct ExplainedRefusal {
  pipeline::Refusal refusal;
  std::string hint;  // a likely cause, or empty
};

// The progress of key rotations, as counts of devices.
struct RotationProgress {
  std::uint64_t devices = 0;
  std::uint64_t rotating = 0;        // those with two key versions
  std::uint64_t on_new_version = 0;  // rotating, with a frame accepted under the newer version
  std::uint64_t pending = 0;         // rotating, and still being sent the key over the air
  std::uint64_t never_listened = 0;  // pending, and has never sent a listening uplink
};

class DeviceService {
 public:
  static constexpr std::size_t kMaxPage = 10'000;

  DeviceService(keystore::Keystore& keystore, pipeline::Diagnosis& diagnosis)
      : keystore_(keystore), diagnosis_(diagnosis) {}

  // Imports or rotates. Conflicts are in the report, and are not thrown.
  keystore::ImportReport import(const Principal& caller, std::span<const keystore::NewKey> keys,
                                const keystore::ImportOptions& options);

  // These return how many devices changed.
  std::size_t set_disabled(const Principal& caller, DeviceIds ids, bool disabled);
  std::size_t retire(const Principal& caller, DeviceIds ids, std::optional<std::uint8_t> version,
                     bool is_forced);
  std::size_t remove(const Principal& caller, DeviceIds ids);
  std::size_t update(const Principal& caller, DeviceIds ids, const keystore::DeviceUpdate& changes);
  // Returns the devices that retire() would leave with a version that they have never used.
  std::vector<DeviceId> check_retire(const Principal& caller, DeviceIds ids,
                                     std::optional<std::uint8_t> version);

  DeviceStatus get(const Principal& caller, DeviceId id);
  DevicePage list(const Principal& caller, const DeviceQuery& query);
  RotationProgress rotation_progress(const Principal& caller, const keystore::GroupNames& groups);
  std::vector<pipeline::Inspection> inspect(const Principal& caller, ByteView datagram);
  std::vector<ExplainedRefusal> refusals(const Principal& caller);

 private:
  using VisitKey = std::function<void(const keystore::LiveKey&, const pipeline::Activity&)>;

  // Visits the devices' live keys that `is_wanted` accepts, a page at a time.
  void visit_keys(DeviceIds ids, const Scope& scope, bool (*is_wanted)(const keystore::LiveKey&),
                  const VisitKey& visit);
  std::vector<keystore::VersionId> keys_in_use(DeviceIds ids, const Scope& scope);
  void warn_of_devices_that_never_listened(std::span<const keystore::NewKey> keys,
                                           const Scope& scope, keystore::ImportReport& report);
  Scope narrow(const keystore::Actor& actor, const keystore::GroupNames& groups) const;
  std::vector<DeviceStatus> with_activity(std::vector<keystore::Device> devices);
  std::string hint_for_unknown(DeviceId id, const Scope& scope);

  keystore::Keystore& keystore_;
  pipeline::Diagnosis& diagnosis_;
  LimitedLog import_log_{Level::info, 5}, rotation_log_{Level::info, 5};
};

}  // namespace slicegate::service
