// slicegate-avr-measure: prints the tables of docs/firmware.md.

#include <iostream>

#include "firmware/simulator/measure.h"

namespace slicegate::firmware {
namespace {

void row(const auto&... cells) {
  ((std::cout << "| " << cells << ' '), ...);
  std::cout << "|\n";
}

void heading(const auto&... cells) {
  std::cout << '\n';
  row(cells...);
  for (std::size_t i = 0; i < sizeof...(cells); ++i) std::cout << "|---";
  std::cout << "|\n";
}

void print_kernels() {
  const KernelCosts costs = measure_kernels(kAttiny85);
  const auto kernel = [](const char* name, const KernelCost& cost, const char* published) {
    row(name, cost.cycles_per_block, cost.flash_bytes, cost.sram_bytes, published);
  };
  heading("kernel", "cycles a block", "flash", "SRAM", "published cycles, flash, SRAM");
  kernel("PRESENT-80, bitsliced, 8 blocks, with its key schedule", costs.present_sliced,
         "2967, 3816, 256");
  kernel("the same, with packing and unpacking", costs.present_sliced_packed, "none");
  kernel("PRESENT, one block, round keys ready", costs.present_one_block, "about 4030");
  kernel("PRESENT-80, one block, with its key schedule", costs.present_small, "8721, 1794, 0");
  kernel("KATAN64, key precomputed", costs.katan64, "23671, 380, 96");
  kernel("PRINCE, nibble-sliced, 2 blocks, round keys ready", costs.prince, "1850");
  kernel("AES-128, one 16-byte block, with its key schedule", costs.aes, "none");
}

void print_ascon() {
  const AsconCost cost = measure_ascon();
  heading("Ascon-AEAD128", "8 bytes", "64 bytes", "512 bytes", "flash", "stack");
  row("ours", cost.cycles_8, cost.cycles_64, cost.cycles_512, cost.flash_bytes, cost.stack_bytes);
}

void print_library() {
  heading("`slicegate_…`", "flash", "static SRAM", "stack", "one block", "start", "seal 8 bytes",
          "seal 64 bytes");
  for (const Variant& variant : kVariants) {
    const LibraryCost cost = measure_library(variant);
    row("`" + std::string(variant.name) + "`", cost.flash_bytes, cost.static_sram_bytes,
        cost.stack_bytes, cost.block_cycles ? std::to_string(*cost.block_cycles) : "none",
        cost.start_cycles, cost.seal_8_cycles, cost.seal_64_cycles);
  }
}

void print_replies() {
  heading("`slicegate_…`", "2 bytes of data", "255 bytes of data", "a key change");
  for (const Variant& variant : kVariants) {
    const ReplyCost cost = measure_replies(variant);
    row("`" + std::string(variant.name) + "`", cost.data_2_cycles, cost.data_255_cycles,
        cost.key_change_cycles);
  }
}

void print_sensors(const char* title, decltype(fits_on) fits, decltype(measure_send_only) measure) {
  heading(title, "flash", "static SRAM", "stack", "flash left", "SRAM left");
  for (const Variant& variant : kVariants) {
    if (!fits(kAttiny85, variant)) continue;
    const SensorCost cost = measure(kAttiny85, variant);
    row("`" + std::string(variant.name) + "`", cost.flash_bytes, cost.static_sram_bytes,
        cost.stack_bytes, 8192 - cost.flash_bytes, 512 - cost.static_sram_bytes - cost.stack_bytes);
  }
}

}  // namespace
}  // namespace slicegate::firmware

int main() {
  using namespace slicegate::firmware;
  try {
    print_kernels();
    print_ascon();
    print_library();
    print_replies();
    print_sensors("sending only", fits_on, measure_send_only);
    print_sensors("listening", listens_on, measure_listening);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}
