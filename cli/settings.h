// The daemon's options, each of which may come from a flag, a variable or the config file.
#pragma once

#include <span>

#include "server/daemon/options.h"
#include "server/telemetry/logging.h"

namespace slicegate::cli {

struct ServeOptions : daemon::Options {
  telemetry::LogFormat log_format{};
  Level log_level{};
};

struct Setting {
  std::string_view name;           // the flag's name, without its dashes
  std::string_view value;          // the help's placeholder; empty for a switch
  std::string_view default_value;  // empty if there is none
  std::string_view help;
  void (*apply)(ServeOptions& options, std::string_view text);  // throws Error

  [[nodiscard]] bool is_path() const { return value == "FILE" || value == "DIR"; }
  // Returns whether the setting is needed to find, open or store the data, as `restore` and
  // `migrate` must.
  [[nodiscard]] bool is_storage_setting() const {
    return name == "data" || name.starts_with("sealing-key-") || name == "retention-size" ||
           name.starts_with("nats-") || name.starts_with("cluster-");
  }
};

std::span<const Setting> settings();

}  // namespace slicegate::cli
