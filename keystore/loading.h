// From the stored rows to key tables. Both need the vault locked, and throw Error at damage.
#pragma once

#include <functional>

#include "keystore/key_table.h"
#include "keystore/vault.h"

namespace slicegate::keystore {

// Null for a device whose keys are not wanted.
using TableOf = std::function<KeyTable*(DeviceId)>;

void load_keys(Vault& vault, const TableOf& table_of);
// For devices whose rows have changed, in order of id.
void reload_keys(Vault& vault, std::span<const DeviceId> ids, const TableOf& table_of);

}  // namespace slicegate::keystore
