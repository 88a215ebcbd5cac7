// slicegate-eeprom

#include <fcntl.h>

#include "firmware/tools/command.h"
#include "firmware/tools/eeprom_dump.h"
#include "firmware/tools/intel_hex.h"
#include "firmware/tools/key_row.h"
#include "keystore/key_file/key_file.h"
#include "keystore/key_file/values.h"
#include "util/error.h"
#include "util/files.h"

namespace slicegate::firmware {
namespace {

struct Options {
  Path key_file;
  Path out;
  Path show;
  std::optional<std::string> device;
  std::optional<std::string> key_version;
  std::optional<std::string> last_counter;
  std::optional<std::string> cipher;
  std::optional<std::string> key_order;
  std::optional<std::string> id_format;
  keystore::KeyFileOptions reading;
};

void declare(CLI::App& app, Options& options) {
  app.description("Turns one row of a key file into the EEPROM image of an AVR device.");
  auto* task = app.add_option_group("task");
  auto* out = task->add_option("--out", options.out, "The Intel HEX file to create");
  task->add_option("--show", options.show, "Describe an Intel HEX dump of an EEPROM instead");
  task->require_option(1);
  auto* key_file =
      app.add_option("key_file", options.key_file, "Any file that `slicegate device import` reads");
  key_file->needs(out);
  out->needs(key_file);
  app.add_option("--device", options.device, "The id, if the file has several")->type_name("ID");
  app.add_option("--key-version", options.key_version, "The version, if the device has several")
      ->type_name("N");
  app.add_option("--last-counter", options.last_counter, "Start above this counter")
      ->type_name("N");
  app.add_option("--cipher", options.cipher, "The cipher, if the row gives none");
  app.add_option("--columns", options.reading.columns, "As for `slicegate device import`");
  app.add_option("--key-order", options.key_order, "As for `slicegate device import`");
  app.add_option("--id-format", options.id_format, "As for `slicegate device import`");
  app.add_flag("--base64", options.reading.base64, "The keys are in base64");
}

// As in a key file. CLI11 would take a leading zero for octal.
template <class Number>
std::optional<Number> count(const std::optional<std::string>& text, std::string_view option) {
  if (!text) return std::nullopt;
  return keystore::parse_count(*text, option, std::numeric_limits<Number>::max());
}

Provision read_provision(const Options& options) {
  const auto last_counter = count<std::uint32_t>(options.last_counter, "--last-counter");
  RowChoice choice{.key_version = count<std::uint8_t>(options.key_version, "--key-version")};
  if (options.device) choice.device_id = keystore::parse_device_id(*options.device);
  keystore::KeyFileOptions reading = options.reading;
  if (options.cipher) reading.cipher = keystore::parse_cipher(*options.cipher);
  if (options.key_order) reading.key_order = keystore::parse_key_order(*options.key_order);
  if (options.id_format) reading.id_format = keystore::parse_id_format(*options.id_format);

  std::string text = read_file(options.key_file, keystore::kMaxKeyFileBytes);
  try {
    const keystore::KeyFile file = keystore::read_key_file(std::move(text), reading);
    for (const std::string& note : file.notes) std::cerr << "note: " << note << '\n';
    for (const std::string& warning : file.warnings) std::cerr << "warning: " << warning << '\n';
    Provision provision = pick_row(file.keys, choice);
    provision.last_counter = std::max(provision.last_counter, last_counter);
    return provision;
  } catch (const Error& error) {
    throw Error(error.fault(), "{}: {}", options.key_file.string(), error.what());
  }
}

// An image that exists may be a simulated chip's memory, and a fresh one would repeat its counters.
void create_image(const Path& path, const Provision& provision) {
  const std::string text = to_intel_hex(make_eeprom_image(provision));
  if (std::filesystem::exists(path)) {
    throw Error(Fault::conflict, "{} exists; choose another name", path.string());
  }
  write_all(open_file(path, O_WRONLY | O_CREAT | O_EXCL), path, text);
}

void print_next_steps(const Path& image, const Provision& provision) {
  const std::string variant = variant_name(provision.cipher);
  fmt::print("{} holds device {}, key version {}, from counter {}. Its cipher is slicegate_{}.\n",
             image.string(), to_hex(provision.device_id), provision.key_version,
             first_counter(provision), variant);
  fmt::print("Write it once, to one chip, and then delete it. With the example sensor:\n");

  const auto print_commands = [&](const char* chip, const char* part, const char* fuses) {
    fmt::print("\n  avrdude -c usbasp -p {} {}\n", part, fuses);
    fmt::print("  avrdude -c usbasp -p {} -U 'flash:w:{}/{}/sensor-{}.hex:i' -U 'eeprom:w:{}:i'\n",
               part, SLICEGATE_FIRMWARE_DIR, chip, variant, image.string());
  };
  print_commands("attiny85", "t85", "-U lfuse:w:0xe2:m -U hfuse:w:0xd5:m");
  print_commands("atmega328p", "m328p", "-U lfuse:w:0xff:m -U hfuse:w:0xd1:m -U efuse:w:0xfc:m");
  fmt::print("\nThose ATmega328P fuses are for a 5 V board. For 3.3 V, see docs/firmware.md.\n");
}

void show(const Path& dump) {
  const DeviceState state = read_eeprom_dump(from_intel_hex(read_file(dump)));
  fmt::print("{} holds device {}, cipher {}, key version {}, from counter {}.\n", dump.string(),
             to_hex(state.device_id), state.cipher, state.key_version, state.next_counter);
  if (state.changing_key) {
    fmt::print("The change to that key was interrupted. A program that listens will finish it.\n");
  }
}

int run(const Options& options) {
  if (!options.show.empty()) {
    show(options.show);
    return 0;
  }
  const Provision provision = read_provision(options);
  create_image(options.out, provision);
  print_next_steps(options.out, provision);
  return 0;
}

}  // namespace
}  // namespace slicegate::firmware

int main(int argc, char** argv) {
  using namespace slicegate::firmware;
  return run_command(argc, argv, declare, run);
}
