// Devices and their keys: sealed in SQLite, and mirrored in the key table.
//
// A change is all or nothing. It is durable, with its audit entry, before the table shows it, and
// the table shows it before the call returns. Safe to use from any thread.
#pragma once

#include <span>
#include <vector>

#include "keystore/import.h"
#include "keystore/key_table.h"
#include "keystore/vault.h"

namespace slicegate::keystore {

using KeyCheck = std::array<std::uint8_t, 4>;

// The first four bytes of SHA-256 over the id and the key.
KeyCheck key_check(DeviceId id, ByteView key);

struct Version {
  std::uint8_t number;
  crypto::Cipher cipher;
  KeyCheck check;
  std::optional<std::uint32_t> floor;
  Time created_at;
  std::optional<Time> retires_at;
};

struct Device {
  DeviceId id;
  std::string name;
  Usage usage;
  bool disabled;
  std::vector<Version> versions;  // the live ones, oldest first
};

class Keystore {
 public:
  // Loads and checks every key. A replica gives no table: its own follow the vault's changes.
  Keystore(Vault& vault, KeyTable* table);

  ImportReport import(std::span<const NewKey> keys, const ImportOptions& options,
                      std::string_view actor);

  // Each returns how many devices changed, and throws Error if one does not exist.
  std::size_t set_disabled(std::span<const DeviceId> ids, bool disabled, std::string_view actor);
  std::size_t retire(std::span<const DeviceId> ids, std::optional<std::uint8_t> version,
                     std::string_view actor);
  std::size_t remove(std::span<const DeviceId> ids, std::string_view actor);
  // To each row's last counter, for the version that it names or else for all that are live. Passes
  // over what it does not have, and returns how many devices changed.
  std::size_t raise_floors(std::span<const NewKey> floors, std::string_view actor);

  // For devices that have had a frame accepted under their newer version.
  void start_grace(std::span<const DeviceId> ids);
  void retire_expired();

  // Up to `limit` devices, in order, from that id on.
  std::vector<Device> list(DeviceId first, std::size_t limit);
  std::optional<Device> get(DeviceId id);

 private:
  std::size_t edit(std::span<const DeviceId> ids, std::string_view actor, std::string_view action,
                   const std::function<void(DeviceId, History&)>& change);

  Vault& vault_;
  KeyTable* table_;
};

}  // namespace slicegate::keystore
