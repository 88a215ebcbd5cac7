#include "firmware/simulator/measure.h"

#include <fmt/core.h>

#include <stdexcept>

#include "firmware/simulator/listener_probe.h"
#include "firmware/simulator/serial_line.h"
#include "firmware/tools/eeprom_dump.h"
#include "firmware/tools/slip.h"

namespace slicegate::firmware {
namespace {

constexpr std::uint16_t kSegmentOffset = 26;  // in slicegate_device, as avr-gcc lays it out

// The first symbol is the kernel, and the others are its tables.
KernelCost measure_kernel(const Board& board, std::string_view variant,
                          std::initializer_list<const char*> symbols, std::size_t blocks,
                          std::size_t key_bytes) {
  const Program& program = probe_program(board, variant);
  Probe probe(program);
  probe.expand(Bytes(probe.key_bytes(), 0x3c));
  Bytes data(probe.block_bytes() * blocks);
  const Call call = probe.run_kernel(*symbols.begin(), data);
  KernelCost cost{(call.cycles + blocks - 1) / blocks, 0,
                  key_bytes + data.size() + call.stack_bytes};
  for (const char* symbol : symbols) cost.flash_bytes += program.size(symbol);
  return cost;
}

KernelCost with_packing(const Board& board, KernelCost cost) {
  const Program& program = probe_program(board, "present80");
  Bytes blocks(64);
  cost.cycles_per_block += (2 * Probe(program).transpose(blocks).cycles + 7) / 8;
  cost.flash_bytes += program.size("slicegate_transpose");
  return cost;
}

// One reservation short of a new traffic key.
constexpr std::uint32_t kFirstCounter = 4096 - 256;

Bytes eeprom_for(const Board& board, const Variant& variant) {
  const Bytes key(Probe(probe_program(board, variant.name)).key_bytes(), 0x3c);
  return make_eeprom_image({1, std::string(variant.cipher), key, 0, kFirstCounter - 1});
}

void require_ok(slicegate_status status) {
  if (status != SLICEGATE_OK) throw std::runtime_error("status " + std::to_string(status));
}

std::uint64_t seal_cycles(Probe& probe, std::size_t size) {
  const Sealed sealed = probe.seal(SLICEGATE_UNCONFIRMED, Bytes(size));
  require_ok(sealed.status);
  return sealed.call.cycles;
}

// A new traffic key uses the most stack. Setting a segment that no counter has forces one.
void force_new_traffic_key(Chip& sensor, const std::string& device) {
  sensor.run_to("link_send");
  sensor.write(sensor.program().address(device) + kSegmentOffset, Bytes(4, 0xff));
}

Bytes new_key_text(const Variant& variant) {
  Bytes text{1, 1};
  text.resize(2 + Probe(probe_program(kAtmega328p, variant.name)).key_bytes(), 0x5a);
  return text;
}

void require_new_key(const Chip& chip) {
  if (read_eeprom_dump(chip.eeprom()).key_version != 1) {
    throw std::runtime_error("the device did not change its key");
  }
}

// Returns a downlink for the device of `eeprom_for`, whose id is its counter. A second chip opens
// what it is given, which yields the keystream and then the tag. Ascon's keystream depends on the
// ciphertext before it, and so takes a pass for each block.
Bytes downlink(const Variant& variant, std::uint32_t counter, const Bytes& text) {
  ListenerProbe probe(listener_program(kAtmega328p, variant.name), eeprom_for(kAtmega328p, variant),
                      0);
  require_ok(probe.start_listener());
  const std::size_t length = 4 + text.size() + 8;
  Bytes frame =
      from_hex(fmt::format("1400{:04x}{:08x}{:016x}{:08x}", length, counter, 1, counter)).value();
  Bytes header(frame.begin(), frame.begin() + 16), body(text.size() + 8);
  for (std::size_t i = 0; i < 4; ++i) header[8 + i] ^= frame[16 + i];

  Bytes wanted = text;
  wanted.resize(body.size());
  for (Bytes opened; (opened = probe.open(header, body)) != wanted;) {
    for (std::size_t i = 0; i < body.size(); ++i) body[i] ^= opened[i] ^ wanted[i];
  }
  frame.insert(frame.end(), body.begin(), body.end());
  return frame;
}

}  // namespace

KernelCosts measure_kernels(const Board& board) {
  const char* const sbox = "slicegate_present_sbox_changes";
  const KernelCost sliced =
      measure_kernel(board, "present80", {"slicegate_present80_encrypt_sliced", sbox}, 8, 10);
  return {sliced,
          with_packing(board, sliced),
          measure_kernel(board, "present80_fast", {"slicegate_present_encrypt"}, 1, 256),
          measure_kernel(board, "present80", {"slicegate_present80_encrypt_small", sbox}, 1, 10),
          measure_kernel(board, "katan64", {"slicegate_katan64_encrypt", "irregular"}, 1, 192),
          measure_kernel(board, "prince", {"slicegate_prince_encrypt_pair", "sboxes"}, 2, 192),
          measure_kernel(board, "aes128", {"slicegate_aes128_encrypt", "aes_sbox"}, 1, 16)};
}

AsconCost measure_ascon() {
  const Variant variant{"ascon_aead128", "ascon-aead128"};
  Probe probe(probe_program(kAtmega328p, variant.name), eeprom_for(kAtmega328p, variant));
  require_ok(probe.start());
  const Call longest = probe.seal_body(Bytes(512));
  return {probe.seal_body(Bytes(8)).cycles, probe.seal_body(Bytes(64)).cycles, longest.cycles,
          Program(program_file(kAtmega328p, "bare", variant.name)).flash().size(),
          longest.stack_bytes};
}

LibraryCost measure_library(const Variant& variant) {
  const Program& program = probe_program(kAtmega328p, variant.name);
  Probe probe(program, eeprom_for(kAtmega328p, variant));
  LibraryCost cost{program.flash().size(), program.static_sram_bytes()};
  const std::size_t main_stack_bytes = probe.chip().peak_stack_bytes();

  require_ok(probe.start());
  cost.start_cycles = probe.last_call().cycles;
  // Every count of blocks up to a batch and a part, then on until the key changes.
  for (std::size_t i = 0; i <= 256; ++i) seal_cycles(probe, i < 16 ? 8 * i : 0);
  cost.seal_8_cycles = seal_cycles(probe, 8);
  cost.seal_64_cycles = seal_cycles(probe, 64);
  cost.stack_bytes = probe.chip().peak_stack_bytes() - main_stack_bytes;
  Bytes block(probe.block_bytes());
  if (!block.empty()) cost.block_cycles = probe.encrypt(block).cycles;
  return cost;
}

SensorCost measure_send_only(const Board& board, const Variant& variant) {
  const Program& program = send_only_program(board, variant.name);
  Chip chip(program, eeprom_for(board, variant));
  SerialLine line(chip);
  force_new_traffic_key(chip, "device");
  chip.run_for(1);
  if (line.take().empty()) throw std::runtime_error("the sensor sent nothing");
  return {program.flash().size(), program.static_sram_bytes(), chip.peak_stack_bytes()};
}

SensorCost measure_listening(const Board& board, const Variant& variant) {
  const Program& program = sensor_program(board, variant.name);
  Chip chip(program, eeprom_for(board, variant));
  SerialLine line(chip);
  force_new_traffic_key(chip, "listener");
  std::uint32_t counter = kFirstCounter;
  for (const Bytes& text : {Bytes{0, 0, 1}, new_key_text(variant)}) {
    const Bytes reply = slip_encode(downlink(variant, counter++, text));
    chip.run_until([&] { return !line.take().empty(); }, 5);
    chip.run_for(0.1);
    line.send(reply);
    const std::size_t flashes = chip.led_flashes();
    chip.run_until([&] { return chip.led_flashes() > flashes; }, 1);
    line.take();
  }
  require_new_key(chip);
  return {program.flash().size(), program.static_sram_bytes(), chip.peak_stack_bytes()};
}

ReplyCost measure_replies(const Variant& variant) {
  ListenerProbe probe(listener_program(kAtmega328p, variant.name), eeprom_for(kAtmega328p, variant),
                      255);
  require_ok(probe.start_listener());
  std::uint32_t counter = kFirstCounter;
  const auto cycles = [&](const Bytes& text) {
    require_ok(probe.seal_listening({}).status);
    require_ok(probe.check_reply(downlink(variant, counter++, text)));
    return probe.last_call().cycles;
  };
  const ReplyCost cost{cycles(Bytes(1 + 2)), cycles(Bytes(1 + 255)), cycles(new_key_text(variant))};
  require_new_key(probe.chip());
  return cost;
}

}  // namespace slicegate::firmware
