// An AVR chip simulated by simavr. Constructing it is the power-on.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "firmware/simulator/program.h"

struct avr_t;  // NOLINT(readability-identifier-naming): simavr's name

namespace slicegate::firmware {

// The result and the cost of one function call on the chip.
struct Call {
  std::uint16_t result;     // zero if the power was cut before it returned
  std::uint64_t cycles;     // from the first instruction through the return
  std::size_t stack_bytes;  // including the return address
};

class Chip {
 public:
  // Loads the program, which must outlive the chip. EEPROM beyond the given bytes is erased.
  explicit Chip(const Program& program, ByteView eeprom = {});
  Chip(const Chip&) = delete;
  Chip& operator=(const Chip&) = delete;

  // The run functions throw std::runtime_error if the program crashes, or its stack reaches its
  // static data. Their times are simulated seconds.
  void run_for(double seconds);
  bool run_until(const std::function<bool()>& done, double limit_seconds);
  void run_to(const std::string& function);

  // Calls a function whose arguments each take two bytes or fewer. Also throws if the function
  // breaks the calling convention or does not return.
  Call call(const std::string& function, std::initializer_list<std::uint16_t> arguments);
  // This one also throws as soon as the stack reaches below `buffers_end`.
  Call call_at(std::uint16_t address, std::initializer_list<std::uint16_t> arguments,
               std::uint16_t buffers_end);

  [[nodiscard]] Bytes read(std::uint16_t address, std::size_t size) const;
  void write(std::uint16_t address, ByteView bytes);
  [[nodiscard]] std::span<std::uint8_t> eeprom() const { return eeprom_; }

  // This callback runs just after each EEPROM write, and may change the byte to simulate a fault.
  std::function<void(std::uint16_t address, std::uint8_t before)> on_eeprom_write;

  // Runs `device` whenever the program enters the function, with the function's first two
  // arguments. This lets the host act as hardware that simavr lacks.
  using Device = std::function<void(std::uint16_t first, std::uint16_t second)>;
  void intercept(const std::string& function, Device device);

  // Stops the chip after the current instruction.
  void cut_power() { powered_ = false; }
  [[nodiscard]] bool powered() const { return powered_; }

  void set_analogue_input(std::uint32_t millivolts);  // the reference is the 5 V supply
  [[nodiscard]] std::size_t led_flashes() const { return led_flashes_; }
  [[nodiscard]] double seconds() const;
  [[nodiscard]] double seconds_awake() const;
  [[nodiscard]] std::size_t peak_stack_bytes() const;
  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] avr_t* avr() const { return avr_.get(); }

 private:
  struct Deleter {
    void operator()(avr_t* avr) const;
  };

  void watch_eeprom();
  void watch_led();
  void step();
  [[nodiscard]] std::uint16_t stack_pointer() const;

  const Program& program_;
  std::unique_ptr<avr_t, Deleter> avr_;
  std::span<std::uint8_t> eeprom_;
  std::uint16_t static_end_;
  std::uint16_t lowest_stack_;
  std::uint16_t lowest_in_call_;
  std::uint64_t cycles_asleep_ = 0;
  std::size_t led_flashes_ = 0;
  bool powered_ = true;
  std::vector<std::pair<std::uint16_t, Device>> devices_;  // each with its function's address

  // simavr's own handler of the EEPROM's control register, which ours wraps.
  void (*eeprom_handler_)(avr_t*, std::uint16_t, std::uint8_t, void*) = nullptr;
  void* eeprom_module_ = nullptr;
};

}  // namespace slicegate::firmware
