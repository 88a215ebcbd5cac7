#include "keystore/key_file/collector.h"

#include <algorithm>

#include "util/error.h"
#include "util/text.h"

namespace slicegate::keystore {
namespace {

constexpr std::size_t kMaxRefusals = 20, kMaxNotes = 10, kMaxChoicesShown = 8;

std::string_view cell_at(Cells cells, std::optional<std::size_t> column) {
  return column && *column < cells.size() ? bare(cells[*column]) : std::string_view();
}

bool is_among(std::optional<std::size_t> column, const std::vector<std::size_t>& columns) {
  return std::ranges::count(columns, column) > 0;
}

std::string describe_ambiguity(const Columns& columns, std::size_t field, Cells cells) {
  std::vector<std::size_t> filled = columns.candidates[field];
  std::erase_if(filled, [&](std::size_t column) { return cell_at(cells, column).empty(); });
  filled.resize(std::min(filled.size(), kMaxChoicesShown));
  std::string list = columns.describe(filled.front());
  for (std::size_t i = 1; i < filled.size(); ++i) {
    list += (i + 1 == filled.size() ? " and " : ", ") + columns.describe(filled[i]);
  }
  return fmt::format("{0} could each be the {1}; choose with --columns {1}=NAME", list,
                     kFieldNames[field]);
}

}  // namespace

void Collector::add_header(const Columns& columns) {
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    if (!columns.candidates[i].empty()) has_column_[i] = true;
  }
  if (!options_.takes_keys()) return;
  for (std::size_t column = 0; column < columns.headings.size(); ++column) {
    const bool is_used = std::ranges::any_of(
        columns.candidates, [&](const auto& candidates) { return is_among(column, candidates); });
    if (is_used || columns.headings[column].empty()) continue;
    note(fmt::format("column {} is not used", columns.describe(column)));
  }
}

void Collector::require_named_columns() const {
  for (std::size_t i = 0; i < kFieldNames.size(); ++i) {
    const auto field = static_cast<Field>(i);
    const bool is_read = options_.takes_keys() ||
                         (field == Field::key_version && options_.purpose == Purpose::floors);
    if (is_read && rules_.is_named(field) && !has_column_[i]) refuse_missing_column(field, true);
  }
}

// Of several candidates, those that are empty or repeat the first value do not count.
Collector::Choice Collector::choose_columns(const Columns& columns, Cells cells) const {
  Choice choice{};
  std::string ambiguities;
  for (std::size_t field = 0; field < kFieldNames.size(); ++field) {
    for (const std::size_t column : columns.candidates[field]) {
      if (!choice[field] || cell_at(cells, choice[field]).empty()) {
        choice[field] = column;
      } else if (const std::string_view value = cell_at(cells, column);
                 !value.empty() && value != cell_at(cells, choice[field])) {
        ambiguities +=
            (ambiguities.empty() ? "" : "\n") + describe_ambiguity(columns, field, cells);
        break;
      }
    }
  }
  if (!ambiguities.empty()) throw Error(Fault::invalid, "{}", ambiguities);
  return choice;
}

// A row that lacks its application key must not get its network key instead.
void Collector::require_one_key_column(const Columns& columns, std::optional<std::size_t> column) {
  if (!column || *column >= columns.headings.size()) return;
  const std::string& heading = columns.headings[*column];
  if (!key_heading_) key_heading_ = heading;
  if (*key_heading_ == heading || fold_unicode(*key_heading_) == fold_unicode(heading)) return;
  throw Error(Fault::invalid,
              "\"{}\" and \"{}\" could each be the key; choose with --columns key=NAME",
              show_heading(*key_heading_), show_heading(heading));
}

void Collector::require_stated_formats(const Columns& columns, const Choice& choice,
                                       Cells cells) const {
  const std::optional<std::size_t> id = choice.of(Field::device_id), key = choice.of(Field::key);
  if (!options_.id_format && (is_among(id, columns.reversed) || is_among(id, columns.decimal))) {
    const bool is_decimal = is_among(id, columns.decimal);
    throw Error(Fault::invalid,
                "column {} says that the ids are {}; add --id-format {} if they are, or "
                "--id-format hex to take them as they stand",
                columns.describe(*id), is_decimal ? "decimal" : "in another byte order",
                is_decimal ? "decimal" : "reversed");
  }
  if (options_.key_order || !cell_at(cells, choice.of(Field::key_order)).empty()) return;
  if (is_among(key, columns.reversed)) {
    throw Error(Fault::invalid,
                "column {} says that the keys are in another byte order; add --key-order reversed "
                "if they are, or --key-order standard to take them as they stand",
                columns.describe(*key));
  }
  if (is_among(key, columns.decimal)) {
    throw Error(Fault::invalid,
                "column {} says that the keys are decimal; export them as hex, or add --key-order "
                "standard if they are hex",
                columns.describe(*key));
  }
}

NewKey Collector::parse(const Choice& choice, Cells cells) const {
  const auto cell = [&](Field field) { return cell_at(cells, choice.of(field)); };
  const auto text = [&](Field field) { return without_number_mark(cell(field)); };
  NewKey key{.id = parse_id(cell(Field::device_id), options_.id_format.value_or(IdFormat::hex))};
  if (const std::string_view version = text(Field::key_version); !version.empty()) {
    key.version = static_cast<std::uint8_t>(parse_count(version, "key_version", 255));
  }
  if (const std::string_view counter = text(Field::last_counter); !counter.empty()) {
    key.last_counter = parse_count(counter, "last_counter", ~0U);
  }
  if (!options_.takes_keys()) return key;

  key.cipher = cell(Field::cipher).empty() ? options_.cipher : parse_cipher(cell(Field::cipher));
  key.usage = cell(Field::usage).empty() ? options_.usage : parse_usage(cell(Field::usage));
  key.block_order = cell(Field::block_order).empty() ? options_.block_order
                                                     : parse_block_order(cell(Field::block_order));
  if (choice.of(Field::key)) {
    parse_key(cell(Field::key), options_.base64, key);
    const std::string_view order = cell(Field::key_order);
    reorder_key(key, order.empty() ? options_.key_order.value_or(KeyOrder::standard)
                                   : parse_key_order(order));
  }
  key.group = text(Field::group).empty() ? options_.group : text(Field::group);
  // A name keeps its apostrophes.
  if (const auto column = choice.of(Field::name); column && *column < cells.size()) {
    key.name = trim(without_number_mark(cells[*column]));
  }
  validate(key, options_.purpose == Purpose::rotate);
  return key;
}

void Collector::count_if_disabled(std::uint32_t line, const Columns& columns, Cells cells) {
  const auto marked = std::ranges::find_if(columns.status, [&](std::size_t column) {
    return marks_as_disabled(columns.headings[column], cell_at(cells, column));
  });
  if (marked == columns.status.end() || disabled_.rows++ > 0) return;
  disabled_.first_line = line;
  disabled_.column = columns.describe(*marked);
}

void Collector::add(std::uint32_t line, const Columns& columns, Cells cells) {
  if (file_.keys.size() == kMaxImportRows) {
    throw Error(Fault::over_limit, "it has more than {} rows; split it", kMaxImportRows);
  }
  const Choice choice = choose_columns(columns, cells);
  const std::optional<std::size_t> key_column = choice.of(Field::key);
  if (!cell_at(cells, key_column).empty()) require_one_key_column(columns, key_column);
  if (!key_column && first_keyless_line_ == 0) first_keyless_line_ = line;
  require_stated_formats(columns, choice, cells);
  if (options_.purpose == Purpose::import) count_if_disabled(line, columns, cells);
  try {
    file_.keys.push_back(parse(choice, cells));
    file_.keys.back().line = line;
  } catch (const Error& error) {
    refuse(line, error.what());
  }
}

void Collector::add_id(std::uint32_t line, std::string_view text) {
  Columns columns;
  columns.candidates.of(Field::device_id) = {0};
  add(line, columns, std::array{std::string(text)});
}

void Collector::refuse(std::uint32_t line, std::string_view cause) {
  if (refused_ == kMaxRefusals) throw Error(Fault::invalid, "{}\nand more", refusals_);
  refusals_ += fmt::format("{}line {}: {}", refused_++ == 0 ? "" : "\n", line, cause);
}

void Collector::note(std::string text) {
  std::vector<std::string>& notes = file_.notes;
  if (notes.size() == kMaxNotes) text = "and more";
  if (notes.size() <= kMaxNotes && std::ranges::count(notes, text) == 0) {
    notes.push_back(std::move(text));
  }
}

void Collector::finish() {
  if (!file_.keys.empty()) require_named_columns();
  // In a rotation, a row without a key would silently keep its old one.
  if (has_column_.of(Field::key) && first_keyless_line_ != 0) {
    refuse(first_keyless_line_, "there is no key, though other devices have one");
  }
  if (refused_ > 0) throw Error(Fault::invalid, "{}", refusals_);
  if (file_.keys.empty()) throw Error(Fault::invalid, "it has no devices");
  if (disabled_.rows == 0) return;
  warn(
      fmt::format("column {} marks {} as disabled, the first on line {}; an import does not "
                  "disable devices, so use `device disable` for them",
                  disabled_.column, count_of(disabled_.rows, "device"), disabled_.first_line));
}

}  // namespace slicegate::keystore
