// The commands `group list` and `set`.

#include "cli/groups.h"

#include "cli/arguments.h"
#include "cli/client/connection.h"
#include "cli/commands.h"
#include "slicegate/v1/admin.grpc.pb.h"

namespace slicegate::cli {
namespace {

using Admin = v1::AdminService::Stub;

void list(const CommonOptions& common) {
  const v1::ListGroupsResponse response =
      client::Connection(common.target).call(&Admin::ListGroups);
  if (!common.json) return print_groups(response.groups());
  for (const v1::Group& group : response.groups()) print_json(group_json(group));
}

Json silent_after_json(bool is_set, std::uint64_t micros) {
  return only_if(is_set, to_seconds(Duration(micros)));
}

void set(const v1::SetGroupRequest& request, const CommonOptions& common) {
  client::Connection(common.target).call(&Admin::SetGroup, request);
  if (!common.json) return;
  print_json({{"group", request.name()},
              {"silent_after_seconds",
               silent_after_json(request.has_silent_after_us(), request.silent_after_us())}});
}

}  // namespace

Json group_json(const v1::Group& group) {
  return {{"group", group.name()},
          {"devices", group.devices()},
          {"silent", group.silent()},
          {"messages", group.messages()},
          {"silent_after_seconds",
           silent_after_json(group.has_silent_after_us(), group.silent_after_us())}};
}

void print_groups(const google::protobuf::RepeatedPtrField<v1::Group>& groups) {
  constexpr std::string_view kRow = "{:24}{:>10}{:>10}{:>14}{:>14}\n";
  fmt::print(kRow, "GROUP", "DEVICES", "SILENT", "SILENT AFTER", "MESSAGES");
  for (const v1::Group& group : groups) {
    const bool is_set = group.has_silent_after_us();
    fmt::print(kRow, group.name(), group.devices(), is_set ? std::to_string(group.silent()) : "-",
               is_set ? format_duration(Duration(group.silent_after_us())) : "-", group.messages());
  }
}

void add_groups(Command& program, CommonOptions& common) {
  Command group = program.add_command("group", "Groups of devices, and their health");
  common.add_command(group, "list", "List them, with their devices, silent devices and messages")
      .action([&common] { list(common); });

  const auto request = std::make_shared<v1::SetGroupRequest>();
  const auto set_silent_after = [=](const std::string& text) {
    if (text != "never") request->set_silent_after_us(parse_duration(text).count());
  };
  common.add_command(group, "set", "Say how often a group's devices should report")
      .option(
          "name", "", "The group; made if need be",
          [=](const std::string& text) { request->set_name(parse_group(text)); }, kRequired)
      .option("--silent-after", "TIME|never", "A device with no frame for this long is silent",
              set_silent_after, kRequired)
      .action([request, &common] { set(*request, common); });
}

}  // namespace slicegate::cli
