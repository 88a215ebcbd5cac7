#include "keystore/device_store.h"

#include <sodium.h>

#include <algorithm>

#include "crypto/bytes.h"
#include "keystore/downlink_rows.h"
#include "util/error.h"

namespace slicegate::keystore {
namespace {

[[noreturn]] void refuse_unknown(DeviceId id) {
  throw Error(Fault::not_found, "there is no device {}; nothing was changed", to_hex(id));
}

void read_in_scope(Rows& rows, DeviceId id, const Scope& scope, History& history) {
  rows.read(id, history);
  if (history.is_outside(scope)) history.rows.clear();
}

bool has_pending_key(History& history, KeysInUse in_use) {
  const Row& newest = *history.newest_live();
  return newest.over_the_air &&
         !std::ranges::binary_search(in_use, VersionId{newest.id, newest.version});
}

void update_labels(Row& row, const Labels& changes) {
  Labels labels = decode_labels(row.labels);
  for (const auto& [key, value] : changes) {
    if (value.empty()) {
      labels.erase(key);
    } else {
      labels[key] = value;
    }
  }
  if (labels.size() > kMaxLabels) {
    throw Error(Fault::invalid, "device {} would have more than {} labels; nothing was changed",
                to_hex(row.id), kMaxLabels);
  }
  row.labels = encode_labels(labels);
}

// The rows must come in order.
void add_if_live(const Rows& rows, const Row& row, std::vector<Device>& devices) {
  if (!row.is_live()) return;
  if (devices.empty() || devices.back().id != row.id)
    devices.push_back({row.id, {}, row.usage, row.disabled});
  crypto::Key root = rows.unseal(row);
  Version version{row.version, row.cipher, row.block_order,
                  key_check(row.id, std::span(root.bytes).first(crypto::key_bytes(row.cipher)))};
  crypto::wipe(&root, sizeof root);
  if (row.first_counter > 0) version.floor = static_cast<std::uint32_t>(row.first_counter - 1);
  version.created_at = from_micros(row.created_at);
  if (row.retires_at) version.retires_at = from_micros(*row.retires_at);
  version.over_the_air = row.over_the_air;
  devices.back().name = row.name;
  devices.back().group = row.group;
  devices.back().labels = decode_labels(row.labels);
  devices.back().versions.push_back(version);
}

}  // namespace

KeyCheck key_check(DeviceId id, ByteView key) {
  std::array<std::uint8_t, sizeof id + sizeof(crypto::Key)> text{};
  crypto::write_word(text.data(), crypto::big_endian(id));
  std::ranges::copy(key, &text[sizeof id]);
  std::array<std::uint8_t, crypto_hash_sha256_BYTES> hash;
  crypto_hash_sha256(hash.data(), text.data(), sizeof id + key.size());
  crypto::wipe(text.data(), text.size());
  return {hash[0], hash[1], hash[2], hash[3]};
}

const Row* DetailsReader::find(DeviceId id) {
  constexpr std::size_t kLookupsPerRead = 1024;
  if (lookups_++ % kLookupsPerRead == 0) {
    rows_.reset();
    reader_.emplace(file_);
    rows_.emplace(reader_->database(), file_.keys());
  }
  read_in_scope(*rows_, id, scope_, history_);
  return history_.newest_live();
}

std::size_t DeviceStore::edit(std::span<const DeviceId> ids, const Actor& actor,
                              std::string_view action, Urgency urgency, const Edit& edit_one) {
  std::vector<DeviceId> sorted(ids.begin(), ids.end());
  sort_and_deduplicate(sorted);
  std::vector<DeviceId> changed;
  const auto write = [&](Database& database) {
    changed.clear();
    Rows rows(database, file_.keys());
    Staging staging(database);
    DownlinkRows downlinks(database, file_.clock()());
    History before, after;
    std::set<GroupNumber> groups;
    for (const DeviceId id : sorted) {
      read_in_scope(rows, id, actor.scope, before);
      edit_one(id, after = before);
      if (after.rows == before.rows) continue;
      changed.push_back(id);
      groups.insert({before.group(), after.group()});
      if (downlinks.open() > 0 && (after.live_count() == 0 || after.group() != before.group()))
        downlinks.cancel(id);
      staging.prepare_edit(id);
      for (std::size_t i = 0; i < after.rows.size(); ++i) {
        if (after.rows[i] != before.rows[i]) rows.write(after.rows[i]);
      }
    }
    if (changed.empty()) return false;
    downlinks.finish();
    if (action.empty()) return true;
    audit_.append(database, actor.name, action, describe_devices(changed),
                  Scope({groups.begin(), groups.end()}));
    return true;
  };
  changes_.commit({.write = write, .scope = {.devices = sorted}, .urgency = urgency});
  return changed.size();
}

std::size_t DeviceStore::set_disabled(std::span<const DeviceId> ids, bool disabled,
                                      const Actor& actor) {
  const Urgency urgency = disabled ? Urgency::urgent : Urgency::ordinary;
  return edit(ids, actor, disabled ? "disable" : "enable", urgency,
              [&](DeviceId id, History& history) {
                if (history.live_count() == 0) refuse_unknown(id);
                for (Row& row : history.rows) row.disabled = disabled && row.is_live();
              });
}

std::size_t DeviceStore::retire(std::span<const DeviceId> ids, std::optional<std::uint8_t> version,
                                const Actor& actor, std::optional<KeysInUse> in_use) {
  return edit(
      ids, actor, in_use ? "retire" : "retire by force", Urgency::urgent,
      [&](DeviceId id, History& history) {
        if (history.live_count() == 0) refuse_unknown(id);
        Row* row = version ? history.find(*version) : history.oldest_live();
        if (row == nullptr) {
          throw Error(Fault::not_found, "device {} has no key version {}; nothing was changed",
                      to_hex(id), *version);
        }
        if (!row->is_live()) return;
        if (in_use && has_pending_key(history, *in_use)) {
          throw Error(Fault::conflict,
                      "device {} has a key pending over the air, and may hold either version; wait "
                      "until it uses the new one, or add --force; nothing was changed",
                      to_hex(id));
        }
        if (history.live_count() > 1) return history.retire(*row);
        if (version || history.rows.size() == 1) {
          throw Error(
              Fault::conflict,
              "key version {} is the only one of device {}; rotate first, or disable or delete "
              "the device; nothing was changed",
              row->version, to_hex(id));
        }
      });
}

std::size_t DeviceStore::remove(std::span<const DeviceId> ids, const Actor& actor) {
  return edit(ids, actor, "delete", Urgency::urgent, [&](DeviceId id, History& history) {
    if (history.rows.empty()) refuse_unknown(id);
    history.rows.back().group = history.group();
    for (Row& row : history.rows) {
      if (!row.is_live()) continue;
      row.destroy(KeyState::deleted);
      row.name.clear();
      row.labels.clear();
    }
  });
}

std::size_t DeviceStore::update(std::span<const DeviceId> ids, const DeviceUpdate& changes,
                                const Actor& actor, KeysInUse in_use) {
  if (changes.name) validate_name(*changes.name);
  std::size_t bytes_each = changes.name ? changes.name->size() : 0;
  for (const auto& [key, value] : changes.labels) {
    validate_label(key, value);
    bytes_each += key.size() + value.size();
  }
  // The update is one transaction, which a cluster also holds in memory.
  constexpr std::size_t kMaxBytes = 256 << 20;
  if (bytes_each * ids.size() > kMaxBytes) {
    throw Error(Fault::over_limit, "one call can set {} of names and labels; name fewer devices",
                format_size(kMaxBytes));
  }
  const GroupNumber group = changes.group ? groups_.obtain_one(*changes.group, actor) : 0;
  const std::string action = changes.group ? "move to " + *changes.group : "set";
  return edit(ids, actor, action, Urgency::ordinary, [&](DeviceId id, History& history) {
    if (history.live_count() == 0) refuse_unknown(id);
    if (changes.group && group != history.group() && has_pending_key(history, in_use)) {
      throw Error(Fault::conflict,
                  "device {} has a key pending over the air; move it once it uses that key; "
                  "nothing was changed",
                  to_hex(id));
    }
    for (Row& row : history.rows) {
      if (!row.is_live()) continue;
      if (changes.name) row.name = *changes.name;
      if (changes.group) row.group = group;
      update_labels(row, changes.labels);
    }
  });
}

std::optional<DeviceId> DeviceStore::scan_versions(
    DeviceId first, const Scope& scope, const std::function<void(DeviceId, std::size_t)>& visit) {
  constexpr std::size_t kDevicesPerScan = 10'000;
  auto reader = file_.read();
  std::map<DeviceId, std::size_t> versions;
  const auto count = [&](const Row& row) {
    if (row.is_live()) ++versions[row.id];
  };
  const std::optional<DeviceId> next =
      Rows(reader.database(), file_.keys())
          .scan(first, kDevicesPerScan, count,
                [&](DeviceId, GroupNumber group) { return scope.includes(group); });
  for (const auto& [id, live] : versions) visit(id, live);
  return next;
}

std::vector<LiveKey> DeviceStore::live_keys(std::span<const DeviceId> ids, const Scope& scope) {
  auto reader = file_.read();
  Rows rows(reader.database(), file_.keys());
  History history;
  std::vector<LiveKey> keys;
  for (const DeviceId id : ids) {
    read_in_scope(rows, id, scope, history);
    for (const Row& row : history.rows) {
      if (row.is_live())
        keys.push_back({{id, row.version}, &row == history.newest_live(), row.over_the_air});
    }
  }
  return keys;
}

std::vector<DeviceId> DeviceStore::find_unknown(std::span<const DeviceId> ids, const Scope& scope) {
  auto reader = file_.read();
  Rows rows(reader.database(), file_.keys());
  History history;
  std::vector<DeviceId> unknown;
  for (const DeviceId id : ids) {
    read_in_scope(rows, id, scope, history);
    if (history.live_count() == 0) unknown.push_back(id);
  }
  return unknown;
}

std::vector<VersionId> DeviceStore::remaining_after_retire(std::span<const DeviceId> ids,
                                                           std::optional<std::uint8_t> version,
                                                           const Scope& scope) {
  auto reader = file_.read();
  Rows rows(reader.database(), file_.keys());
  History history;
  std::vector<VersionId> remaining;
  for (const DeviceId id : ids) {
    read_in_scope(rows, id, scope, history);
    Row* row = version ? history.find(*version) : history.oldest_live();
    if (history.live_count() < 2 || row == nullptr || !row->is_live()) continue;
    history.retire(*row);
    if (row->usage == Usage::framed) remaining.push_back({id, history.newest_live()->version});
  }
  return remaining;
}

// Other groups, deleted devices and staged rows may fill a long stretch, so it is read in several
// transactions.
std::vector<Device> DeviceStore::list(DeviceId first, std::size_t limit, const Scope& scope) {
  constexpr std::size_t kLeastDevicesPerRead = 1000;
  std::vector<Device> devices;
  for (std::optional<DeviceId> next = first; next && devices.size() < limit;) {
    auto reader = file_.read();
    Rows rows(reader.database(), file_.keys());
    next = rows.scan(
        *next, std::max(limit - devices.size(), kLeastDevicesPerRead),
        [&](const Row& row) { add_if_live(rows, row, devices); },
        [&](DeviceId, GroupNumber group) { return scope.includes(group); });
  }
  devices.resize(std::min(devices.size(), limit));
  return devices;
}

std::optional<Device> DeviceStore::get(DeviceId id, const Scope& scope) {
  auto reader = file_.read();
  Rows rows(reader.database(), file_.keys());
  std::vector<Device> devices;
  rows.read_all({&id, 1}, [&](const Row& row) { add_if_live(rows, row, devices); });
  if (devices.empty() || !scope.includes(devices.front().group)) return std::nullopt;
  return std::move(devices.front());
}

}  // namespace slicegate::keystore
