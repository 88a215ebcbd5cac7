#include "server/daemon/restore.h"

#include "cli/arguments.h"
#include "cli/client/upload.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/setting_values.h"
#include "server/daemon/given_key.h"
#include "server/daemon/migrate.h"

namespace slicegate::cli {
namespace {

struct RestoreArguments {
  SettingArguments settings;
  std::string backup, floors;
  keystore::KeyFileOptions floors_file{.purpose = keystore::Purpose::floors};
  bool replace = false, drops_downlinks = false, json = false;
};

std::string describe(keystore::DeviceId id) { return to_hex(id); }
std::string describe(const keystore::VersionId& key) {
  return fmt::format("{} version {}", to_hex(key.device), key.version);
}

template <class Item>
void warn_about(const std::vector<Item>& items, std::string_view problem) {
  constexpr std::size_t kShown = 10;
  if (items.empty()) return;
  std::string list;
  for (const Item& item : std::span(items).first(std::min(items.size(), kShown))) {
    list += (list.empty() ? "" : ", ") + describe(item);
  }
  if (items.size() > kShown) list += fmt::format(" and {} more", items.size() - kShown);
  fmt::print(stderr, "warning: {}: {}\n", problem, list);
}

void warn_about_floors(const keystore::FloorReport& floors) {
  warn_about(floors.unknown_devices, "these ids in the floors match no device in the backup");
  warn_about(floors.unknown_versions,
             "the backup lacks these key versions, so give last_counter when you add them again");
  warn_about(floors.omitted_versions,
             "the floors leave out these live key versions, so their frames can be replayed once");
}

Json versions_json(const std::vector<keystore::VersionId>& keys) {
  Json list = Json::array();
  for (const auto& [device, version] : keys) {
    list.push_back({{"device_id", to_hex(device)}, {"key_version", version}});
  }
  return list;
}

void print_report_json(const daemon::RestoreReport& report) {
  Json unknown_devices = Json::array();
  for (const keystore::DeviceId id : report.floors.unknown_devices) {
    unknown_devices.push_back(to_hex(id));
  }
  Json undone = report.undone ? Json::array() : Json();
  for (const keystore::AuditEntry& entry :
       report.undone.value_or(std::vector<keystore::AuditEntry>{})) {
    undone.push_back({{"at", format_time(entry.at)},
                      {"actor", entry.actor},
                      {"action", entry.action},
                      {"detail", entry.detail}});
  }
  print_json({{"taken_at", format_time(report.taken_at)},
              {"devices", report.devices},
              {"messages", report.messages},
              {"downlinks", report.downlinks},
              {"floors_raised", report.floors.raised},
              {"floors_of_unknown_devices", unknown_devices},
              {"floors_of_unknown_versions", versions_json(report.floors.unknown_versions)},
              {"versions_without_floor", versions_json(report.floors.omitted_versions)},
              {"set_aside", report.set_aside},
              {"undone", undone}});
}

void print_report(const daemon::RestoreReport& report, bool has_dropped_downlinks) {
  fmt::print("Restored {} and {}, as of {} ({}).\n", count_of(report.devices, "device"),
             count_of(report.messages, "message"), format_time(report.taken_at),
             age_text(to_micros(report.taken_at)));
  if (!report.set_aside.empty())
    fmt::print("The data that was there is in {}.\n", report.set_aside.string());
  fmt::print(
      "These have gone back to that time:\n"
      "- Counters. A frame accepted since then can be replayed once, unless it is under a floor.\n"
      "  Floors were raised for {}; --floors takes them, and so does `device import`.\n"
      "- Revocations. Devices disabled or deleted, versions retired and tokens revoked since then\n"
      "  work again, and keys added since then are missing. Do those changes again.\n"
      "- Cursors. Those that apps hold are refused. Named consumers resume where they were then.\n",
      count_of(report.floors.raised, "device"));
  fmt::print(
      "- Rotations over the air. A device that took a new key since then is locked out until you "
      "run\n"
      "  `device rotate --over-the-air` for it again, which makes the same key, or give it the "
      "same.\n"
      "- Downlinks. The backup has {} open. {}\n",
      report.downlinks,
      has_dropped_downlinks ? "They have been cancelled."
                            : "One that was delivered since then may be sent again;\n  "
                              "--drop-downlinks cancels them all.");
  if (!report.undone) return;
  fmt::print("The old audit log has {} since then.\n", count_of(report.undone->size(), "change"));
  for (const keystore::AuditEntry& entry : *report.undone) {
    fmt::print("  {}  {}  {}  {}\n", format_time(entry.at), entry.actor, entry.action,
               printable(entry.detail));
  }
}

void restore(const RestoreArguments& arguments) {
  const ServeOptions where = options_from(arguments.settings.resolve());
  daemon::RestoreOptions options{arguments.backup, where.data,
                                 daemon::read_given_sealing_key(where), arguments.replace,
                                 arguments.drops_downlinks};
  if (!arguments.floors.empty())
    options.floors = client::load_key_file(arguments.floors, arguments.floors_file);
  if (where.cluster.is_on()) daemon::require_no_cluster(where.cluster);
  const daemon::RestoreReport report = daemon::restore(options);
  if (where.cluster.is_on()) {
    // The local copy that was migrated can be deleted, since the backup itself still exists.
    std::filesystem::remove_all(
        daemon::migrate(where.data, options.sealing_key, where.cluster).set_aside);
    if (!arguments.json) fmt::print("Made the cluster {}.\n", where.cluster.name);
  }
  warn_about_floors(report.floors);
  if (arguments.json) return print_report_json(report);
  print_report(report, arguments.drops_downlinks);
}

}  // namespace

void add_restore(Command& program) {
  const auto arguments = std::make_shared<RestoreArguments>();
  Command command = program.add_command(
      "restore", "Put a backup in a stopped daemon's data folder, or in a new cluster");
  arguments->settings.add_to(command,
                             [](const Setting& setting) { return setting.is_storage_setting(); });
  command.option("backup", "", "The backup's folder", arguments->backup, kRequired)
      .option("--floors", "FILE",
              "Counters that were already used: device_id,key_version,last_counter, or the JSON of "
              "`tail` or `device list`",
              arguments->floors)
      .flag("--replace", "Set aside the data that DIR holds", arguments->replace)
      .flag("--drop-downlinks", "Cancel the backup's open downlinks, so that none is sent twice",
            arguments->drops_downlinks)
      .flag("--json", "Report as JSON", arguments->json);
  add_columns_option(command, arguments->floors_file);
  command.action([=] { restore(*arguments); });
}

}  // namespace slicegate::cli
