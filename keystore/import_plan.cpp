#include "keystore/import_plan.h"

#include <algorithm>

#include "util/error.h"

namespace slicegate::keystore {
namespace {

// In the order of ImportWarning.
constexpr std::array<std::string_view, 8> kWarningTexts{
    "the key is all zeros, which usually means that it was never set",
    "another device has the same key, so whoever opens one device can speak for both",
    "a 64-bit key is within reach of a search; choose a longer one for new devices",
    "the device had been deleted, and is added again",
    "this key version has been retired, and stays so",
    "the device is raw, so Encrypt and Decrypt use the new version from now on; give the old "
    "key_version with data that is still under that",
    "--grace does nothing for a raw device; its old version stays until `device retire`",
    "the device has been rotated over the air already; to rotate it again, retire its old version"};

}  // namespace

// In order of id, SQLite touches each page once.
ImportPlan::ImportPlan(std::span<const NewKey> keys, const ImportOptions& options,
                       const GroupStore& groups, const Scope& scope, const KeyHierarchy& hierarchy,
                       Time now)
    : keys_(keys),
      options_(options),
      groups_(groups),
      scope_(scope),
      hierarchy_(hierarchy),
      now_(now),
      outcomes_(keys.size()),
      presealer_(hierarchy, keys.size(),
                 [this](std::size_t at) -> const NewKey& { return keys_[sorted_[at].index]; }) {
  sorted_.reserve(keys.size());
  for (const NewKey& key : keys) {
    try {
      validate(key, options.rotate);
    } catch (const Error& error) {
      throw Error(Fault::invalid, "line {}: {}", key.line, error.what());
    }
    sorted_.push_back(
        {key.id, key.version.value_or(0), static_cast<std::uint32_t>(sorted_.size())});
  }
  std::ranges::sort(sorted_);
}

std::size_t ImportPlan::decide_keys(Database& database, ImportNumber number, std::size_t from,
                                    Deadline deadline) {
  Rows rows(database, hierarchy_);
  Staging staging(database);
  const std::shared_ptr<const Groups> groups = groups_.all();
  ImportRules rules(rows, options_, *groups, scope_, now_);
  std::int64_t added_rows = 0;
  DeviceId next_stored = 0;
  std::vector<Row> new_rows;
  const auto insert_new_rows = [&] {
    rows.insert(new_rows, number.value_or(0));
    added_rows += std::ssize(new_rows);
    new_rows.clear();
  };
  std::size_t at = from;
  for (; at < sorted_.size(); ++at) {
    const auto [id, version, index] = sorted_[at];
    bool is_new_device = false;
    if (at == from || id != sorted_[at - 1].id) {
      if (at > from && Deadline::clock::now() >= deadline) break;
      History& history = rules.start_device();
      if (id >= next_stored) next_stored = rows.read(id, history);
      is_new_device = history.rows.empty();
    }
    const auto& [outcome, conflict, row] =
        rules.decide(keys_[index], options_.rotate ? nullptr : &presealer_.at(at));
    outcomes_[index] = outcome;
    outcomes_[index].is_only_row =
        is_new_device && (at + 1 == sorted_.size() || sorted_[at + 1].id != id);
    if (!conflict.empty()) add_conflict(index, conflict);
    if (row == nullptr || !number) continue;
    if (outcome.is_new_row) {
      new_rows.push_back(*row);
      if (new_rows.size() == BulkInsert::kRowsAtOnce) insert_new_rows();
      continue;
    }
    // The row that this one replaces may still be waiting in `new_rows`.
    insert_new_rows();
    if (*number != 0) staging.keep_replaced(id, row->version);
    rows.write(*row, *number);
  }
  insert_new_rows();
  add_to_row_count(database, added_rows);
  return at;
}

void ImportPlan::add_if_new_row(std::uint32_t index) {
  const RowOutcome& outcome = outcomes_[index];
  if (outcome.is_new_row)
    new_rows_.push_back({outcome.fingerprint, index, outcome.usage, keys_[index].id});
}

std::size_t ImportPlan::sort_new_rows() {
  new_rows_.clear();
  for (std::uint32_t i = 0; i < outcomes_.size(); ++i) add_if_new_row(i);
  std::ranges::sort(new_rows_);
  return new_rows_.size();
}

std::size_t ImportPlan::check_fingerprints(Database& database, ImportNumber number,
                                           std::size_t from, Deadline deadline) {
  BulkInsert insert(database, "INSERT OR IGNORE INTO fingerprints", 4);
  Statement select(database,
                   "SELECT usage, first_device FROM fingerprints "
                   "WHERE fingerprint = ? AND import_number != ?");
  const std::int64_t hidden = number ? -1 : LastImport::read(database).hidden_number();
  std::size_t at = from;
  while (at < new_rows_.size() && (at == from || Deadline::clock::now() < deadline)) {
    // Rows with one fingerprint stay together.
    std::size_t end = std::min(at + BulkInsert::kRowsAtOnce, new_rows_.size());
    while (end < new_rows_.size() && new_rows_[end].fingerprint == new_rows_[end - 1].fingerprint)
      ++end;
    const auto rows = std::span(new_rows_).subspan(at, end - at);
    if (!number || !add_fingerprints(insert, rows, *number))
      compare_fingerprints(database, select, rows, hidden);
    at = end;
  }
  return at;
}

bool ImportPlan::add_fingerprints(BulkInsert& insert, std::span<const NewRow> rows,
                                  std::int64_t number) {
  return rows.size() == insert.run(rows, [&](const NewRow& row, auto bind) {
    bind(row.fingerprint, name(row.usage), static_cast<std::int64_t>(row.id), number);
  });
}

std::string ImportPlan::describe_device(Database& database, DeviceId id) const {
  if (!scope_.is_limited()) return "device " + to_hex(id);
  History history;
  Rows(database, hierarchy_).read(id, history);
  return history.rows.empty() || history.is_outside(scope_) ? "another device"
                                                            : "device " + to_hex(id);
}

// Raw calls would reveal a framed key's traffic keys, so no key may ever have both usages.
void ImportPlan::compare_fingerprints(Database& database, Statement& select,
                                      std::span<const NewRow> rows, std::int64_t hidden) {
  // Who first had the current fingerprint.
  std::string first_usage;
  DeviceId first_device = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [fingerprint, index, usage, id] = rows[i];
    RowOutcome& outcome = outcomes_[index];
    if (i == 0 || fingerprint != rows[i - 1].fingerprint) {
      const bool is_stored = select.with(fingerprint, hidden).step();
      first_usage = is_stored ? select.text(0) : name(usage);
      first_device = is_stored ? static_cast<DeviceId>(select.number(1)) : id;
    }
    if (first_usage != name(usage)) {
      outcome.kind = RowOutcome::Kind::conflicting;
      add_conflict(index, fmt::format("its key is or was used as {} by {}, and one key cannot "
                                      "have both usages",
                                      first_usage, describe_device(database, first_device)));
    } else if (first_device != id) {
      outcome.warn(ImportWarning::shared_key);
    }
  }
  select.with();
}

void ImportPlan::decide_again(Database& database, std::int64_t number,
                              std::span<const DeviceId> ids) {
  new_rows_.clear();
  for (const DeviceId id : ids) {
    const auto first = std::ranges::lower_bound(sorted_, id, {}, &SortedKey::id);
    if (first == sorted_.end() || first->id != id) continue;
    // A deadline in the past stops it after one device.
    const auto from = static_cast<std::size_t>(first - sorted_.begin());
    const std::size_t end = decide_keys(database, number, from, Deadline::min());
    for (std::size_t at = from; at < end; ++at) add_if_new_row(sorted_[at].index);
  }
  std::ranges::sort(new_rows_);
  check_fingerprints(database, number, 0);
}

void ImportPlan::add_conflict(std::uint32_t index, const std::string& cause) {
  conflicts_[{keys_[index].line, index}] =
      fmt::format("device {}: {}", to_hex(keys_[index].id), cause);
  if (conflicts_.size() > ImportReport::kMaxConflicts)
    conflicts_.erase(std::prev(conflicts_.end()));
}

std::vector<DeviceId> ImportPlan::devices(bool only_changed) const {
  std::vector<DeviceId> ids;
  for (const auto& [id, version, index] : sorted_) {
    if (only_changed && outcomes_[index].kind == RowOutcome::Kind::unchanged) continue;
    if (ids.empty() || ids.back() != id) ids.push_back(id);
  }
  return ids;
}

Scope ImportPlan::changed_groups() const {
  std::set<GroupNumber> groups;
  for (const RowOutcome& outcome : outcomes_) {
    if (outcome.kind != RowOutcome::Kind::unchanged) groups.insert(outcome.group);
  }
  return Scope({groups.begin(), groups.end()});
}

bool ImportPlan::list_new_devices(std::span<const DeviceId> ids, KeyEntries& entries) const {
  auto next = std::ranges::lower_bound(sorted_, ids.front(), {}, &SortedKey::id);
  entries.reserve(ids.size());  // growing would leave unwiped copies
  for (const DeviceId id : ids) {
    if (next == sorted_.end() || next->id != id || !outcomes_[next->index].is_only_row)
      return false;
    const std::uint32_t index = next++->index;
    entries.push_back(Row::of(keys_[index], outcomes_[index].group).entry(keys_[index].key));
  }
  return true;
}

ImportReport ImportPlan::report() const {
  ImportReport report{.applied = !options_.dry_run && !has_conflicts()};
  const std::array counts{&report.unchanged, &report.updated, &report.added, &report.conflicting};
  for (const RowOutcome& outcome : outcomes_) {
    ++*counts.at(static_cast<std::size_t>(outcome.kind));
    if (outcome.is_live) ++report.rows_by_version[outcome.version];
  }
  for (const auto& [place, text] : conflicts_) report.conflicts.push_back({place.first, text});
  for (std::size_t kind = 0; kind < kWarningTexts.size(); ++kind) {
    std::size_t rows = 0;
    std::uint32_t first_line = ~0U;
    for (std::size_t i = 0; i < outcomes_.size(); ++i) {
      if ((outcomes_[i].warnings >> kind & 1) == 0) continue;
      ++rows;
      first_line = std::min(first_line, keys_[i].line);
    }
    if (rows == 0) continue;
    const std::string more = rows == 1 ? "" : fmt::format(" ({} rows in all)", rows);
    report.warnings.push_back({first_line, std::string(kWarningTexts[kind]) + more});
  }
  return report;
}

}  // namespace slicegate::keystore
