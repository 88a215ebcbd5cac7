// Runs the device library on a simulated chip, and lets the host call its functions one at a time.
#pragma once

#include <array>
#include <string_view>

#include "firmware/library/src/slicegate.h"
#include "firmware/simulator/chip.h"

namespace slicegate::firmware {

// `name` is a cipher object of slicegate_ciphers.h without its prefix, and `cipher` is the daemon's
// name for the same cipher.
struct Variant {
  std::string_view name;
  std::string_view cipher;
};

inline constexpr auto kVariants = std::to_array<Variant>({
    {"present80", "present-80"},
    {"present80_fast", "present-80"},
    {"present128", "present-128"},
    {"present128_fast", "present-128"},
    {"katan64", "katan64"},
    {"prince", "prince"},
    {"led64", "led-64"},
    {"led80", "led-80"},
    {"led80_alt", "led-80-alt"},
    {"led96", "led-96"},
    {"led128", "led-128"},
    {"piccolo80", "piccolo-80"},
    {"piccolo128", "piccolo-128"},
    {"aes128", "aes-128"},
    {"ascon_aead128", "ascon-aead128"},
});

// Returns whether the variant is usable on the board. PRESENT's stored round keys leave an ATtiny85
// too little stack for an application.
inline bool fits_on(const Board& board, const Variant& variant) {
  return &board != &kAttiny85 || !variant.name.ends_with("_fast");
}

// Returns whether the board also has the stack to listen. Otherwise its sensor only sends.
inline bool listens_on(const Board& board, const Variant& variant) {
  return fits_on(board, variant) &&
         (&board != &kAttiny85 || (variant.name != "katan64" && variant.name != "prince"));
}

// Returns the path of an ELF file in the build folder. `name` is "probe", "listener", "sensor",
// "send_only" or "bare".
std::filesystem::path program_file(const Board& board, std::string_view name,
                                   std::string_view variant);

// These load a program from the build folder on first use, and cache it.
const Program& probe_program(const Board& board, std::string_view variant);
const Program& listener_program(const Board& board, std::string_view variant = "present80");
const Program& sensor_program(const Board& board, std::string_view variant = "present80");
const Program& send_only_program(const Board& board, std::string_view variant = "present80");

struct Sealed {
  slicegate_status status;
  Bytes frame;  // empty unless the status is SLICEGATE_OK
  Call call;
};

class Probe {
 public:
  explicit Probe(const Program& program, ByteView eeprom = {});

  Call expand(ByteView key);
  Call encrypt(Bytes& blocks);

  // Calls `kernel(schedule, blocks)`.
  Call run_kernel(const std::string& kernel, Bytes& blocks);
  Call transpose(Bytes& blocks);

  slicegate_status start();
  Sealed seal(slicegate_kind kind, ByteView payload);
  // Seals only a body, under whatever key the schedule holds.
  Call seal_body(ByteView payload);
  bool check_ack(ByteView packet);
  void abandon();

  [[nodiscard]] Chip& chip() { return chip_; }
  [[nodiscard]] const Call& last_call() const { return last_call_; }
  [[nodiscard]] std::size_t key_bytes() const;
  [[nodiscard]] std::size_t block_bytes() const;  // 0 for Ascon, which has no blocks

  // These are addresses in the chip's SRAM. Buffers start at `buffer`, and the stack grows towards
  // them.
  const std::uint16_t device, schedule, buffer;
  [[nodiscard]] std::uint16_t cipher() const;

 protected:
  // Calls the function with `data` at `buffer`, and reads `data` back.
  Call call(std::uint16_t function, std::initializer_list<std::uint16_t> arguments, Bytes& data);
  [[nodiscard]] std::uint16_t address(const std::string& symbol) const;
  [[nodiscard]] std::uint16_t word_at(std::uint16_t address) const;
  static std::uint16_t narrow(std::size_t number) { return static_cast<std::uint16_t>(number); }

 private:
  Chip chip_;
  Call last_call_{};
};

}  // namespace slicegate::firmware
