#include "keystore/key_file/columns.h"

#include <algorithm>
#include <ranges>

#include "util/error.h"
#include "util/text.h"

namespace slicegate::keystore {
namespace {

std::size_t field_index(std::string_view name) {
  const auto* found = std::ranges::find(kFieldNames, fold(name), fold);
  if (found == kFieldNames.end()) {
    throw Error(Fault::invalid,
                "--columns takes device_id, cipher, key, key_version, usage, last_counter, name, "
                "key_order, block_order and group, as in device_id=Serial,key=3 or "
                "device_id,-,key; not \"{}\"",
                printable(name));
  }
  return static_cast<std::size_t>(found - kFieldNames.begin());
}

// The whole heading ranks above the end of a path, and above a heading without its remark.
int rank_by_name(std::string_view heading, std::string_view folded_name) {
  if (folded_name.empty()) return 0;
  if (fold_unicode(heading) == folded_name) return 2;
  if (fold_unicode(heading.substr(0, heading.find('('))) == folded_name) return 1;
  while (!parent_of(heading).empty()) {
    heading.remove_prefix(heading.find('.') + 1);
    if (fold_unicode(heading) == folded_name) return 1;
  }
  return 0;
}

// Exports hold the names of profiles, organisations and labels too. The device's own stands beside
// its id, further out, or in an object of its attributes.
bool could_name_the_device(std::string_view heading, std::string_view id_heading) {
  const std::string_view parent = parent_of(heading);
  constexpr std::array kAttributeObjects{"device", "info", "meta", "metadata", "attributes"};
  return parent_of(id_heading).starts_with(parent) || fold(heading) == "devicename" ||
         std::ranges::count(kAttributeObjects, fold(parent)) > 0;
}

void keep_device_names(std::vector<std::size_t>& names, Cells header, std::size_t id_column) {
  const std::string_view id_heading = id_column < header.size() ? header[id_column].c_str() : "";
  std::erase_if(names,
                [&](std::size_t i) { return !could_name_the_device(header[i], id_heading); });
  const auto is_beside_id = [&](std::size_t i) {
    return parent_of(header[i]) == parent_of(id_heading);
  };
  if (std::ranges::any_of(names, is_beside_id)) std::erase_if(names, std::not_fn(is_beside_id));
}

}  // namespace

void Columns::set_headings(Cells header) {
  for (const std::string& cell : header) {
    const std::size_t column = headings.size();
    const std::string& heading = headings.emplace_back(bare(cell));
    if (announces_reversed_bytes(heading)) reversed.push_back(column);
    if (announces_decimal(heading)) decimal.push_back(column);
    if (is_status_heading(heading)) status.push_back(column);
  }
}

std::string Columns::describe(std::size_t column) const {
  const bool may_show =
      column < headings.size() && !headings[column].empty() && !looks_like_data(headings[column]);
  return may_show ? '"' + show_heading(headings[column]) + '"' : std::to_string(column + 1);
}

ColumnRules::ColumnRules(const KeyFileOptions& options) : options_(options) {
  std::size_t position = 0;
  for (const auto part : std::views::split(options.columns, ',')) {
    const std::string_view item = trim(std::string_view(part.begin(), part.end()));
    ++position;
    if (item.empty() || item == "-") continue;
    const std::size_t equals = item.find('=');
    const std::size_t field = field_index(item.substr(0, equals));
    if (numbered_[field] || !named_[field].empty() || ignored_[field]) {
      throw Error(Fault::invalid, "--columns names {} twice", kFieldNames[field]);
    }
    const std::string_view column = equals == item.npos ? "" : trim(item.substr(equals + 1));
    const auto number = equals == item.npos ? position : parse_number<std::size_t>(column);
    if (number.value_or(0) > 0) {
      numbered_[field] = *number - 1;
    } else if (column == "-") {
      ignored_[field] = true;
    } else if (named_[field] = fold_unicode(column); number || named_[field].empty()) {
      throw Error(Fault::invalid,
                  "--columns needs a header, or a number from 1, after {}=", kFieldNames[field]);
    }
  }
}

std::optional<Columns> ColumnRules::fixed() const {
  const bool has_key = numbered_.of(Field::key) || options_.purpose != Purpose::import;
  const bool names_none = std::ranges::all_of(named_, &std::string::empty);
  if (!numbered_.of(Field::device_id) || !has_key || !names_none) return std::nullopt;
  Columns columns;
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    if (numbered_[i] && is_read(static_cast<Field>(i))) columns.candidates[i] = {*numbered_[i]};
  }
  return columns;
}

int ColumnRules::rank(Field field, std::string_view heading) const {
  if (ignored_.of(field)) return 0;
  if (is_named(field)) return rank_by_name(heading, named_.of(field));
  std::optional<Spelling> spelling = recognize(heading);
  if (!spelling && options_.purpose == Purpose::floors) {
    // These are the fields of `tail` and of `device list`.
    if (name_of(heading) == "counter") spelling = {Field::last_counter, 1};
    if (name_of(heading) == "lastkeyversion") spelling = {Field::key_version, 5};
  }
  if (!spelling || spelling->field != field) return 0;
  const bool is_taken = std::ranges::any_of(
      named_, [&](const std::string& name) { return rank_by_name(heading, name) > 0; });
  return is_taken ? 0 : spelling->rank;
}

bool ColumnRules::could_be(Field field, std::string_view heading) const {
  return rank(field, heading) > 0;
}

std::vector<std::size_t> ColumnRules::candidates(Field field, Cells header) const {
  if (numbered_.of(field)) return {*numbered_.of(field)};
  std::vector<std::size_t> best;
  int best_rank = 1;
  for (std::size_t i = 0; i < header.size(); ++i) {
    const int found = std::ranges::count(numbered_, i) > 0 ? 0 : rank(field, header[i]);
    if (found > best_rank) {
      best.clear();
      best_rank = found;
    }
    if (found == best_rank) best.push_back(i);
  }
  return best;
}

std::size_t ColumnRules::score(Cells header) const {
  if (candidates(Field::device_id, header).empty()) return 0;
  std::size_t fields = 0;
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    if (!numbered_[i] && !candidates(static_cast<Field>(i), header).empty()) ++fields;
  }
  return fields;
}

bool ColumnRules::is_needed(Field field) const {
  return field == Field::device_id ||
         (field == Field::key && options_.purpose == Purpose::import) ||
         (field == Field::last_counter && options_.purpose == Purpose::floors);
}

bool ColumnRules::is_read(Field field) const {
  if (field == Field::group) return options_.purpose == Purpose::import;
  return options_.takes_keys() || is_needed(field) ||
         (field == Field::key_version && options_.purpose == Purpose::floors);
}

Columns ColumnRules::map(Cells header) const {
  Columns columns;
  columns.set_headings(header);
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    const auto field = static_cast<Field>(i);
    if (!is_read(field)) continue;
    std::vector<std::size_t>& found = columns.candidates[i] = candidates(field, header);
    if (found.empty() && is_needed(field)) refuse_missing_column(field, is_named(field));
    if ((field == Field::name || field == Field::group) && !is_named(field) && !numbered_[i]) {
      keep_device_names(found, header, columns.candidates.of(Field::device_id).front());
    }
  }
  return columns;
}

void refuse_missing_column(Field field, bool is_named) {
  const std::string_view name = kFieldNames[static_cast<std::size_t>(field)];
  if (is_named) {
    throw Error(Fault::invalid, "no column has the header that --columns gives for the {}", name);
  }
  throw Error(Fault::invalid, "no column is the {0}; name it with --columns {0}=HEADER", name);
}

}  // namespace slicegate::keystore
