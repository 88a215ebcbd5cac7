// The commands `device import`, `add` and `rotate`.

#include "cli/arguments.h"
#include "cli/client/upload.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/rotation.h"
#include "keystore/key_file/values.h"

namespace slicegate::cli {
namespace {

struct KeyArguments {
  std::string subject;  // a device or a file
  keystore::KeyFileOptions file;
  client::UploadOptions upload;
  keystore::NewKey one{.line = 1};
  std::string key;
  std::string rotated_group;  // from `rotate --group`, which replaces `subject`
};

keystore::NewKey one_key(const KeyArguments& arguments) {
  keystore::NewKey key = arguments.one;
  key.id = keystore::parse_id(arguments.subject,
                              arguments.file.id_format.value_or(keystore::IdFormat::hex));
  key.cipher = arguments.file.cipher;
  key.usage = arguments.file.usage;
  key.group = arguments.file.group;
  key.block_order = arguments.file.block_order;
  if (!arguments.key.empty()) {
    const std::string text = arguments.key == "-" ? read_file("-") : arguments.key;
    keystore::parse_key(keystore::bare(text), arguments.file.base64, key);
    keystore::reorder_key(key, arguments.file.key_order.value_or(keystore::KeyOrder::standard));
  }
  keystore::validate(key, arguments.upload.rotate);
  return key;
}

Json findings_json(const google::protobuf::RepeatedPtrField<v1::Finding>& findings) {
  Json list = Json::array();
  for (const v1::Finding& each : findings)
    list.push_back({{"line", each.line()}, {"text", each.text()}});
  return list;
}

Json versions_json(const v1::ImportReport& report) {
  Json list = Json::array();
  for (const v1::KeyVersionCount& each : report.key_versions()) {
    list.push_back({{"key_version", each.key_version()}, {"devices", each.devices()}});
  }
  return list;
}

void print_new_versions(const v1::ImportReport& report, bool over_the_air) {
  for (const v1::KeyVersionCount& each : report.key_versions()) {
    fmt::print("Key version {} is the new version of {}.\n", each.key_version(),
               count_of(each.devices(), "device"));
  }
  if (report.key_versions().empty()) return;
  if (over_the_air) {
    return fmt::print(
        "Each device gets it with its next listening uplink; see `device rotation`.\n");
  }
  fmt::print("A framed device keeps using its old version until you put the new one into it.\n");
}

void show(const v1::ImportReport& report, const KeyArguments& arguments, bool is_file, bool json) {
  const auto place = [&](const v1::Finding& finding) {
    if (!is_file) return std::string();
    return fmt::format(
        "{}: line {}: ", arguments.subject == "-" ? "standard input" : printable(arguments.subject),
        finding.line());
  };
  for (const v1::Finding& warning : report.warnings()) {
    fmt::print(stderr, "warning: {}{}\n", place(warning), warning.text());
  }
  if (json) {
    print_json(
        {{"applied", report.applied()},
         {"new", report.added()},
         {"updated", report.updated()},
         {"unchanged", report.unchanged()},
         {"conflicting", report.conflicting()},
         {"conflicts", findings_json(report.conflicts())},
         {"warnings", findings_json(report.warnings())},
         {"key_version",
          report.key_versions_size() == 1 ? Json(report.key_versions(0).key_version()) : Json()},
         {"key_versions", versions_json(report)}});
  } else if (report.applied() || arguments.upload.dry_run) {
    fmt::print("{}{} new, {} updated, {} unchanged, {} conflicting\n",
               report.applied() ? "" : "Dry run, so nothing was changed: ", report.added(),
               report.updated(), report.unchanged(), report.conflicting());
    if (arguments.upload.rotate && report.applied())
      print_new_versions(report, arguments.upload.over_the_air);
  }
  if (report.conflicting() == 0) return;
  std::string causes;
  for (const v1::Finding& conflict : report.conflicts())
    causes += place(conflict) + conflict.text() + "\n";
  throw Error(Fault::conflict, "{}nothing was changed, because of {}", causes,
              count_of(report.conflicting(), "conflicting row"));
}

void run(const KeyArguments& arguments, const CommonOptions& common, bool is_file) {
  const keystore::NewKey& one = arguments.one;
  if (is_file && (!arguments.key.empty() || one.version || one.last_counter || !one.name.empty())) {
    throw Error(Fault::invalid,
                "--key, --key-version, --last-counter and --name go with one device id, of 16 hex "
                "digits; a file has columns for them");
  }
  const client::Connection connection(common.target);
  const std::vector<keystore::NewKey> keys =
      is_file ? client::load_key_file(arguments.subject, arguments.file)
              : std::vector{one_key(arguments)};
  show(client::upload(connection, keys, arguments.upload), arguments, is_file, common.json);
}

void rotate_group(const KeyArguments& arguments, const CommonOptions& common) {
  const keystore::NewKey& one = arguments.one;
  if (!arguments.upload.over_the_air)
    throw Error(Fault::invalid, "--group goes with --over-the-air");
  if (!arguments.subject.empty() || !arguments.key.empty() || one.version || one.last_counter ||
      !one.name.empty()) {
    throw Error(Fault::invalid, "--group takes no device, file, key, version, counter or name");
  }
  const client::Connection connection(common.target);
  std::vector<keystore::NewKey> rows = rows_for_group(connection, arguments.rotated_group);
  for (keystore::NewKey& row : rows) row.cipher = arguments.file.cipher;
  show(client::upload(connection, rows, arguments.upload), arguments, false, common.json);
}

void add_file_options(Command& command, KeyArguments& arguments) {
  keystore::KeyFileOptions& file = arguments.file;
  command
      .option("--cipher", "NAME", "For rows that name none: " + keystore::cipher_names(),
              [&](const std::string& text) { file.cipher = keystore::parse_cipher(text); })
      .option("--usage", "NAME", "For rows that name none: framed or raw",
              [&](const std::string& text) { file.usage = keystore::parse_usage(text); })
      .option("--key-order", "NAME",
              "How the keys' bytes are written: standard, reversed, reversed-16 or reversed-64",
              [&](const std::string& text) { file.key_order = keystore::parse_key_order(text); })
      .option(
          "--block-order", "NAME",
          "For rows that name none: standard, or reversed for little-endian raw devices",
          [&](const std::string& text) { file.block_order = keystore::parse_block_order(text); })
      .flag("--base64", "The keys are in base64, not hex", file.base64)
      .flag("--dry-run", "Count what would change, and change nothing", arguments.upload.dry_run);
  if (!arguments.upload.rotate) {
    command.option("--group", "NAME", "For rows that name none; otherwise they are in default",
                   [&](const std::string& text) { file.group = parse_group(text); });
  }
  add_columns_option(command, file);
}

void add_one_or_file(Command& command, const std::shared_ptr<KeyArguments>& arguments,
                     CommonOptions& common) {
  keystore::NewKey& one = arguments->one;
  command
      .option("device", "", "A device id, or a key file", arguments->subject,
              arguments->upload.rotate ? Command::Times::optional : kRequired)
      .option("--key", "HEX", "The key; - reads it from standard input, out of the shell's history",
              arguments->key)
      .option("--key-version", "N", "0 by default, or in a rotation the next",
              [&](const std::string& text) {
                one.version = static_cast<std::uint8_t>(parse_whole(text, 0, 255));
              })
      .option("--last-counter", "N", "Refuse frames at or below this counter",
              [&](const std::string& text) {
                one.last_counter = static_cast<std::uint32_t>(parse_whole(text, 0, ~0U));
              })
      .option("--name", "TEXT", "For people", one.name);
  add_file_options(command, *arguments);
  command.action([arguments, &common] {
    if (!arguments->rotated_group.empty()) return rotate_group(*arguments, common);
    if (arguments->subject.empty())
      throw Error(Fault::invalid, "give a device id, a key file or --group");
    run(*arguments, common, !looks_like_device_id(arguments->subject));
  });
}

}  // namespace

void add_key_commands(Command& device, CommonOptions& common) {
  const auto fresh = std::make_shared<KeyArguments>();
  Command import =
      common.add_command(device, "import", "Add the devices of a key file: all, or none");
  import.option("file", "", "CSV, JSON, JSON Lines or .xlsx; - is standard input", fresh->subject,
                kRequired);
  add_file_options(import, *fresh);
  import.action([fresh, &common] { run(*fresh, common, true); });

  Command add = common.add_command(device, "add", "Add one device");
  add_one_or_file(add, fresh, common);

  const auto rotation = std::make_shared<KeyArguments>();
  rotation->upload.rotate = true;
  rotation->file.purpose = keystore::Purpose::rotate;
  Command rotate =
      common.add_command(device, "rotate", "Give devices a new key version beside the old");
  rotate
      .option("--grace", "TIME", "Retire the old version this long after the new one's first frame",
              [=](const std::string& text) { rotation->upload.grace = parse_duration(text); })
      .flag("--over-the-air", "Send the new key to the device as a downlink",
            rotation->upload.over_the_air)
      .option("--group", "NAME", "Rotate all of this group over the air",
              [=](const std::string& text) { rotation->rotated_group = parse_group(text); })
      .footer(
          "With no new key, --over-the-air makes one. Otherwise the root key then stays, and only\n"
          "the traffic keys change.");
  add_one_or_file(rotate, rotation, common);
}

}  // namespace slicegate::cli
