// Measures the exact cycles and memory of the kernels and the whole library, on a simulated chip.
#pragma once

#include <optional>

#include "firmware/simulator/probe.h"

namespace slicegate::firmware {

struct KernelCost {
  std::uint64_t cycles_per_block;  // rounded up
  std::size_t flash_bytes;         // code and tables
  std::size_t sram_bytes;          // keys, blocks and stack
};

struct KernelCosts {
  KernelCost present_sliced, present_sliced_packed, present_one_block, present_small;
  KernelCost katan64, prince, aes;
};

KernelCosts measure_kernels(const Board& board);

struct AsconCost {
  std::uint64_t cycles_8, cycles_64, cycles_512;  // to encrypt and authenticate that many bytes
  std::size_t flash_bytes;  // of a program that has only the cipher and an empty main
  std::size_t stack_bytes;
};

// Measures on the ATmega328P, which has the SRAM for the longest payload.
AsconCost measure_ascon();

struct LibraryCost {
  std::size_t flash_bytes;  // of a program that has the whole library and an empty main
  std::size_t static_sram_bytes;
  std::size_t stack_bytes;  // the peak during start and seal, at any payload length
  std::optional<std::uint64_t> block_cycles;  // unless the cipher has no blocks
  std::uint64_t start_cycles;
  std::uint64_t seal_8_cycles, seal_64_cycles;  // unconfirmed, with the counter reserved
};

// Measures on the ATmega328P, because every variant fits its SRAM on every code path.
LibraryCost measure_library(const Variant& variant);

struct SensorCost {
  std::size_t flash_bytes;
  std::size_t static_sram_bytes;
  std::size_t stack_bytes;  // the peak over everything that the measurement has the sensor do
};

// Measures the sensor that only sends, over a start, a new traffic key, a confirmed frame and its
// retry.
SensorCost measure_send_only(const Board& board, const Variant& variant);

// Measures the sensor that listens, over a start, a new traffic key, a downlink of data and a key
// change.
SensorCost measure_listening(const Board& board, const Variant& variant);

// The cycles from a downlink's arrival until the device can send again.
struct ReplyCost {
  std::uint64_t data_2_cycles, data_255_cycles, key_change_cycles;
};

// Measures on the ATmega328P, which has the SRAM for the longest downlink.
ReplyCost measure_replies(const Variant& variant);

}  // namespace slicegate::firmware
