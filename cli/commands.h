// The functions that add the subcommands of `slicegate`.
#pragma once

#include "cli/client/target.h"

namespace slicegate::cli {

inline constexpr auto kRequired = Command::Times::required;

// CommonOptions holds the options of every command that talks to a daemon.
struct CommonOptions {
  client::Target target;
  bool json = false;

  Command add_command(Command& parent, const std::string& name, const std::string& help) {
    Command command = parent.add_command(name, help);
    client::add_target_options(command, target);
    return command.flag("--json", "One JSON object a line", json);
  }
};

void add_serve(Command& program);
void add_bench(Command& program);
void add_identify(Command& program);

void add_key_commands(Command& device, CommonOptions& common);
void add_device_listing(Command& device, CommonOptions& common);
void add_rotation_progress(Command& device, CommonOptions& common);
void add_device_changes(Command& device, CommonOptions& common);
void add_generate(Command& device);

void add_tail(Command& program, CommonOptions& common);
void add_forward(Command& program, CommonOptions& common);
void add_raw_commands(Command& program, CommonOptions& common);
void add_diagnosis(Command& program, CommonOptions& common);
void add_status(Command& program, CommonOptions& common);
void add_downlinks(Command& program, CommonOptions& common);
void add_downlink_send(Command& downlink, CommonOptions& common);
void add_groups(Command& program, CommonOptions& common);
void add_tokens(Command& program, CommonOptions& common);
void add_access(Command& program, CommonOptions& common);
void add_backup(Command& program, CommonOptions& common);
void add_restore(Command& program);
void add_migrate(Command& program);

}  // namespace slicegate::cli
