// What one transaction did to a keystore, in a form that does the same to another replica's copy.
// It is a patchset of SQLite's session extension. Every function throws Error.
#pragma once

#include "keystore/change_log.h"
#include "keystore/staging.h"

namespace slicegate::keystore {

class Patch {
 public:
  explicit Patch(Bytes bytes) : bytes_(std::move(bytes)) {}

  // Runs `write` in the open transaction, and records it. Returns nothing if it returns false.
  static std::optional<Patch> record(Database& database, const Change::Write& write);

  // Applies the patch in the open transaction, to a copy that is as the original was before it.
  void apply(Database& database) const;

  // The devices whose visible rows a patch may have changed. The lists are sorted.
  struct Devices {
    std::vector<DeviceId> edited;
    std::vector<DeviceId> added;      // a large import has given them a key, and changed no other
    std::vector<DeviceId> downlinks;  // the devices whose downlinks the patch has changed
  };
  // The database must be as the patch has left it, and `before` as it was before the patch.
  [[nodiscard]] Devices devices(Database& database, const LastImport& before) const;

  [[nodiscard]] ByteView bytes() const { return bytes_; }

 private:
  struct KeyChanges {
    std::vector<DeviceId> devices;  // without those whose rows are only staged
    std::vector<DeviceId> downlinks;
    std::int64_t added_rows = 0;  // negative if more were deleted
  };
  [[nodiscard]] KeyChanges key_changes(std::int64_t hidden_import) const;

  Bytes bytes_;
};

}  // namespace slicegate::keystore
