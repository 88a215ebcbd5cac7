#include "server/daemon/migrate.h"

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/setting_values.h"
#include "server/daemon/given_key.h"

namespace slicegate::cli {
namespace {

struct MigrateArguments {
  SettingArguments settings;
  bool json = false;
};

void migrate(const MigrateArguments& arguments) {
  const ServeOptions options = options_from(arguments.settings.resolve());
  if (!options.cluster.is_on())
    throw Error(Fault::invalid, "say where the cluster is, with --nats-url");
  const auto [devices, messages, set_aside] =
      daemon::migrate(options.data, daemon::read_given_sealing_key(options), options.cluster);
  if (arguments.json) {
    return print_json({{"cluster", options.cluster.name},
                       {"devices", devices},
                       {"messages", messages},
                       {"set_aside", set_aside}});
  }
  fmt::print(
      "Moved {} and {} into the cluster {}, with the tokens, consumers and replay windows.\n"
      "Start each replica with the same --nats-url, and this folder's sealing key in "
      "--sealing-key-file or --sealing-key-command.\n"
      "The old data is in {}. Never serve it again: it would accept replays.\n",
      count_of(devices, "device"), count_of(messages, "message"), options.cluster.name,
      set_aside.string());
}

}  // namespace

void add_migrate(Command& program) {
  const auto arguments = std::make_shared<MigrateArguments>();
  Command command =
      program.add_command("migrate", "Move a stopped daemon's data into a new cluster");
  arguments->settings.add_to(command,
                             [](const Setting& setting) { return setting.is_storage_setting(); });
  command.flag("--json", "Report as JSON", arguments->json).action([=] { migrate(*arguments); });
}

}  // namespace slicegate::cli
