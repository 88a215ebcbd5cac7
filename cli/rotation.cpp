// The command `device rotation`, and the devices for `device rotate --group`.

#include "cli/rotation.h"

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "slicegate/v1/device.grpc.pb.h"

namespace slicegate::cli {
namespace {

void print_progress(const v1::GetRotationResponse& progress, bool json) {
  const std::uint64_t by_hand =
      progress.rotating() - progress.on_new_version() - progress.pending();
  if (json) {
    return print_json({{"devices", progress.devices()},
                       {"rotating", progress.rotating()},
                       {"on_new_version", progress.on_new_version()},
                       {"pending", progress.pending()},
                       {"never_listened", progress.never_listened()},
                       {"awaiting_key", by_hand}});
  }
  fmt::print("{} of {} have two key versions.\n", progress.rotating(),
             count_of(progress.devices(), "device"));
  if (progress.rotating() == 0) return;
  fmt::print("{:>10}  use the new one, so the old one can be retired\n", progress.on_new_version());
  fmt::print("{:>10}  are being sent it over the air; {} of these never listened\n",
             progress.pending(), progress.never_listened());
  if (by_hand > 0) fmt::print("{:>10}  wait for you to put it into the device\n", by_hand);
}

}  // namespace

std::vector<keystore::NewKey> rows_for_group(const client::Connection& connection,
                                             const std::string& group) {
  v1::ListRequest request;
  request.add_groups(group);
  request.set_page_size(5000);
  std::vector<keystore::NewKey> rows;
  std::size_t skipped = 0;
  do {
    const v1::ListResponse page = connection.call(&v1::DeviceService::Stub::List, request);
    for (const v1::Device& device : page.devices()) {
      if (device.usage() == v1::USAGE_RAW || device.state() == v1::DEVICE_STATE_DISABLED) {
        ++skipped;
      } else {
        rows.push_back(
            {.id = device.device_id(), .line = static_cast<std::uint32_t>(rows.size() + 1)});
      }
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  if (skipped > 0)
    fmt::print(stderr, "note: skipped {} for being raw or disabled\n", count_of(skipped, "device"));
  if (rows.empty()) throw Error(Fault::not_found, "the group {} has no device to rotate", group);
  return rows;
}

void add_rotation_progress(Command& device, CommonOptions& common) {
  const auto request = std::make_shared<v1::GetRotationRequest>();
  common.add_command(device, "rotation", "Show how far the devices that were rotated have come")
      .option(
          "--group", "NAME", "Only this group; may be repeated",
          [=](const std::string& text) { request->add_groups(parse_group(text)); },
          Command::Times::any)
      .action([request, &common] {
        print_progress(
            client::Connection(common.target).call(&v1::DeviceService::Stub::GetRotation, *request),
            common.json);
      });
}

}  // namespace slicegate::cli
