// The commands `downlink list`, `cancel` and `watch`.

#include "cli/downlinks.h"

#include "cli/client/connection.h"
#include "cli/commands.h"
#include "crypto/bytes.h"
#include "keystore/key_file/values.h"
#include "slicegate/v1/downlink.grpc.pb.h"

namespace slicegate::cli {
namespace {

using Downlinks = v1::DownlinkService::Stub;

std::string describe_state(const v1::Downlink& downlink) {
  const bool is_in_doubt = downlink.may_have_reached() &&
                           downlink.state() != v1::DOWNLINK_STATE_SENT &&
                           downlink.state() != v1::DOWNLINK_STATE_DELIVERED;
  return state_text(downlink.state()) + (is_in_doubt ? ", but may have reached the device" : "");
}

void list_downlinks(v1::ListDownlinksRequest request, const CommonOptions& common) {
  constexpr std::string_view kRow = "{:18}{:10}{:>5}  {:12}{}\n";
  const client::Connection connection(common.target);
  request.set_page_size(5000);
  if (!common.json) fmt::print(kRow, "DEVICE", "DOWNLINK", "BYTES", "QUEUED", "STATE");
  do {
    const v1::ListDownlinksResponse page = connection.call(&Downlinks::ListDownlinks, request);
    for (const v1::Downlink& each : page.downlinks()) {
      if (!common.json) {
        fmt::print(kRow, to_hex(each.device_id()), downlink_id_text(each.downlink_id()),
                   each.payload_bytes(), age_text(each.created_at_us()), describe_state(each));
        continue;
      }
      Json object = downlink_json(each);
      object.update({{"created_at", time_text(each.created_at_us())},
                     {"expires_at", time_text(each.expires_at_us())},
                     {"payload_bytes", each.payload_bytes()}});
      print_json(object);
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
}

void watch_downlinks(const v1::WatchRequest& request, const CommonOptions& common) {
  const client::Connection connection(common.target);
  const auto stub = connection.stub<v1::DownlinkService>();
  const auto context = connection.context();
  const auto stream = stub->Watch(context.get(), request);
  for (v1::WatchResponse response; stream->Read(&response); flush_output()) {
    if (response.dropped())
      fmt::print(stderr, "warning: some changes were deleted before this reader came to them\n");
    for (const v1::Downlink& each : response.changes()) {
      if (!common.json) {
        fmt::print("{}  {}  {}  {}\n", time_text(each.changed_at_us()), to_hex(each.device_id()),
                   downlink_id_text(each.downlink_id()), describe_state(each));
        continue;
      }
      Json object = downlink_json(each);
      object["cursor"] = each.cursor();
      print_json(object);
    }
  }
  connection.check(stream->Finish());
}

std::uint32_t parse_downlink_id(const std::string& text) {
  const std::optional<Bytes> bytes = from_hex(text);
  if (!bytes || bytes->size() != sizeof(std::uint32_t))
    throw Error(Fault::invalid, "a downlink's id is 8 hex digits");
  return crypto::big_endian(crypto::read_word<std::uint32_t>(bytes->data()));
}

void add_cancel(Command command, CommonOptions& common) {
  const auto request = std::make_shared<v1::CancelRequest>();
  v1::DownlinkName& name = *request->add_downlinks();
  command
      .option(
          "device", "", "Its id",
          [&](const std::string& text) { name.set_device_id(keystore::parse_device_id(text)); },
          kRequired)
      .option("downlink", "", "Only this one; by default all of the device's",
              [&](const std::string& text) { name.set_downlink_id(parse_downlink_id(text)); })
      .action([request, &common] {
        const std::uint64_t cancelled =
            client::Connection(common.target).call(&Downlinks::Cancel, *request).cancelled();
        if (common.json) return print_json({{"cancelled", cancelled}});
        fmt::print("{} cancelled. One that was sent may still have reached the device.\n",
                   count_of(cancelled, "downlink"));
      });
}

}  // namespace

void add_downlinks(Command& program, CommonOptions& common) {
  Command downlink = program.add_command("downlink", "Data for devices");
  add_downlink_send(downlink, common);

  const auto listing = std::make_shared<v1::ListDownlinksRequest>();
  common.add_command(downlink, "list", "List them, oldest first, with those that ended recently")
      .option(
          "device", "", "Only this device's",
          [=](const std::string& text) { listing->set_device_id(keystore::parse_device_id(text)); })
      .action([listing, &common] { list_downlinks(*listing, common); });

  add_cancel(common.add_command(downlink, "cancel", "Stop sending a device's data"), common);

  const auto watching = std::make_shared<v1::WatchRequest>();
  common.add_command(downlink, "watch", "Print each change of a downlink's state")
      .option("--from", "start|now|CURSOR", "By default now",
              [=](const std::string& text) {
                if (text != "start" && text != "now") return watching->set_cursor(printable(text));
                watching->set_oldest(text == "start");
              })
      .flag("--no-follow", "Stop at the end, and do not wait for more",
            [=](const std::string& text) { watching->set_stop_at_end(parse_bool(text)); })
      .action([watching, &common] { watch_downlinks(*watching, common); });
}

}  // namespace slicegate::cli
