// What the firmware's tests share: the builds to run, and the frames to expect from them.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "firmware/simulator/probe.h"
#include "firmware/tools/eeprom_image.h"

namespace slicegate::firmware {

inline constexpr std::uint8_t kAck = 0x12;

struct Build {
  const Board* board;
  Variant variant;

  [[nodiscard]] const Program& program() const { return probe_program(*board, variant.name); }
};

std::vector<Build> every_build();
std::vector<Build> every_block_cipher();
std::vector<Build> every_sensor();
std::string build_name(const testing::TestParamInfo<Build>& info);

inline const auto kBoards = testing::Values(&kAttiny85, &kAtmega328p);
std::string board_name(const testing::TestParamInfo<const Board*>& info);

// Returns a device with a fixed id and key. The id contains both of the bytes that SLIP escapes.
Provision example_device(std::string_view cipher = "present-80");

// Returns the blocks, each encrypted by itself with the server's reference cipher.
Bytes model_blocks(std::string_view cipher, const Bytes& key, const Bytes& blocks);

// Returns the frame that the protocol defines, computed with the server's reference cipher.
Bytes model_frame(const Provision& device, std::uint8_t kind, std::uint32_t counter,
                  const Bytes& payload = {});

// These return a listening uplink, and a downlink whose `text` starts with its type.
Bytes model_listening(const Provision& device, std::uint32_t counter, std::uint32_t handled,
                      std::uint8_t room, const Bytes& payload = {});
Bytes model_downlink(const Provision& device, std::uint32_t counter, std::uint32_t id,
                     const Bytes& text);

// These return the text of a downlink of each type.
Bytes data_text(const Bytes& data);
Bytes key_text(const Provision& device);

// Returns the device after a rotation, with another key and the next version.
Provision next_key(const Provision& device);

bool contains(ByteView memory, ByteView part);

std::uint32_t counter_of(const Bytes& frame);

}  // namespace slicegate::firmware
