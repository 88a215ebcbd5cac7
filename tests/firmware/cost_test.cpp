// The speeds and sizes that the firmware is held to.

#include "firmware/simulator/measure.h"
#include "tests/firmware/support.h"

namespace slicegate::firmware {
namespace {

class AvrCost : public testing::TestWithParam<const Board*> {};

TEST_P(AvrCost, KernelsBeatThePublishedOnes) {
  const KernelCosts costs = measure_kernels(*GetParam());
  EXPECT_LT(costs.present_sliced.cycles_per_block, 2967);
  EXPECT_LT(costs.present_sliced_packed.cycles_per_block, 2967);
  EXPECT_LT(costs.present_sliced_packed.flash_bytes, 3816);
  EXPECT_LT(costs.present_one_block.cycles_per_block, 4000);
  EXPECT_LT(costs.katan64.cycles_per_block, 20000);
  EXPECT_LT(costs.prince.cycles_per_block, 1850);
}

INSTANTIATE_TEST_SUITE_P(Firmware, AvrCost, kBoards, board_name);

// The limits are the best figures of the Ascon team's AVR code, from docs/firmware.md.
TEST(AvrAscon, BeatsItsDesignersCode) {
  const AsconCost cost = measure_ascon();
  EXPECT_LT(cost.cycles_8, 18824);
  EXPECT_LT(cost.cycles_64, 42712);
  EXPECT_LT(cost.cycles_512, 209760);
  EXPECT_LT(cost.flash_bytes, 3168);
  EXPECT_LT(cost.stack_bytes, 184);
}

// Neither one block at a time, nor padding to a batch, would be faster by more than a copy.
TEST(AvrKernelChoice, SuitsEachCountOfBlocks) {
  for (const char* variant : {"present80", "present128", "present80_fast", "prince"}) {
    Probe probe(probe_program(kAtmega328p, variant));
    const auto cycles = [&](std::size_t count) {
      Bytes blocks(8 * count);
      return probe.encrypt(blocks).cycles;
    };
    const std::uint64_t one = cycles(1), batch = cycles(8);
    EXPECT_LT(batch, 8 * one * 9 / 10) << variant;
    for (std::size_t count = 2; count < 8; ++count) {
      EXPECT_LE(cycles(count), std::min(count * one, batch + 1200)) << variant << ", " << count;
    }
  }
}

TEST(AvrFootprint, TheAttinySensorLeavesRoomForAnApplication) {
  const SensorCost cost = measure_send_only(kAttiny85, {"present80", "present-80"});
  EXPECT_LE(cost.flash_bytes, 8192 - 2048);
  EXPECT_LE(cost.static_sram_bytes + cost.stack_bytes, 512 - 200);
}

TEST(AvrFootprint, TheAesAndAsconSensorsLeaveRoomForAnApplication) {
  for (const Variant& variant :
       {Variant{"aes128", "aes-128"}, {"ascon_aead128", "ascon-aead128"}}) {
    const SensorCost cost = measure_send_only(kAttiny85, variant);
    EXPECT_LE(cost.flash_bytes, 8192 - 2048) << variant.name;
    EXPECT_LE(cost.static_sram_bytes + cost.stack_bytes, 512 - 150) << variant.name;
  }
}

TEST(AvrFootprint, TheListeningAttinySensorHasRoomToSpare) {
  const SensorCost cost = measure_listening(kAttiny85, {"present80", "present-80"});
  EXPECT_LE(cost.flash_bytes, 8192 - 256);
  EXPECT_LE(cost.static_sram_bytes + cost.stack_bytes, 512 - 100);
}

TEST(AvrFootprint, AProgramThatDoesNotListenLinksNoneOfIt) {
  for (const char* symbol : {"slicegate_eax_open", "slicegate_device_seal_listening",
                             "slicegate_stores_put", "slicegate_listener_storage_write"}) {
    EXPECT_TRUE(sensor_program(kAttiny85).has(symbol)) << symbol;
    EXPECT_FALSE(send_only_program(kAttiny85).has(symbol)) << symbol;
  }
  EXPECT_FALSE(send_only_program(kAttiny85, "aes128").has("slicegate_ccm_open"));
  EXPECT_FALSE(send_only_program(kAttiny85, "ascon_aead128").has("slicegate_ascon_open"));
}

// Every other test relies on this to show that its calls fit in SRAM.
TEST(AvrFootprint, AStackThatReachesTheBuffersIsNoticed) {
  Probe probe(probe_program(kAttiny85, "present80_fast"));
  Bytes batch(64);
  EXPECT_THROW(probe.encrypt(batch), std::runtime_error);
}

}  // namespace
}  // namespace slicegate::firmware
