#include "keystore/key_file/headings.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <vector>

#include "keystore/key_file/values.h"
#include "util/text.h"

namespace slicegate::keystore {
namespace {

// A column called "id" is often a row number, so it ranks below "DevEUI".
constexpr int kWeak = 2, kStrong = 4;

constexpr std::pair<std::string_view, Spelling> kSpellings[]{
    {"deviceid", {Field::device_id, kStrong}},
    {"devid", {Field::device_id, kStrong}},
    {"deveui", {Field::device_id, kStrong}},
    {"deviceeui", {Field::device_id, kStrong}},
    {"eui", {Field::device_id, kStrong}},
    {"eui64", {Field::device_id, kStrong}},
    {"id", {Field::device_id, kWeak}},
    {"device", {Field::device_id, kWeak}},
    {"cipher", {Field::cipher, kStrong}},
    {"algorithm", {Field::cipher, kStrong}},
    {"algo", {Field::cipher, kStrong}},
    {"alg", {Field::cipher, kStrong}},
    {"ciphername", {Field::cipher, kStrong}},
    {"secret", {Field::key, kStrong}},
    {"psk", {Field::key, kStrong}},
    {"keyversion", {Field::key_version, kStrong}},
    {"keyver", {Field::key_version, kStrong}},
    {"usage", {Field::usage, kStrong}},
    {"keyusage", {Field::usage, kStrong}},
    {"lastcounter", {Field::last_counter, kStrong}},
    {"name", {Field::name, kStrong}},
    {"devicename", {Field::name, kStrong}},
    {"label", {Field::name, kWeak}},
    {"group", {Field::group, kStrong}},
    {"keyorder", {Field::key_order, kStrong}},
    {"blockorder", {Field::block_order, kStrong}}};

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, text) > 0;
}

// Splits at punctuation and where lower case turns to upper: "appKey_LSB" is app, key, lsb.
std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  unsigned char previous = ' ';
  for (const unsigned char c : text) {
    if (std::isalnum(c) != 0) {
      const bool starts_word =
          std::isalnum(previous) == 0 || (std::islower(previous) != 0 && std::isupper(c) != 0);
      if (starts_word) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(c));
    }
    previous = c;
  }
  return words;
}

bool describes_format(std::string_view word) {
  return is_one_of(word, {"lsb", "msb", "le", "be", "little", "big", "endian", "first", "reversed",
                          "swapped", "dec", "decimal"});
}

// Such as app_key, NwkKey and key2. The length keeps out a title that ends in that word.
bool names_a_key(std::string_view folded) {
  return folded.size() <= 20 &&
         folded.substr(0, folded.find_last_not_of("0123456789") + 1).ends_with("key");
}

std::optional<Spelling> spelling_of(std::string_view name) {
  if (names_a_key(name)) return Spelling{Field::key, kStrong};
  for (const auto& [folded, spelling] : kSpellings) {
    if (folded == name) return spelling;
  }
  return std::nullopt;
}

}  // namespace

std::string_view parent_of(std::string_view heading) {
  // In a heading with spaces, a dot ends an abbreviation.
  if (heading.find_first_of(" (") != std::string_view::npos || heading.ends_with('.')) return {};
  return heading.substr(0, heading.rfind('.') + 1);
}

std::string name_of(std::string_view heading) {
  heading.remove_prefix(parent_of(heading).size());
  std::vector<std::string> words = words_of(heading.substr(0, heading.find_first_of("([")));
  while (words.size() > 1 && describes_format(words.back())) words.pop_back();
  std::string name;
  for (const std::string& word : words) name += word;
  for (const std::string_view encoding : {"hex", "base64"}) {
    if (name.ends_with(encoding)) name.resize(name.size() - encoding.size());
  }
  return name;
}

std::optional<Spelling> recognize(std::string_view heading) {
  std::optional<Spelling> spelling = spelling_of(fold(heading));  // as in "Dev.EUI"
  if (!spelling) spelling = spelling_of(name_of(heading));
  // The objects of an array are usually labels or tags, with ids, keys and names of their own.
  if (spelling && parent_of(heading).find('[') != std::string_view::npos) spelling->rank = 1;
  return spelling;
}

bool announces_reversed_bytes(std::string_view heading) {
  const std::string folded = fold(heading);
  const auto is_in_heading = [&](std::string_view part) {
    return folded.find(part) != std::string::npos;
  };
  const auto is_abbreviation = [](const std::string& word) {
    return word == "le" || word.starts_with("lsb") || word.ends_with("lsb");
  };
  return std::ranges::any_of(std::array{"littleendian", "leastsignificant", "reverse", "swapped"},
                             is_in_heading) ||
         std::ranges::any_of(words_of(heading), is_abbreviation);
}

bool announces_decimal(std::string_view heading) {
  return std::ranges::any_of(words_of(heading), [](const std::string& word) {
    return is_one_of(word, {"dec", "decimal", "base10"});
  });
}

bool is_status_heading(std::string_view heading) {
  return marks_as_disabled(heading, "disabled") || marks_as_disabled(heading, "true") ||
         marks_as_disabled(heading, "false");
}

bool marks_as_disabled(std::string_view heading, std::string_view value) {
  std::string name = name_of(heading);
  for (const std::string_view prefix : {"device", "is"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  const auto means_disabled = [](std::string_view word) {
    return is_one_of(word, {"disabled", "inactive", "deactivated", "suspended", "blocked",
                            "revoked", "retired", "decommissioned", "deleted", "stolen", "lost"});
  };
  const std::string folded = fold(value);
  if (means_disabled(name)) return is_one_of(folded, {"true", "t", "yes", "y", "1", "x"});
  if (!is_one_of(name, {"status", "state", "active", "enabled"})) return false;
  return means_disabled(folded) || is_one_of(folded, {"false", "f", "no", "n", "0", "off"});
}

std::string show_heading(std::string_view heading) {
  std::string shown = printable(heading);
  for (std::size_t at = 0, start = 0, digits = 0; at < shown.size(); ++at) {
    const auto c = static_cast<unsigned char>(shown[at]);
    if (std::isxdigit(c) != 0) {
      if (digits++ == 0) start = at;
      if (digits == kIdDigits) return shown.substr(0, start) + "...";
    } else if (std::isalpha(c) != 0 && std::tolower(c) != 'x') {
      digits = 0;
    }
  }
  return shown;
}

}  // namespace slicegate::keystore
