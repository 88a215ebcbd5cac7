#include "firmware/simulator/probe.h"

#include <fmt/core.h>

#include <map>
#include <stdexcept>

namespace slicegate::firmware {
namespace {

// Offsets in slicegate_cipher, as avr-gcc lays it out.
constexpr std::uint16_t kId = 0, kKeySize = 1, kExpand = 4, kEncrypt = 6;

// Lies after the buffers, where an overrun or the stack would change it.
const Bytes kGuard{0x5a, 0xc3, 0x96, 0x0f};

const Program& built_program(const std::filesystem::path& file) {
  static std::map<std::filesystem::path, Program> programs;
  return programs.try_emplace(file, file).first->second;
}

}  // namespace

std::filesystem::path program_file(const Board& board, std::string_view name,
                                   std::string_view variant) {
  return fmt::format(SLICEGATE_FIRMWARE_DIR "/{}/{}-{}.elf", board.chip, name, variant);
}

const Program& probe_program(const Board& board, std::string_view variant) {
  return built_program(program_file(board, "probe", variant));
}

const Program& sensor_program(const Board& board, std::string_view variant) {
  return built_program(program_file(board, "sensor", variant));
}

const Program& listener_program(const Board& board, std::string_view variant) {
  return built_program(program_file(board, "listener", variant));
}

const Program& send_only_program(const Board& board, std::string_view variant) {
  return built_program(program_file(board, "send_only", variant));
}

Probe::Probe(const Program& program, ByteView eeprom)
    : device(program.address("probe_device")),
      schedule(program.address("probe_schedule")),
      buffer(program.address("_end")),
      chip_(program, eeprom) {
  chip_.run_to("main");
}

std::uint16_t Probe::address(const std::string& symbol) const {
  return chip_.program().address(symbol);
}

std::uint16_t Probe::word_at(std::uint16_t address) const {
  const Bytes bytes = chip_.read(address, 2);
  return narrow(bytes[1] << 8 | bytes[0]);
}

std::uint16_t Probe::cipher() const { return word_at(address("probe_cipher")); }

std::size_t Probe::key_bytes() const { return chip_.read(cipher() + kKeySize, 1)[0]; }

std::size_t Probe::block_bytes() const {
  if (word_at(cipher() + kEncrypt) == 0) return 0;
  return chip_.read(cipher() + kId, 1)[0] == SLICEGATE_ID_AES128 ? 16 : 8;
}

Call Probe::call(std::uint16_t function, std::initializer_list<std::uint16_t> arguments,
                 Bytes& data) {
  const std::uint16_t end = narrow(buffer + data.size());
  chip_.write(buffer, data);
  chip_.write(end, kGuard);
  last_call_ = chip_.call_at(function, arguments, end);
  if (chip_.read(end, kGuard.size()) != kGuard) throw std::runtime_error("a buffer was overrun");
  data = chip_.read(buffer, data.size());
  return last_call_;
}

Call Probe::expand(ByteView key) {
  Bytes data(key.begin(), key.end());
  return call(2 * word_at(cipher() + kExpand), {schedule, buffer}, data);
}

Call Probe::encrypt(Bytes& blocks) {
  const std::size_t size = block_bytes();
  if (size == 0) throw std::logic_error("the cipher has no blocks");
  return call(2 * word_at(cipher() + kEncrypt), {schedule, buffer, narrow(blocks.size() / size)},
              blocks);
}

Call Probe::run_kernel(const std::string& kernel, Bytes& blocks) {
  return call(address(kernel), {schedule, buffer}, blocks);
}

Call Probe::transpose(Bytes& blocks) {
  return call(address("slicegate_transpose"), {buffer}, blocks);
}

slicegate_status Probe::start() {
  const std::uint16_t size = narrow(chip_.program().size("probe_schedule"));
  last_call_ = chip_.call("slicegate_start", {device, cipher(), schedule, size});
  return static_cast<slicegate_status>(last_call_.result & 0xff);
}

Sealed Probe::seal(slicegate_kind kind, ByteView payload) {
  const std::uint16_t size = narrow(payload.size());
  const std::uint16_t frame_size = SLICEGATE_FRAME_SIZE(size);
  Bytes data(payload.begin(), payload.end());
  data.resize(size + frame_size, 0xa5);
  call(address("slicegate_seal"),
       {device, narrow(kind), buffer, size, narrow(buffer + size), frame_size}, data);

  const auto status = static_cast<slicegate_status>(last_call_.result & 0xff);
  const bool sealed = chip_.powered() && status == SLICEGATE_OK;
  return {status, sealed ? Bytes(data.begin() + size, data.end()) : Bytes(), last_call_};
}

Call Probe::seal_body(ByteView payload) {
  const std::uint16_t size = narrow(payload.size());
  Bytes data(payload.begin(), payload.end());
  data.resize(size + SLICEGATE_FRAME_SIZE(size));
  return call(address("slicegate_frame_body"), {device, narrow(buffer + size), buffer, size}, data);
}

bool Probe::check_ack(ByteView packet) {
  Bytes data(packet.begin(), packet.end());
  return call(address("slicegate_check_ack"), {device, buffer, narrow(packet.size())}, data)
             .result &
         0xff;
}

void Probe::abandon() { chip_.call("slicegate_abandon", {device}); }

}  // namespace slicegate::firmware
