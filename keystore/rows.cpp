#include "keystore/rows.h"

#include <algorithm>

#include "crypto/bytes.h"
#include "util/error.h"

namespace slicegate::keystore {
namespace {

constexpr int kBlockOrderColumn = 15, kGroupColumn = 16, kLabelsColumn = 17, kOverTheAirColumn = 18,
              kColumns = 19;
constexpr std::array<std::string_view, 3> kStateNames{"live", "retired", "deleted"};

// Returns what a sealed key is bound to: the id, version, usage (0 framed, 1 raw), and the cipher's
// name padded with zeros.
std::array<std::uint8_t, 32> binding(const Row& row) {
  std::array<std::uint8_t, 32> bytes{};
  std::ranges::copy(id_bytes(row.id), bytes.begin());
  bytes[8] = row.version;
  bytes[9] = row.usage == Usage::raw ? 1 : 0;
  std::ranges::copy(crypto::name(row.cipher), bytes.begin() + 10);
  return bytes;
}

}  // namespace

Row::SealedKey seal_key(const KeyHierarchy& keys, const crypto::Key& key, const Row& row) {
  Row::SealedKey box;
  std::ranges::copy(key.bytes, SecretKey::text_of(box).begin());
  keys.rows.seal(box, binding(row));
  return box;
}

std::int64_t fingerprint_of(const KeyHierarchy& keys, const crypto::Key& key) {
  return static_cast<std::int64_t>(keys.fingerprints.fingerprint(key.bytes));
}

void Row::destroy(KeyState final_state) {
  state = final_state;
  sealed_key = {};
  disabled = over_the_air = false;
  grace = retires_at = std::nullopt;
}

void History::retire(Row& row) {
  row.destroy(KeyState::retired);
  for (Row& other : rows) {
    other.grace = other.retires_at = std::nullopt;
    other.over_the_air = false;
  }
}

Row* History::find(std::uint8_t version) {
  const auto row = std::ranges::find(rows, version, &Row::version);
  return row == rows.end() ? nullptr : &*row;
}

Row* History::oldest_live() {
  const auto row = std::ranges::find_if(rows, &Row::is_live);
  return row == rows.end() ? nullptr : &*row;
}

Row* History::newest_live() {
  const auto row = std::find_if(rows.rbegin(), rows.rend(), std::mem_fn(&Row::is_live));
  return row == rows.rend() ? nullptr : &*row;
}

std::size_t History::live_count() const {
  return static_cast<std::size_t>(std::ranges::count_if(rows, &Row::is_live));
}

GroupNumber History::group() {
  const Row* live = newest_live();
  return (live != nullptr ? *live : rows.back()).group;
}

Rows::Rows(Database& database, const KeyHierarchy& keys)
    : database_(database),
      keys_(keys),
      hidden_import_(LastImport::read(database).hidden_number()),
      select_(database, "SELECT * FROM keys WHERE device_id >= ? ORDER BY device_id, version"),
      select_replaced_(database, "SELECT * FROM replaced_keys WHERE device_id = ? AND version = ?"),
      replace_(
          database,
          "REPLACE INTO keys VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"),
      insert_(database, "INSERT OR FAIL INTO keys", kColumns) {}

DeviceId Rows::read(DeviceId id, History& history) {
  const IdBytes bytes = id_bytes(id);
  history.rows.clear();
  select_.with(ByteView(bytes));
  while (select_.step()) {
    if (const DeviceId found = id_of(select_); found != id) {
      select_.with();
      return found;
    }
    if (!decode_visible(select_, history.rows.emplace_back())) history.rows.pop_back();
  }
  return ~DeviceId{0};
}

void Rows::read_all(std::span<const DeviceId> ids, const std::function<void(const Row&)>& visit) {
  Row row;
  for_each_row_of(select_, ids, [&] {
    if (decode_visible(select_, row)) visit(row);
  });
}

bool Rows::decode_visible(const Statement& query, Row& row) {
  const bool is_hidden = query.number(kImportNumberColumn) == hidden_import_;
  if (is_hidden && !select_replaced_.with(query.bytes(0), query.number(1)).step()) return false;
  decode(is_hidden ? select_replaced_ : query, row);
  if (is_hidden) select_replaced_.with();
  return true;
}

template <class Bind>
void Rows::encode(const Row& row, const IdBytes& id, std::int64_t import_number, Bind bind) const {
  bind(ByteView(id), std::int64_t{row.version}, crypto::name(row.cipher), name(row.usage),
       kStateNames.at(static_cast<std::size_t>(row.state)), std::int64_t{row.disabled},
       row.is_live() ? ByteView(row.sealed_key) : ByteView(), row.fingerprint,
       static_cast<std::int64_t>(row.first_counter), std::string_view(row.name), row.created_at,
       row.grace, row.retires_at, checksum(row), import_number,
       static_cast<std::int64_t>(row.block_order), std::int64_t{row.group}, as_bytes(row.labels),
       std::int64_t{row.over_the_air});
}

void Rows::write(const Row& row, std::int64_t import_number) {
  encode(row, id_bytes(row.id), import_number,
         [&](const auto&... values) { replace_.with(values...).step(); });
}

void Rows::insert(std::span<const Row> rows, std::int64_t import_number) {
  std::vector<IdBytes> ids;
  ids.reserve(rows.size());
  insert_.run(rows, [&](const Row& row, auto bind) {
    encode(row, ids.emplace_back(id_bytes(row.id)), import_number, bind);
  });
}

std::optional<DeviceId> Rows::scan(DeviceId first, std::size_t max_devices,
                                   const std::function<void(const Row&)>& visit,
                                   const std::function<bool(DeviceId, GroupNumber)>& wants) {
  const IdBytes bytes = id_bytes(first);
  Statement query(database_, "SELECT * FROM keys WHERE device_id >= ? ORDER BY device_id, version");
  query.with(ByteView(bytes));
  std::optional<DeviceId> previous;
  for (Row row; query.step();) {
    const DeviceId id = id_of(query);
    if (id != std::exchange(previous, id) && max_devices-- == 0) return id;
    const auto group = static_cast<GroupNumber>(query.number(kGroupColumn));
    if (wants(id, group) && decode_visible(query, row)) visit(row);
  }
  return std::nullopt;
}

void Rows::decode(const Statement& query, Row& row) const {
  const ByteView id = query.bytes(0), sealed = query.bytes(6);
  const auto cipher = crypto::find_cipher(query.text(2));
  const auto usage = find_usage(query.text(3));
  const auto* state = std::ranges::find(kStateNames, query.text(4));
  row.id = id_of(query);
  row.version = static_cast<std::uint8_t>(query.number(1));
  if (id.size() != sizeof(DeviceId) || !cipher || !usage || state == kStateNames.end()) {
    report_damage(row);
  }
  row.cipher = *cipher;
  row.usage = *usage;
  row.state = static_cast<KeyState>(state - kStateNames.begin());
  if (sealed.size() != (row.is_live() ? row.sealed_key.size() : 0)) report_damage(row);
  row.disabled = query.number(5) != 0;
  row.block_order = query.number(kBlockOrderColumn) != 0 ? crypto::BlockOrder::reversed
                                                         : crypto::BlockOrder::standard;
  std::ranges::copy(sealed, row.sealed_key.begin());
  row.fingerprint = query.number(7);
  row.first_counter = static_cast<std::uint64_t>(query.number(8));
  row.name = query.text(9);
  row.group = static_cast<GroupNumber>(query.number(kGroupColumn));
  row.over_the_air = query.number(kOverTheAirColumn) != 0;
  row.labels = query.text(kLabelsColumn);
  row.created_at = query.number(10);
  row.grace = query.optional_number(11);
  row.retires_at = query.optional_number(12);
  if (query.number(13) != checksum(row)) report_damage(row);
}

// The sealed key is left out, since it has its own tag.
std::int64_t Rows::checksum(const Row& row) const {
  // The byte 0xff, which UTF-8 never has, separates the name from the labels. A row without labels
  // has the same checksum as in schema version 1.
  const auto checksum_of = [&](std::string_view text) {
    return text.empty() ? 0 : keys_.checksums.checksum(as_bytes(text));
  };
  const std::uint64_t texts =
      row.labels.empty() ? checksum_of(row.name) : checksum_of(row.name + '\xff' + row.labels);
  struct {
    std::array<std::uint8_t, 32> binding;
    std::int64_t flags, fingerprint, first_counter, created_at, grace, retires_at, texts;
  } const fields{binding(row),
                 std::int64_t{row.group} << 8 | std::int64_t{row.over_the_air} << 4 |
                     static_cast<std::int64_t>(row.block_order) << 3 |
                     static_cast<std::int64_t>(row.state) << 1 | (row.disabled ? 1 : 0),
                 row.fingerprint,
                 static_cast<std::int64_t>(row.first_counter),
                 row.created_at,
                 row.grace.value_or(-1),
                 row.retires_at.value_or(-1),
                 static_cast<std::int64_t>(texts)};
  return static_cast<std::int64_t>(
      keys_.checksums.checksum({reinterpret_cast<const std::uint8_t*>(&fields), sizeof fields}));
}

crypto::Key Rows::unseal(const Row& row) const {
  auto box = row.sealed_key;
  if (!keys_.rows.open(box, binding(row))) report_damage(row);
  crypto::Key key;
  std::ranges::copy(SecretKey::text_of(box), key.bytes.begin());
  crypto::wipe(box.data(), box.size());
  return key;
}

void Rows::report_damage(const Row& row) const {
  throw Error(Fault::damaged,
              "{} is damaged: the row of device {}, key version {}, fails its check; restore a "
              "backup",
              database_.path().string(), to_hex(row.id), row.version);
}

}  // namespace slicegate::keystore
