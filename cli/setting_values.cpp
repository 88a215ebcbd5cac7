#include "cli/setting_values.h"

#include <algorithm>

#include "util/error.h"

namespace slicegate::cli {
namespace {

std::optional<SettingValue> from_environment(std::string_view name) {
  std::string variable = "SLICEGATE_";
  for (const char c : name) variable += c == '-' ? '_' : static_cast<char>(std::toupper(c));
  const char* text = std::getenv(variable.c_str());
  if (text == nullptr || *text == 0) return std::nullopt;
  return SettingValue{text, variable};
}

}  // namespace

void SettingArguments::add_to(Command& command, bool (*is_wanted)(const Setting&)) {
  for (const Setting& setting : settings()) {
    if (!is_wanted(setting)) continue;
    const std::string name(setting.name), flag = "--" + name;
    const auto take = [=, this](const std::string& text) { flags[name] = {text, flag}; };
    std::string help(setting.help);
    if (!setting.default_value.empty()) help += fmt::format(" [{}]", setting.default_value);
    if (setting.value.empty()) {
      command.flag(flag, help, take);
    } else {
      command.option(flag, std::string(setting.value), help, take);
    }
  }
  command.option("--config", "FILE", "The daemon's options in TOML, without their dashes", config);
}

SettingValues SettingArguments::resolve() const {
  SettingValues given = flags;
  const std::string file =
      config.empty() ? from_environment("config").value_or(SettingValue{}).text : config;
  for (const Setting& setting : settings()) {
    if (const auto variable = from_environment(setting.name))
      given.emplace(setting.name, *variable);
  }
  if (!file.empty()) given.merge(read_config_file(file));
  for (const Setting& setting : settings()) {
    if (setting.default_value.empty()) continue;
    given.emplace(setting.name,
                  SettingValue{std::string(setting.default_value), std::string(setting.name)});
  }
  return given;
}

ServeOptions options_from(const SettingValues& given) {
  ServeOptions options;
  for (const auto& [name, value] : given) {
    try {
      std::ranges::find(settings(), name, &Setting::name)->apply(options, value.text);
    } catch (const Error& error) {
      throw Error(Fault::invalid, "{}: {}", value.origin, error.what());
    }
  }
  if (options.data.empty())
    throw Error(Fault::invalid, "say where to keep the data, with --data DIR");
  if (!options.sealing_key_file.empty() && !options.sealing_key_command.empty()) {
    throw Error(Fault::invalid,
                "the sealing key has both a file ({}) and a command ({}); give only one",
                given.at("sealing-key-file").origin, given.at("sealing-key-command").origin);
  }
  const nats::Settings& nats = options.cluster.nats;
  if (nats.urls.empty() &&
      !(nats.credentials.empty() && nats.ca.empty() && nats.certificate.empty())) {
    throw Error(Fault::invalid, "files for NATS are given, but no --nats-url");
  }
  return options;
}

}  // namespace slicegate::cli
