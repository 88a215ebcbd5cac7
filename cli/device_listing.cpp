// The commands `device list` and `show`.

#include "cli/arguments.h"
#include "cli/client/connection.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "keystore/key_file/values.h"
#include "slicegate/v1/device.grpc.pb.h"

namespace slicegate::cli {
namespace {

using Devices = v1::DeviceService::Stub;

std::string usage_of(const v1::Device& device) {
  return enum_text(v1::Usage_Name(device.usage()), "USAGE_");
}
std::string state_of(const v1::Device& device) {
  return enum_text(v1::DeviceState_Name(device.state()), "DEVICE_STATE_");
}
std::string refusal_of(const v1::Device& device) {
  return enum_text(v1::Verdict_Name(device.last_refusal().verdict()), "VERDICT_");
}

std::string failure_of(const v1::Device& device) {
  return enum_text(v1::ItemStatus_Name(device.last_failed_call().status()), "ITEM_STATUS_");
}
bool has_reversed_blocks(const v1::KeyVersion& version) {
  return version.block_order() == v1::BLOCK_ORDER_REVERSED;
}
std::string block_order_of(const v1::KeyVersion& version) {
  return has_reversed_blocks(version) ? "reversed" : "standard";
}

const v1::KeyVersion& newest(const v1::Device& device) { return *device.versions().rbegin(); }
const v1::KeyVersion& last_used(const v1::Device& device) {
  return *std::ranges::max_element(device.versions(), {}, &v1::KeyVersion::last_seen_us);
}

void add_last_seen(Json& object, const v1::KeyVersion& version) {
  object["last_seen"] =
      version.has_last_seen_us() ? Json(time_text(version.last_seen_us())) : Json();
  object["last_counter"] = only_if(version.has_last_counter(), version.last_counter());
  object["last_source"] = only_if(!version.last_source().empty(), version.last_source());
}

Json to_json(const v1::KeyVersion& version) {
  Json object{
      {"key_version", version.key_version()},
      {"cipher", version.cipher()},
      {"block_order", block_order_of(version)},
      {"key_check", hex_of(version.key_check())},
      {"created_at", time_text(version.created_at_us())},
      {"pending", version.pending()},
      {"floor", only_if(version.has_floor(), version.floor())},
      {"retires_at", only_if(version.has_retires_at_us(), time_text(version.retires_at_us()))}};
  add_last_seen(object, version);
  return object;
}

Json to_json(const v1::Device& device) {
  Json object{
      {"device_id", to_hex(device.device_id())},
      {"name", device.name()},
      {"group", device.group()},
      {"labels", labels_of(device)},
      {"listens", device.listens()},
      {"frames_missed", device.frames_missed()},
      {"counter_jumps", device.counter_jumps()},
      {"cipher", newest(device).cipher()},
      {"usage", usage_of(device)},
      {"block_order", block_order_of(newest(device))},
      {"key_version", newest(device).key_version()},
      {"state", state_of(device)},
      {"key_check", hex_of(newest(device).key_check())},
      {"old_key_version", only_if(device.versions_size() > 1, device.versions(0).key_version())},
      {"last_key_version",
       only_if(last_used(device).has_last_seen_us(), last_used(device).key_version())}};
  add_last_seen(object, last_used(device));
  for (const v1::KeyVersion& version : device.versions()) {
    object["versions"].push_back(to_json(version));
  }
  return object;
}

// Returns what to do about the device's last refusal, or nothing if that needs no advice.
std::string advice_for(const v1::Device& device) {
  const v1::Verdict verdict = device.last_refusal().verdict();
  const bool was_rotated_since =
      device.versions_size() > 1 && newest(device).last_seen_us() > device.last_refusal().at_us();
  if (was_rotated_since ||
      (verdict != v1::VERDICT_COUNTER_REUSED && verdict != v1::VERDICT_TOO_OLD)) {
    return {};
  }
  return fmt::format(
      "The device seems to have restarted its counter{}, so its readings are refused. Run "
      "`slicegate device rotate {}` and put the new key version into the device. Its firmware must "
      "keep the counter across restarts.",
      verdict == v1::VERDICT_TOO_OLD ? " (unless an old frame was replayed)" : "",
      to_hex(device.device_id()));
}

void print_device_json(const v1::Device& device) {
  Json object = to_json(device);
  object["last_refusal"] = only_if(device.has_last_refusal(), refusal_of(device));
  object["last_refusal_at"] =
      only_if(device.has_last_refusal(), time_text(device.last_refusal().at_us()));
  object["last_successful_call_at"] =
      only_if(device.has_last_successful_call_us(), time_text(device.last_successful_call_us()));
  object["last_failed_call"] = only_if(device.has_last_failed_call(), failure_of(device));
  object["last_failed_call_at"] =
      only_if(device.has_last_failed_call(), time_text(device.last_failed_call().at_us()));
  const std::string advice = advice_for(device);
  object["advice"] = only_if(!advice.empty(), advice);
  print_json(object);
}

void print_device(const v1::Device& device) {
  const auto line = [](std::string_view label, const std::string& text) {
    fmt::print("{:18}{}\n", label, text);
  };
  const auto when = [](std::int64_t micros) {
    return fmt::format("{} ({})", time_text(micros), age_text(micros));
  };
  line("device", to_hex(device.device_id()));
  if (!device.name().empty()) line("name", printable(device.name()));
  line("group", device.group());
  for (const auto& [key, value] : labels_of(device)) line("label", printable(key + "=" + value));
  line("state", state_of(device) + ", " + usage_of(device));
  for (const v1::KeyVersion& version : device.versions()) {
    line(fmt::format("key version {}", version.key_version()),
         fmt::format("{}, key check {}", version.cipher(), hex_of(version.key_check())));
    if (has_reversed_blocks(version)) line("  block order", "reversed");
    if (version.pending()) line("  pending", "it is being sent over the air");
    if (version.has_floor()) line("  floor", std::to_string(version.floor()));
    if (version.has_retires_at_us()) line("  retires", time_text(version.retires_at_us()));
    if (device.usage() == v1::USAGE_RAW) continue;
    line("  last seen", version.has_last_seen_us() ? when(version.last_seen_us()) : "never");
    if (version.has_last_counter()) line("  last counter", std::to_string(version.last_counter()));
    if (!version.last_source().empty()) line("  last source", version.last_source());
  }
  if (last_used(device).has_last_seen_us()) {
    line("listens", device.listens() ? "yes" : "no");
    line("frames missed", std::to_string(device.frames_missed()));
    line("counter jumps", std::to_string(device.counter_jumps()));
  }
  const std::string none = "none since the daemon started";
  if (device.usage() == v1::USAGE_RAW || device.has_last_failed_call()) {
    line("last good call",
         device.has_last_successful_call_us() ? when(device.last_successful_call_us()) : none);
    line("last failed call",
         device.has_last_failed_call()
             ? failure_of(device) + " at " + when(device.last_failed_call().at_us())
             : none);
  }
  if (device.usage() == v1::USAGE_RAW && !device.has_last_refusal()) return;
  line("last refusal", device.has_last_refusal()
                           ? refusal_of(device) + " at " + when(device.last_refusal().at_us())
                           : none);
  if (const std::string advice = advice_for(device); !advice.empty()) fmt::print("\n{}\n", advice);
}

void list(v1::ListRequest request, const CommonOptions& common) {
  constexpr std::string_view kRow = "{:18}{:15}{:8}{:9}{:10}{:11}{:12}{:15} {}\n";
  const client::Connection connection(common.target);
  std::size_t listed = 0;
  request.set_page_size(5000);
  do {
    const v1::ListResponse page = connection.call(&Devices::List, request);
    for (const v1::Device& device : page.devices()) {
      if (common.json) {
        print_json(to_json(device));
        continue;
      }
      if (listed++ == 0)
        fmt::print(kRow, "DEVICE", "CIPHER", "USAGE", "VERSION", "STATE", "KEY CHECK", "LAST SEEN",
                   "GROUP", "NAME");
      std::string versions = std::to_string(newest(device).key_version());
      if (device.versions_size() > 1)
        versions = fmt::format("{},{}", device.versions(0).key_version(), versions);
      const v1::KeyVersion& used = last_used(device);
      fmt::print(kRow, to_hex(device.device_id()), newest(device).cipher(), usage_of(device),
                 versions, state_of(device), hex_of(newest(device).key_check()),
                 used.has_last_seen_us() ? age_text(used.last_seen_us()) : "never", device.group(),
                 printable(device.name()));
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  if (listed == 0 && !common.json) fmt::print(stderr, "No devices.\n");
}

}  // namespace

void add_device_listing(Command& device, CommonOptions& common) {
  const auto filter = std::make_shared<v1::ListRequest>();
  const auto add_label = [=](const std::string& text) {
    const auto [key, value] = parse_label(text);
    if (filter->mutable_labels()->insert({key, value}).first->second != value) {
      throw Error(Fault::invalid, "no device has two values for {}", printable(key));
    }
  };
  common.add_command(device, "list", "List the devices, by id")
      .option(
          "--silent-for", "TIME", "Only those with no frame accepted for this long, or ever",
          [=](const std::string& text) { filter->set_silent_for_us(parse_duration(text).count()); })
      .option(
          "--group", "NAME", "Only those in this group; may be repeated",
          [=](const std::string& text) { filter->add_groups(parse_group(text)); },
          Command::Times::any)
      .option("--label", "KEY=VALUE", "Only those with this label; may be repeated", add_label,
              Command::Times::any)
      .flag("--on-old-version", "Only those rotated that have not yet used their new version",
            [=](const std::string& text) { filter->set_on_old_version(parse_bool(text)); })
      .action([filter, &common] { list(*filter, common); });

  const auto wanted = std::make_shared<v1::GetRequest>();
  common.add_command(device, "show", "One device, with what was last accepted and refused")
      .option(
          "device", "", "Its id",
          [=](const std::string& text) { wanted->set_device_id(keystore::parse_device_id(text)); },
          kRequired)
      .action([wanted, &common] {
        const v1::GetResponse found =
            client::Connection(common.target).call(&Devices::Get, *wanted);
        (common.json ? print_device_json : print_device)(found.device());
      });
}

}  // namespace slicegate::cli
