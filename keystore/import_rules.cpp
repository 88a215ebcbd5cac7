#include "keystore/import_rules.h"

#include <algorithm>

#include "util/error.h"
#include "util/packing.h"

namespace slicegate::keystore {

constexpr std::size_t kMaxLiveVersions = 2;
constexpr std::size_t kShortKeyBytes = 8;
// Stands for any group that a dry run has not created.
constexpr GroupNumber kNewGroup = GroupStore::kMaxGroups;

namespace {

// The new key depends only on what a backup holds, so a rotation that is repeated after a restore
// gives the key that the device already has.
crypto::Key make_next_key(const KeyHierarchy& keys, const Row& current, const crypto::Key& root,
                          std::uint8_t version) {
  std::array<std::uint8_t, sizeof current.id + sizeof root.bytes + 1> input{};
  *copy_bytes(root.bytes, copy_bytes(id_bytes(current.id), input.data())) = version;
  const SecretKey derived = keys.rotated_keys.derive_from(input);
  crypto::wipe(input.data(), input.size());
  return crypto::make_key(current.cipher, derived.bytes().first(crypto::key_bytes(current.cipher)));
}

}  // namespace

const ImportRules::Decision& ImportRules::decide(const NewKey& key, const PresealedKey* presealed) {
  decision_ = {};
  Row row =
      options_.rotate ? Row{.id = key.id, .first_counter = key.first_counter()} : Row::of(key);
  row.created_at = to_micros(now_);
  crypto::Key root = key.key;
  std::string& conflict = decision_.conflict;
  if (options_.rotate) {
    if (history_.is_outside(scope_)) history_.rows.clear();
    conflict = describe_rotation(key, row, root);
  } else {
    row.fingerprint = presealed->fingerprint;
    row.sealed_key = presealed->sealed_key;
  }
  if (conflict.empty()) conflict = choose_group(key, row);
  if (conflict.empty()) {
    Row* stored = history_.find(row.version);
    conflict = stored ? revisit(key, row, *stored, root) : add_version(key, row, root);
  }
  RowOutcome& outcome = decision_.outcome;
  if (!conflict.empty()) {
    outcome.kind = RowOutcome::Kind::conflicting;
    return decision_;
  }
  lines_.emplace_back(row.version, key.line);
  const Row& result = *history_.find(row.version);
  outcome.fingerprint = result.fingerprint;
  outcome.version = result.version;
  outcome.usage = result.usage;
  outcome.group = result.group;
  outcome.is_live = result.is_live();
  if (outcome.kind != RowOutcome::Kind::unchanged) decision_.row = &result;
  return decision_;
}

// An import never moves a device, since an old key file would then undo `device set`.
std::string ImportRules::choose_group(const NewKey& key, Row& row) {
  if (history_.is_outside(scope_)) return "the id is taken";
  if (!key.group.empty()) row.group = groups_.find(key.group).value_or(kNewGroup);
  if (const Row* current = history_.newest_live()) {
    const bool differs = !key.group.empty() && row.group != current->group;
    row.group = current->group;
    row.labels = current->labels;
    if (!differs) return {};
    if (!lines_.empty()) {
      return fmt::format("conflicts with line {}, which gives it another group",
                         lines_.front().second);
    }
    return fmt::format("it is in the group {}; `device set --group {}` moves it",
                       groups_.name_of(current->group), key.group);
  }
  if (scope_.includes(row.group)) return {};
  if (scope_.groups().size() > 1) return "it needs a group, since the token is for several";
  row.group = scope_.groups().front();
  return {};
}

std::string ImportRules::check_over_the_air(const NewKey& key, const Row& row,
                                            const Row& current) const {
  if (current.usage == Usage::raw) return "it is raw, and takes no key over the air";
  if (current.disabled) return "it is disabled, and takes no key over the air";
  if (row.cipher != current.cipher) {
    return fmt::format("its cipher is {}, which cannot change over the air",
                       crypto::name(current.cipher));
  }
  if (key.last_counter)
    return "counters start at 0 after a rotation over the air, so it takes no last_counter";
  return {};
}

// Fills in the row, taking what the key leaves out from the current version.
std::string ImportRules::describe_rotation(const NewKey& key, Row& row, crypto::Key& root) {
  const Row* current = history_.newest_live();
  if (current == nullptr) return "there is no such device to rotate; import it instead";
  row.cipher = key.cipher.value_or(current->cipher);
  row.usage = key.usage.value_or(current->usage);
  const bool keeps_block_size =
      crypto::block_bytes(row.cipher) == crypto::block_bytes(current->cipher);
  row.block_order = key.block_order.value_or(keeps_block_size ? current->block_order
                                                              : crypto::BlockOrder::standard);
  if (std::string problem = block_order_problem(row.block_order, row.cipher, row.usage);
      !problem.empty()) {
    return problem;
  }
  row.over_the_air = options_.over_the_air;
  if (options_.over_the_air) {
    if (std::string cause = check_over_the_air(key, row, *current); !cause.empty()) return cause;
  }
  // Repeating the command must not rotate twice.
  if (options_.over_the_air && current->over_the_air && key.key_bytes == 0 &&
      key.version.value_or(current->version) == current->version) {
    decision_.outcome.warn(ImportWarning::still_rotating);
    row.version = current->version;
    row.fingerprint = current->fingerprint;
    return {};
  }
  if (key.key_bytes == 0) {
    const bool changes_nothing = row.usage == Usage::raw && row.block_order == current->block_order;
    if (row.cipher != current->cipher || changes_nothing) return "it needs a new key";
    root = rows_.unseal(*current);
  } else if (key.key_bytes != crypto::key_bytes(row.cipher)) {
    return fmt::format("the key has {} bytes, and its cipher, {}, takes {}", key.key_bytes,
                       crypto::name(row.cipher), crypto::key_bytes(row.cipher));
  }
  row.fingerprint = fingerprint_of(rows_.keys(), root);

  // A file that is given twice must not rotate twice, nor an old file bring its keys back.
  const auto same = std::find_if(history_.rows.rbegin(), history_.rows.rend(), [&](const Row& old) {
    return old.fingerprint == row.fingerprint && old.cipher == row.cipher &&
           old.block_order == row.block_order;
  });
  if (key.version) {
    row.version = *key.version;
  } else if (key.key_bytes != 0 && same != history_.rows.rend()) {
    row.version = same->version;
  } else if (history_.rows.back().version == 255) {
    return "it has used key version 255, and there is no rotation past that";
  } else {
    row.version = history_.rows.back().version + 1;
  }
  if (options_.over_the_air && key.key_bytes == 0) {
    root = make_next_key(rows_.keys(), *current, root, row.version);
    row.fingerprint = fingerprint_of(rows_.keys(), root);
  }
  return {};
}

std::string ImportRules::add_version(const NewKey& key, Row row, const crypto::Key& root) {
  if (const Row* current = history_.newest_live()) {
    if (row.version < current->version) {
      return fmt::format("key version {} is older than its present version, {}", row.version,
                         current->version);
    }
    row.name = current->name;
    if (options_.grace && row.usage == Usage::framed) row.grace = options_.grace->count();
    if (row.usage == Usage::raw) decision_.outcome.warn(ImportWarning::raw_switch);
    if (row.usage == Usage::raw && options_.grace) decision_.outcome.warn(ImportWarning::raw_grace);
  } else if (!history_.rows.empty() && lines_.empty()) {
    decision_.outcome.warn(ImportWarning::revived);
  }
  if (!key.name.empty()) row.name = key.name;
  if (std::string cause = make_live(row, root); !cause.empty()) return cause;

  decision_.outcome.kind = RowOutcome::Kind::added;
  decision_.outcome.is_new_row = true;
  if (root.bytes == crypto::Key{}.bytes) decision_.outcome.warn(ImportWarning::zero_key);
  if (crypto::key_bytes(row.cipher) <= kShortKeyBytes)
    decision_.outcome.warn(ImportWarning::short_key);
  history_.rows.insert(std::ranges::upper_bound(history_.rows, row.version, {}, &Row::version),
                       std::move(row));
  return {};
}

std::string ImportRules::revisit(const NewKey& key, const Row& wanted, Row& stored,
                                 const crypto::Key& root) {
  const char* difference = stored.cipher != wanted.cipher             ? "cipher"
                           : stored.fingerprint != wanted.fingerprint ? "key"
                           : stored.usage != wanted.usage             ? "usage"
                           : stored.block_order != wanted.block_order ? "block_order"
                                                                      : nullptr;
  if (difference != nullptr) {
    for (const auto& [version, line] : lines_) {
      if (version != stored.version) continue;
      return fmt::format("conflicts with line {}, which gives it another {}", line, difference);
    }
    if (stored.is_live() && std::string_view(difference) == "block_order") {
      return fmt::format(
          "conflicts with its stored key version {}, which has another block_order; to change "
          "that, use `device rotate` with --block-order {}",
          stored.version, name(wanted.block_order));
    }
    return fmt::format(
        "conflicts with its stored key version {}, which {} another {}; a new key needs an unused "
        "key_version{}",
        stored.version, stored.is_live() ? "has" : "had", difference,
        stored.is_live() ? ", which `device rotate` gives it" : "");
  }
  if (stored.state == KeyState::retired) {
    decision_.outcome.warn(ImportWarning::stays_retired);
    return {};
  }

  Row row = stored;
  if (!key.name.empty()) row.name = key.name;
  row.first_counter = std::max(row.first_counter, key.first_counter());
  if (!row.is_live()) {
    row.group = wanted.group;
    row.labels = wanted.labels;
    if (std::string cause = make_live(row, root); !cause.empty()) return cause;
    decision_.outcome.warn(ImportWarning::revived);
  }
  // A version that an ordinary rotation has added may still be sent over the air.
  if (wanted.over_the_air && history_.live_count() > 1 && &stored == history_.newest_live() &&
      !stored.over_the_air) {
    if (row.first_counter > 0)
      return "its new version has a floor, and counters start at 0 over the air";
    if (const crypto::Cipher cipher = history_.oldest_live()->cipher; cipher != stored.cipher)
      return fmt::format("its cipher is {}, which cannot change over the air",
                         crypto::name(cipher));
    row.over_the_air = true;
  }
  if (row != stored) {
    decision_.outcome.kind = stored.is_live() ? RowOutcome::Kind::updated : RowOutcome::Kind::added;
  }
  stored = row;
  return {};
}

std::string ImportRules::make_live(Row& row, const crypto::Key& root) {
  if (const Row* current = history_.newest_live()) {
    if (history_.live_count() >= kMaxLiveVersions) {
      return "it has two live key versions already; `device retire` the older first";
    }
    if (current->usage != row.usage) {
      return fmt::format("it is {}, and its versions cannot differ in usage", name(current->usage));
    }
    row.disabled = current->disabled;
  }
  row.state = KeyState::live;
  if (row.sealed_key == Row::SealedKey{}) row.sealed_key = seal_key(rows_.keys(), root, row);
  return {};
}

}  // namespace slicegate::keystore
