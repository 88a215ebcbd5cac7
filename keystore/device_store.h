// Reads and edits the devices that exist; importer.h adds them. Safe to use from any thread.
//
// An edit changes all of its devices or none, and is stored together with its audit entry. Every
// function treats a device outside the given scope as one that does not exist.
#pragma once

#include "keystore/group_store.h"
#include "keystore/labels.h"
#include "keystore/rows.h"

namespace slicegate::keystore {

using KeyCheck = std::array<std::uint8_t, 4>;

// Returns the first four bytes of SHA-256 over the id and the key.
KeyCheck key_check(DeviceId id, ByteView key);

struct Version {
  std::uint8_t number;
  crypto::Cipher cipher;
  crypto::BlockOrder block_order;
  KeyCheck check;
  std::optional<std::uint32_t> floor;
  Time created_at;
  std::optional<Time> retires_at;
  bool over_the_air;
};

struct Device {
  DeviceId id;
  std::string name;
  Usage usage;
  bool disabled;
  std::vector<Version> versions;  // the live ones, oldest first
  GroupNumber group;
  Labels labels;
};

struct LiveKey : VersionId {
  bool is_newest, over_the_air;
};

// The over-the-air keys that have had a frame accepted, sorted. Any other such key is pending.
using KeysInUse = std::span<const VersionId>;

// A change to a device's name, group or labels. What is not set stays as it is.
struct DeviceUpdate {
  std::optional<std::string> name, group;
  Labels labels;  // an empty value removes its key
};

// Looks up the names and labels of many devices, one at a time. Not thread-safe. Destroy it soon,
// since writers may wait for it.
class DetailsReader {
 public:
  DetailsReader(KeystoreFile& file, const Scope& scope) : file_(file), scope_(scope) {}

  // Returns null if there is no such device. The row is valid until the next call.
  const Row* find(DeviceId id);

 private:
  KeystoreFile& file_;
  const Scope& scope_;
  std::optional<KeystoreFile::Reader> reader_;
  std::optional<Rows> rows_;
  History history_;
  std::size_t lookups_ = 0;
};

class DeviceStore {
 public:
  // Changes a device's rows in place, and may be called again for the same device. If it throws,
  // no device changes.
  using Edit = std::function<void(DeviceId, History&)>;

  DeviceStore(KeystoreFile& file, ChangeLog& changes, const AuditLog& audit, GroupStore& groups)
      : file_(file), changes_(changes), audit_(audit), groups_(groups) {}

  // These return how many devices changed, and throw Error if one does not exist. Retiring and
  // moving are refused while a key is pending; pass nullopt as `in_use` to retire all the same.
  // Deleting and moving cancel the device's downlinks.
  std::size_t set_disabled(std::span<const DeviceId> ids, bool disabled, const Actor& actor);
  std::size_t retire(std::span<const DeviceId> ids, std::optional<std::uint8_t> version,
                     const Actor& actor, std::optional<KeysInUse> in_use = KeysInUse());
  std::size_t remove(std::span<const DeviceId> ids, const Actor& actor);
  std::size_t update(std::span<const DeviceId> ids, const DeviceUpdate& changes, const Actor& actor,
                     KeysInUse in_use = {});
  // Returns how many devices changed. With an empty `action`, there is no audit entry.
  std::size_t edit(std::span<const DeviceId> ids, const Actor& actor, std::string_view action,
                   Urgency urgency, const Edit& edit_one);

  // Returns up to `limit` devices in order, from that id on.
  std::vector<Device> list(DeviceId first, std::size_t limit, const Scope& scope);
  std::optional<Device> get(DeviceId id, const Scope& scope);
  // Calls visit(id, live versions) for some devices from that id on. Returns the id to go on from,
  // or nothing at the end.
  std::optional<DeviceId> scan_versions(DeviceId first, const Scope& scope,
                                        const std::function<void(DeviceId, std::size_t)>& visit);
  // Returns the live keys of the devices, in the order of the ids.
  std::vector<LiveKey> live_keys(std::span<const DeviceId> ids, const Scope& scope);
  // Returns the ids that no device has.
  std::vector<DeviceId> find_unknown(std::span<const DeviceId> ids, const Scope& scope);
  // For each framed device that retire() would change, returns the version that would remain.
  std::vector<VersionId> remaining_after_retire(std::span<const DeviceId> ids,
                                                std::optional<std::uint8_t> version,
                                                const Scope& scope);

 private:
  KeystoreFile& file_;
  ChangeLog& changes_;
  const AuditLog& audit_;
  GroupStore& groups_;
};

}  // namespace slicegate::keystore
