#include "firmware/simulator/chip.h"

#include <avr_adc.h>
#include <avr_eeprom.h>
#include <avr_ioport.h>
#include <sim_avr.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <stdexcept>

namespace slicegate::firmware {
namespace {

constexpr std::uint32_t kSupplyMillivolts = 5000;
constexpr std::uint64_t kLongestCallCycles = 50'000'000;

// `out SPH, r`: until SPL follows, the stack pointer is half old and half new.
bool writes_stack_high(const std::uint8_t* code) {
  return ((code[1] << 8 | code[0]) & 0xfe0f) == 0xbe0e;
}

Bytes saved_registers(const avr_t& avr) {
  Bytes saved{avr.data[28], avr.data[29]};
  for (int i = 1; i <= 17; ++i) saved.push_back(avr.data[i]);
  return saved;
}

}  // namespace

void Chip::Deleter::operator()(avr_t* avr) const {
  avr_terminate(avr);
  std::free(avr);
}

Chip::Chip(const Program& program, ByteView eeprom)
    : program_(program), static_end_(program.address("_end")) {
  avr_global_logger_set([](avr_t*, int, const char*, va_list) {});
  avr_.reset(avr_make_mcu_by_name(program.board().chip));
  avr_init(avr());
  avr_->frequency = program.board().clock_hz;
  avr_->vcc = avr_->avcc = avr_->aref = kSupplyMillivolts;
  avr_->sleep = [](avr_t*, avr_cycle_count_t) {};
  lowest_stack_ = lowest_in_call_ = avr_->ramend;

  if (program.flash().size() > avr_->flashend + 1 || eeprom.size() > avr_->e2end + 1) {
    throw std::runtime_error(std::string("the image is too large for an ") + program.board().chip);
  }
  std::ranges::copy(program.flash(), avr_->flash);
  avr_->codeend = avr_->flashend;

  // Real SRAM does not start as zeros.
  std::fill(avr_->data + program.board().sram_start, avr_->data + avr_->ramend + 1, 0xa5);

  avr_eeprom_desc_t whole{nullptr, 0, avr_->e2end + 1};
  avr_ioctl(avr(), AVR_IOCTL_EEPROM_GET, &whole);
  eeprom_ = {whole.ee, whole.size};
  std::ranges::copy(eeprom, eeprom_.begin());
  watch_eeprom();
  watch_led();
}

void Chip::watch_eeprom() {
  const avr_io_t* io = avr_->io_port;
  while (io->kind != std::string_view("eeprom")) io = io->next;
  auto& handler = avr_->io[AVR_DATA_TO_IO(reinterpret_cast<const avr_eeprom_t*>(io)->r_eecr)].w;
  eeprom_handler_ = handler.c;
  eeprom_module_ = handler.param;
  handler.param = this;
  handler.c = [](avr_t* avr, avr_io_addr_t control, std::uint8_t value, void* self) {
    auto& chip = *static_cast<Chip*>(self);
    const auto& module = *static_cast<avr_eeprom_t*>(chip.eeprom_module_);
    const std::uint16_t address =
        (avr->data[module.r_eearh] << 8 | avr->data[module.r_eearl]) & avr->e2end;
    const std::uint8_t before = chip.eeprom_[address];
    const bool writes = avr_regbit_get(avr, module.eempe) && (value >> module.eepe.bit & 1);
    chip.eeprom_handler_(avr, control, value, chip.eeprom_module_);
    if (writes && chip.on_eeprom_write) chip.on_eeprom_write(address, before);
  };
}

void Chip::watch_led() {
  avr_irq_register_notify(
      avr_io_getirq(avr(), AVR_IOCTL_IOPORT_GETIRQ('B'), program_.board().led_pin),
      [](avr_irq_t* pin, std::uint32_t level, void* self) {
        if (level && !pin->value) ++static_cast<Chip*>(self)->led_flashes_;
      },
      this);
}

void Chip::set_analogue_input(std::uint32_t millivolts) {
  const int input = ADC_IRQ_ADC0 + program_.board().adc_channel;
  avr_raise_irq(avr_io_getirq(avr(), AVR_IOCTL_ADC_GETIRQ, input), millivolts);
}

std::uint16_t Chip::stack_pointer() const { return avr_->data[R_SPH] << 8 | avr_->data[R_SPL]; }

void Chip::intercept(const std::string& function, Device device) {
  devices_.emplace_back(program_.address(function), std::move(device));
}

void Chip::step() {
  for (const auto& [address, device] : devices_) {
    const std::uint8_t* data = avr_->data;
    if (avr_->pc == address) device(data[25] << 8 | data[24], data[23] << 8 | data[22]);
  }
  // avr-gcc and the kernels restore SREG between the two halves.
  const int instructions = writes_stack_high(avr_->flash + avr_->pc) ? 3 : 1;
  for (int i = 0; i < instructions; ++i) {
    const std::uint64_t before = avr_->cycle;
    const int state = avr_run(avr());
    if (state == cpu_Sleeping || avr_->cycle - before > 16) cycles_asleep_ += avr_->cycle - before;
    if (state == cpu_Crashed || state == cpu_Done) throw std::runtime_error("the program stopped");
  }
  lowest_in_call_ = std::min(lowest_in_call_, stack_pointer());
  lowest_stack_ = std::min(lowest_stack_, lowest_in_call_);
  if (lowest_stack_ + 1 < static_end_) throw std::runtime_error("the stack overflowed");
}

bool Chip::run_until(const std::function<bool()>& done, double limit_seconds) {
  const auto end = avr_->cycle + static_cast<std::uint64_t>(limit_seconds * avr_->frequency);
  while (!done()) {
    if (!powered_ || avr_->cycle >= end) return false;
    step();
  }
  return true;
}

void Chip::run_for(double seconds) {
  run_until([] { return false; }, seconds);
}

void Chip::run_to(const std::string& function) {
  const std::uint16_t address = program_.address(function);
  if (!run_until([&] { return avr_->pc == address; }, 1)) {
    throw std::runtime_error("the program did not reach " + function);
  }
}

Call Chip::call(const std::string& function, std::initializer_list<std::uint16_t> arguments) {
  return call_at(program_.address(function), arguments, static_end_);
}

Call Chip::call_at(std::uint16_t address, std::initializer_list<std::uint16_t> arguments,
                   std::uint16_t buffers_end) {
  std::uint8_t* data = avr_->data;
  std::iota(data + 2, data + 32, 0x42);
  int low = 24;
  for (const std::uint16_t argument : arguments) {
    data[low] = argument & 0xff;
    data[low + 1] = argument >> 8;
    low -= 2;
  }
  const Bytes saved = saved_registers(*avr_);
  const std::uint16_t stack = stack_pointer();
  const std::uint32_t resume = avr_->pc;
  data[stack] = resume / 2 & 0xff;
  data[stack - 1] = resume / 2 >> 8;
  data[R_SPL] = (stack - 2) & 0xff;
  data[R_SPH] = (stack - 2) >> 8;
  avr_->pc = address;

  const std::uint64_t start = avr_->cycle;
  lowest_in_call_ = stack - 2;
  while (powered_ && avr_->pc != resume) {
    if (avr_->cycle - start > kLongestCallCycles) throw std::runtime_error("a call did not return");
    step();
    // The program would go on with corrupt pointers, which simavr follows out of its own memory.
    if (lowest_in_call_ + 1 < buffers_end) throw std::runtime_error("the stack reached a buffer");
  }
  if (powered_ && (stack_pointer() != stack || saved_registers(*avr_) != saved)) {
    throw std::runtime_error("a call did not restore its caller's registers");
  }
  return {static_cast<std::uint16_t>(powered_ ? data[25] << 8 | data[24] : 0), avr_->cycle - start,
          static_cast<std::size_t>(stack - lowest_in_call_)};
}

Bytes Chip::read(std::uint16_t address, std::size_t size) const {
  if (address + size > avr_->ramend + 1U) throw std::out_of_range("a read beyond SRAM");
  return {avr_->data + address, avr_->data + address + size};
}

void Chip::write(std::uint16_t address, ByteView bytes) {
  if (address + bytes.size() > avr_->ramend + 1U) throw std::out_of_range("a write beyond SRAM");
  std::ranges::copy(bytes, avr_->data + address);
}

double Chip::seconds() const { return static_cast<double>(avr_->cycle) / avr_->frequency; }

double Chip::seconds_awake() const {
  return static_cast<double>(avr_->cycle - cycles_asleep_) / avr_->frequency;
}

std::size_t Chip::peak_stack_bytes() const { return avr_->ramend - lowest_stack_; }

}  // namespace slicegate::firmware
