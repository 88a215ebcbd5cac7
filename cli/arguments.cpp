#include "cli/arguments.h"

#include <filesystem>

#include "crypto/targets/dispatch.h"
#include "keystore/labels.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::cli {

std::optional<crypto::Target> parse_isa(std::string_view text) {
  if (text == "auto") return std::nullopt;
  std::optional<crypto::Target> chosen;
  std::string supported;
  // The last match wins, so that "avx512" includes GFNI where the CPU has it.
  for (const crypto::Target target : crypto::supported_targets()) {
    const std::string_view name = crypto::name(target);
    if (text == name || (text == "avx512" && target == crypto::Target::avx512_gfni))
      chosen = target;
    supported.append(", ").append(name);
  }
  if (chosen) return chosen;
  throw Error(Fault::invalid, "this CPU cannot run \"{}\"; it has auto{}", printable(text),
              supported);
}

bool looks_like_device_id(const std::string& argument) {
  std::error_code ignored;
  return argument != "-" &&
         argument.find_first_not_of("0123456789abcdefABCDEFxX:- ") == argument.npos &&
         !std::filesystem::exists(argument, ignored);
}

std::string parse_group(const std::string& text) {
  require_simple_name("group", text);
  return text;
}

std::pair<std::string, std::string> parse_label(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == text.npos) throw Error(Fault::invalid, "a label is KEY=VALUE");
  std::pair label(text.substr(0, equals), text.substr(equals + 1));
  keystore::validate_label(label.first, label.second);
  return label;
}

void add_columns_option(Command& command, keystore::KeyFileOptions& options) {
  command.option("--columns", "MAP",
                 "For a file with no header or an odd one: device_id,-,key in the file's order, or "
                 "device_id=Serial,key=3; a dotted path selects from nested JSON",
                 options.columns);
  command.option(
      "--id-format", "NAME", "How the file writes ids: hex, reversed or decimal",
      [&](const std::string& text) { options.id_format = keystore::parse_id_format(text); });
}

}  // namespace slicegate::cli
