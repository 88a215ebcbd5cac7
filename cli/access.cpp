// The commands `audit` and `sealing-key`.

#include "cli/client/connection.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "slicegate/v1/admin.grpc.pb.h"
#include "util/data_files.h"

namespace slicegate::cli {
namespace {

using Admin = v1::AdminService::Stub;

void list_audit(const CommonOptions& common) {
  const client::Connection connection(common.target);
  for (v1::ListAuditRequest request;;) {
    const v1::ListAuditResponse page = connection.call(&Admin::ListAudit, request);
    if (page.entries().empty()) return;
    for (const v1::AuditEntry& entry : page.entries()) {
      request.set_after(entry.number());
      const std::string at = time_text(entry.at_us());
      common.json ? print_json({{"number", entry.number()},
                                {"at", at},
                                {"actor", entry.actor()},
                                {"action", entry.action()},
                                {"detail", entry.detail()}})
                  : fmt::print("{}  {}  {}  {}\n", at, printable(entry.actor()), entry.action(),
                               printable(entry.detail()));
    }
  }
}

// The key is written to disk before it is sent to the daemon, so no failure can lose it.
void change_sealing_key(const Path& file, const CommonOptions& common) {
  const client::Connection connection(common.target);
  if (!std::filesystem::exists(file)) write_sealing_key(file, SecretKey::generate());
  v1::ChangeSealingKeyRequest request;
  request.mutable_key()->assign(as_text(read_sealing_key(file).bytes()));
  const bool updated = connection.call(&Admin::ChangeSealingKey, request).key_file_updated();
  if (common.json) return print_json({{"key_file_updated", updated}});
  fmt::print(
      "The data is now sealed with the key in {}. {}\nEarlier backups still need the old key.\n",
      file.string(),
      updated ? "The daemon has its own copy."
              : "Give it to the daemon's next start, in --sealing-key-file or "
                "--sealing-key-command.");
}

}  // namespace

void add_access(Command& program, CommonOptions& common) {
  common.add_command(program, "audit", "Who changed what").action([&common] {
    list_audit(common);
  });

  Command sealing_key = program.add_command("sealing-key", "The key that seals the data folder");
  const auto file = std::make_shared<std::string>();
  common.add_command(sealing_key, "change", "Seal the data with another key")
      .option("file", "", "The new key; made at random if the file does not exist", *file,
              kRequired)
      .action([file, &common] { change_sealing_key(*file, common); });
}

}  // namespace slicegate::cli
