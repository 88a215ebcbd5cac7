#include "keystore/downlink_store.h"

#include "proto/frame/downlink.h"
#include "util/error.h"
#include "util/packing.h"
#include "util/text.h"

namespace slicegate::keystore {
namespace {

// Sealed data opens only as this downlink of this device.
Bytes downlink_binding(const Downlink& downlink) {
  return Packer().put(downlink.device, downlink.id).bytes;
}

Bytes unseal_data(const KeystoreFile& file, const Downlink& downlink) {
  Bytes box = downlink.sealed_data;
  if (box.size() != downlink.data_bytes + SecretKey::kOverheadBytes ||
      !file.keys().downlinks.open(box, downlink_binding(downlink))) {
    throw Error(Fault::damaged,
                "{} is damaged: a downlink for device {} fails its check; cancel it",
                file.path().string(), to_hex(downlink.device));
  }
  const ByteView data = SecretKey::text_of(box);
  return {data.begin(), data.end()};
}

DownlinkId unused_id(std::span<const Downlink> listed) {
  for (;;) {
    std::array<std::uint8_t, sizeof(DownlinkId)> random;
    fill_nonce(random);
    const DownlinkId id = std::bit_cast<DownlinkId>(random) & ~1U;
    if (id != 0 && std::ranges::count(listed, id, &Downlink::id) == 0) return id;
  }
}

std::optional<QueueResult> refuse_if_invalid(const NewDownlink& wanted) {
  if (wanted.data.size() > frame::kMaxDownlinkDataBytes) {
    return {{QueueOutcome::invalid,
             fmt::format("a downlink has at most {} bytes", frame::kMaxDownlinkDataBytes)}};
  }
  if (wanted.lifetime <= Duration::zero() || wanted.lifetime > DownlinkStore::kLongestLifetime) {
    return {
        {QueueOutcome::invalid, fmt::format("a downlink expires after more than 0s and at most {}",
                                            format_duration(DownlinkStore::kLongestLifetime))}};
  }
  if (wanted.idempotency_key.size() > DownlinkStore::kMaxIdempotencyKeyBytes) {
    return {{QueueOutcome::invalid, fmt::format("an idempotency key has at most {} bytes",
                                                DownlinkStore::kMaxIdempotencyKeyBytes)}};
  }
  return std::nullopt;
}

template <class Item>
std::vector<DeviceId> devices_of(std::span<Item> items) {
  std::vector<DeviceId> devices(items.size());
  std::ranges::transform(items, devices.begin(), &std::remove_const_t<Item>::device);
  return devices;
}

}  // namespace

struct DownlinkStore::Recipient {
  DeviceId id;
  GroupNumber group;
  Usage usage;
  bool disabled;
  bool has_downlinks = false;

  // Returns those of the devices that exist in the scope, in order.
  static std::vector<Recipient> read(Rows keys, std::vector<DeviceId> ids, const Scope& scope,
                                     DownlinkRows& rows) {
    sort_and_deduplicate(ids);
    std::vector<Recipient> found;
    keys.read_all(ids, [&](const Row& row) {
      if (!row.is_live() || !scope.includes(row.group) ||
          (!found.empty() && found.back().id == row.id))
        return;
      found.push_back({row.id, row.group, row.usage, row.disabled});
    });
    for (const DeviceId id : rows.find_listed(ids)) {
      if (Recipient* recipient = find(found, id)) recipient->has_downlinks = true;
    }
    return found;
  }

  static Recipient* find(std::span<Recipient> all, DeviceId id) {
    const auto found = std::ranges::lower_bound(all, id, {}, &Recipient::id);
    return found != all.end() && found->id == id ? &*found : nullptr;
  }
};

StateCounts DownlinkStore::commit(std::vector<DeviceId> devices, Urgency urgency,
                                  Confirmation confirmation, const Write& write) {
  sort_and_deduplicate(devices);
  StateCounts counts{};
  const auto write_rows = [&](Database& database) {
    DownlinkRows rows(database, file_.clock()());
    write(database, rows);
    counts = rows.changes();
    return rows.finish();
  };
  changes_.commit({write_rows, {.downlinks = devices}, urgency, confirmation});
  const std::lock_guard lock(mutex_);
  std::ranges::transform(state_counts_, counts, state_counts_.begin(), std::plus());
  return counts;
}

StateCounts DownlinkStore::changes() const {
  const std::lock_guard lock(mutex_);
  return state_counts_;
}

void DownlinkStore::audit(Database& database, const Actor& actor, std::string_view action,
                          std::span<const DownlinkStatus> changed) const {
  if (changed.empty()) return;
  std::vector<DeviceId> devices = devices_of(changed);
  sort_and_deduplicate(devices);
  std::vector<GroupNumber> groups(changed.size());
  std::ranges::transform(changed, groups.begin(), &DownlinkStatus::group);
  audit_.append(
      database, actor.name, action,
      fmt::format("{} for {}", count_of(changed.size(), "downlink"), describe_devices(devices)),
      Scope(std::move(groups)));
}

// A replica that fails to confirm is no error here, since the caller would then queue it all again.
std::vector<QueueResult> DownlinkStore::queue(std::span<const NewDownlink> downlinks,
                                              const Actor& actor) {
  std::vector<QueueResult> results;
  const auto write = [&](Database& database, DownlinkRows& rows) {
    results.clear();
    std::vector<Recipient> recipients =
        Recipient::read({database, file_.keys()}, devices_of(downlinks), actor.scope, rows);
    std::vector<DownlinkStatus> queued;
    for (const NewDownlink& wanted : downlinks) {
      Recipient* device = Recipient::find(recipients, wanted.device);
      results.push_back(queue_one(rows, wanted, device));
      if (results.back().outcome == QueueOutcome::queued)
        queued.push_back({.device = wanted.device, .group = device->group});
    }
    audit(database, actor, "queue downlinks", queued);
  };
  commit(devices_of(downlinks), Urgency::ordinary, Confirmation::optional, write);
  return results;
}

QueueResult DownlinkStore::queue_one(DownlinkRows& rows, const NewDownlink& wanted,
                                     Recipient* device) const {
  if (std::optional<QueueResult> refusal = refuse_if_invalid(wanted)) return *refusal;
  if (device == nullptr || (wanted.group && device->group != *wanted.group))
    return {QueueOutcome::unknown_device, "there is no device " + to_hex(wanted.device)};
  if (device->usage == Usage::raw) {
    return {QueueOutcome::wrong_usage,
            fmt::format("device {} is raw, and takes no downlinks", to_hex(device->id))};
  }
  if (device->disabled)
    return {QueueOutcome::disabled, fmt::format("device {} is disabled", to_hex(device->id))};
  const std::vector<Downlink> listed =
      device->has_downlinks ? rows.read(device->id) : std::vector<Downlink>();
  // The hash tells whether a repeated idempotency key comes with the same data. It covers the
  // device and that key, so that the file does not show which downlinks have equal data.
  const auto data_hash = static_cast<std::int64_t>(
      wanted.idempotency_key.empty()
          ? 0
          : file_.keys().downlink_hashes.fingerprint(Packer()
                                                         .put(wanted.device)
                                                         .put_list(wanted.idempotency_key)
                                                         .put_raw(wanted.data)
                                                         .bytes));
  for (const Downlink& each : listed) {
    if (wanted.idempotency_key.empty() || each.idempotency_key != wanted.idempotency_key ||
        each.group != device->group)
      continue;
    if (each.data_hash == data_hash) return {QueueOutcome::repeated, "", each.id, each.state};
    return {QueueOutcome::invalid,
            "the device has a downlink with this idempotency key and other data"};
  }
  const auto open = static_cast<std::size_t>(std::ranges::count_if(listed, &Downlink::is_open));
  if (open >= limits_.open_per_device) {
    return {QueueOutcome::queue_full,
            fmt::format("the queue of device {} is full, with {}; wait, or cancel some",
                        to_hex(wanted.device), count_of(open, "downlink"))};
  }
  if (rows.open() >= limits_.open) {
    return {QueueOutcome::queue_full, fmt::format("the daemon's queues are full, with {}",
                                                  count_of(limits_.open, "downlink"))};
  }
  for (std::size_t ended = listed.size() - open; const Downlink& each : listed) {
    if (each.is_open() || ended <= limits_.ended_per_device) continue;
    rows.remove(each);
    --ended;
  }

  Downlink downlink{{wanted.device, unused_id(listed), DownlinkState::queued, false, device->group,
                     std::string(wanted.idempotency_key)}};
  downlink.data_bytes = wanted.data.size();
  downlink.data_hash = data_hash;
  downlink.expires_at = file_.clock()() + wanted.lifetime;
  downlink.sealed_data.resize(wanted.data.size() + SecretKey::kOverheadBytes);
  copy_bytes(wanted.data, SecretKey::text_of(downlink.sealed_data).data());
  file_.keys().downlinks.seal(downlink.sealed_data, downlink_binding(downlink));
  QueueResult result{QueueOutcome::queued, "", downlink.id, downlink.state};
  rows.add(std::move(downlink));
  device->has_downlinks = true;
  return result;
}

std::size_t DownlinkStore::cancel(std::span<const DownlinkName> names, const Actor& actor) {
  const auto write = [&](Database& database, DownlinkRows& rows) {
    std::vector<Recipient> recipients =
        Recipient::read({database, file_.keys()}, devices_of(names), actor.scope, rows);
    std::vector<DownlinkStatus> cancelled;
    for (const auto& [device, id] : names) {
      if (Recipient::find(recipients, device) == nullptr) {
        throw Error(Fault::not_found, "there is no device {}; nothing was changed", to_hex(device));
      }
      bool is_known = !id;
      for (const Downlink& each : rows.read(device)) {
        if ((id && each.id != id) || !actor.scope.includes(each.group)) continue;
        is_known = true;
        if (each.is_open()) cancelled.push_back(each);
      }
      if (!is_known) {
        throw Error(Fault::not_found, "device {} has no downlink {:08x}; nothing was changed",
                    to_hex(device), *id);
      }
      rows.cancel(device, id);
    }
    audit(database, actor, "cancel downlinks", cancelled);
  };
  const StateCounts counts =
      commit(devices_of(names), Urgency::urgent, Confirmation::required, write);
  return counts[static_cast<std::size_t>(DownlinkState::cancelled)];
}

void DownlinkStore::draw(std::span<DownlinkRequest> requests) {
  commit(devices_of(requests), Urgency::ordinary, Confirmation::unneeded,
         [&](Database&, DownlinkRows& rows) {
           const Time now = file_.clock()();
           for (DownlinkRequest& request : requests) {
             rows.edit(request.device, [&](std::span<Downlink> downlinks) {
               const Downlink* drawn =
                   apply_uplink(downlinks, request.listening, request.may_draw, now);
               request.drawn_id = drawn != nullptr ? drawn->id : 0;
               if (drawn != nullptr) request.drawn_data = unseal_data(file_, *drawn);
             });
           }
         });
}

std::vector<Downlink> DownlinkStore::list(std::optional<DeviceId> device, std::int64_t& after,
                                          std::size_t limit, const Scope& scope) {
  auto reader = file_.read();
  const IdBytes id = id_bytes(device.value_or(0));
  Statement query(
      reader.database(),
      fmt::format("SELECT * FROM downlinks WHERE number > ?1 {} ORDER BY number LIMIT ?3",
                  device ? "AND device_id = ?2" : ""));
  std::vector<Downlink> found;
  for (query.with(after, ByteView(id), static_cast<std::int64_t>(limit)); query.step();) {
    Downlink downlink = decode_downlink(query);
    after = downlink.number;
    if (scope.includes(downlink.group)) found.push_back(std::move(downlink));
  }
  return found;
}

std::vector<DownlinkEvent> DownlinkStore::events(std::int64_t& after, std::size_t limit,
                                                 const Scope& scope) {
  auto reader = file_.read();
  Statement query(reader.database(),
                  "SELECT * FROM downlink_events WHERE number > ? ORDER BY number LIMIT ?");
  std::vector<DownlinkEvent> found;
  for (query.with(after, static_cast<std::int64_t>(limit)); query.step();) {
    DownlinkEvent event = decode_downlink_event(query);
    after = event.number;
    if (scope.includes(event.group)) found.push_back(std::move(event));
  }
  return found;
}

std::int64_t DownlinkStore::last_deleted_event() {
  return file_.read().database().query_number(
      "SELECT coalesce((SELECT min(number) - 1 FROM downlink_events), last_event) FROM "
      "downlink_totals");
}

}  // namespace slicegate::keystore
