// The commands `device set`, `retire`, `disable`, `enable` and `delete`.

#include <unistd.h>

#include <iostream>
#include <set>

#include "cli/arguments.h"
#include "cli/client/upload.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "keystore/key_file/values.h"
#include "slicegate/v1/device.grpc.pb.h"

namespace slicegate::cli {
namespace {

using Devices = v1::DeviceService::Stub;

struct ChangeArguments {
  std::vector<std::string> subjects;
  keystore::KeyFileOptions file{.purpose = keystore::Purpose::ids};
  // These are for retire only.
  std::optional<std::uint32_t> version;
  bool only_if_used = false, yes = false, force = false;
};

std::vector<keystore::DeviceId> ids_of(const ChangeArguments& arguments) {
  if (arguments.subjects.empty()) throw Error(Fault::invalid, "give device ids, or a file of them");
  std::vector<keystore::DeviceId> ids;
  for (const std::string& subject : arguments.subjects) {
    if (looks_like_device_id(subject)) {
      ids.push_back(keystore::parse_device_id(subject));
      continue;
    }
    for (const keystore::NewKey& row : client::load_key_file(subject, arguments.file))
      ids.push_back(row.id);
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::shared_ptr<ChangeArguments> add_subject_options(Command& command) {
  const auto arguments = std::make_shared<ChangeArguments>();
  command.option(
      "devices", "", "Device ids, or files of them; - is standard input",
      [=](const std::string& text) { arguments->subjects.push_back(text); }, Command::Times::any);
  add_columns_option(command, arguments->file);
  return arguments;
}

template <class Request>
Request request_for(const std::vector<keystore::DeviceId>& ids, Request request = {}) {
  request.mutable_device_ids()->Add(ids.begin(), ids.end());
  return request;
}

void print_changed(std::uint64_t changed, std::uint64_t total) {
  fmt::print("{} changed, {} already so\n", count_of(changed, "device"), total - changed);
}

template <class Request, class Response>
using Method = grpc::Status (Devices::*)(grpc::ClientContext*, const Request&, Response*);

template <class Request, class Response>
void change(const ChangeArguments& arguments, const CommonOptions& common,
            Method<Request, Response> method, const Request& request = {}) {
  const std::vector<keystore::DeviceId> ids = ids_of(arguments);
  const std::uint64_t changed =
      client::Connection(common.target).call(method, request_for(ids, request)).changed();
  if (common.json) return print_json({{"changed", changed}, {"unchanged", ids.size() - changed}});
  print_changed(changed, ids.size());
}

template <class Request, class Response>
void add_change(Command command, CommonOptions& common, Method<Request, Response> method) {
  command.action([method, &common, arguments = add_subject_options(command)] {
    change(*arguments, common, method);
  });
}

void add_set(Command command, CommonOptions& common) {
  const std::shared_ptr<ChangeArguments> arguments = add_subject_options(command);
  const auto request = std::make_shared<v1::UpdateRequest>();
  const auto set_name = [=](const std::string& text) {
    keystore::validate_name(text);
    request->set_name(text);
  };
  const auto add_label = [=](const std::string& text) {
    const auto [key, value] = parse_label(text);
    (*request->mutable_labels())[key] = value;
  };
  command.option("--name", "TEXT", "For people", set_name)
      .option("--group", "NAME", "Move them there; earlier messages stay in the old group",
              [=](const std::string& text) { request->set_group(parse_group(text)); })
      .option("--label", "KEY=VALUE", "Add or change a label; KEY= removes it; may be repeated",
              add_label, Command::Times::any)
      .action([arguments, request, &common] {
        if (!request->has_name() && !request->has_group() && request->labels().empty()) {
          throw Error(Fault::invalid, "say what to change, with --name, --group or --label");
        }
        change(*arguments, common, &Devices::Update, *request);
      });
}

// Warns that the devices will be locked out. On a terminal, it throws Error unless the user agrees.
void confirm_lockout(std::size_t devices, keystore::DeviceId first, bool may_ask) {
  fmt::print(stderr,
             "warning: {} (the first is {}) never used the key version that would remain. A device "
             "that does not have that version is locked out for good; --only-if-used skips them.\n",
             count_of(devices, "device"), to_hex(first));
  if (!may_ask || isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "Retire their other version anyway? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  if (keystore::fold(answer) == "y" || keystore::fold(answer) == "yes") return;
  throw Error(Fault::conflict, "nothing was changed");
}

void retire(const ChangeArguments& arguments, const CommonOptions& common) {
  std::vector<keystore::DeviceId> ids = ids_of(arguments);
  const client::Connection connection(common.target);
  auto check = request_for<v1::CheckRetireRequest>(ids);
  if (arguments.version) check.set_key_version(*arguments.version);
  const v1::CheckRetireResponse checked = connection.call(&Devices::CheckRetire, check);
  const std::set<keystore::DeviceId> never_used(checked.never_used_device_ids().begin(),
                                                checked.never_used_device_ids().end());
  std::size_t skipped = 0;
  if (arguments.only_if_used) {
    skipped = std::erase_if(ids, [&](keystore::DeviceId id) { return never_used.contains(id); });
  } else if (!never_used.empty()) {
    confirm_lockout(never_used.size(), *never_used.begin(), !arguments.yes);
  }

  auto request = request_for<v1::RetireRequest>(ids);
  request.set_force(arguments.force);
  if (arguments.version) request.set_key_version(*arguments.version);
  const std::uint64_t changed = connection.call(&Devices::Retire, request).changed();
  if (common.json) {
    return print_json({{"changed", changed},
                       {"unchanged", ids.size() - changed},
                       {"never_used", never_used.size()},
                       {"skipped", skipped}});
  }
  print_changed(changed, ids.size());
  if (skipped == 0) return;
  fmt::print("{} skipped for never using the version that would remain\n",
             count_of(skipped, "device"));
}

void add_retire(Command command, CommonOptions& common) {
  const std::shared_ptr<ChangeArguments> arguments = add_subject_options(command);
  command
      .option("--key-version", "N", "The version to destroy; by default the older",
              [=](const std::string& text) { arguments->version = parse_whole(text, 0, 255); })
      .flag("--only-if-used", "Skip devices that have sent no frame under the version that remains",
            arguments->only_if_used)
      .flag("--force", "Retire even while a key is pending over the air", arguments->force)
      .flag("--yes", "Do not ask before locking such devices out", arguments->yes)
      .action([arguments, &common] { retire(*arguments, common); });
}

}  // namespace

void add_device_changes(Command& device, CommonOptions& common) {
  add_set(common.add_command(device, "set", "Change a device's name, group or labels"), common);
  add_retire(common.add_command(device, "retire", "Destroy one of a device's two key versions"),
             common);
  add_change(common.add_command(device, "disable", "Refuse a device until it is enabled"), common,
             &Devices::Disable);
  add_change(common.add_command(device, "enable", "Let a disabled device in again"), common,
             &Devices::Enable);
  add_change(common.add_command(device, "delete", "Destroy a device's keys"), common,
             &Devices::Delete);
}

}  // namespace slicegate::cli
