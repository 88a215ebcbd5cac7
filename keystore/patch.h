// What one transaction did to a vault, in a form that does the same to its other copies: a patchset
// of SQLite's session extension. Everything here throws Error.
#pragma once

#include <optional>

#include "keystore/new_key.h"
#include "keystore/vault.h"

namespace slicegate::keystore {

class Patch {
 public:
  explicit Patch(Bytes bytes) : bytes_(std::move(bytes)) {}

  // Within a transaction. Nothing, if the work is not to be kept.
  static std::optional<Patch> of(Database& database, const Vault::Work& work);

  // To a copy that is as the first was before the work. All or nothing.
  void apply(Database& database) const;

  // Those whose rows it changes, in order.
  [[nodiscard]] std::vector<DeviceId> devices() const;
  [[nodiscard]] ByteView bytes() const { return bytes_; }

 private:
  void for_each_key_row(const std::function<void(DeviceId, bool is_new)>& visit) const;

  Bytes bytes_;
};

}  // namespace slicegate::keystore
