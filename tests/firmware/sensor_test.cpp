// The example sensors, seen from the other end of their serial line.

#include <algorithm>
#include <deque>
#include <set>

#include "firmware/simulator/measure.h"
#include "firmware/simulator/serial_line.h"
#include "firmware/tools/slip.h"
#include "tests/firmware/support.h"

namespace slicegate::firmware {
namespace {

// 1 V of 5, in ten bits.
constexpr std::uint32_t kMillivolts = 1000;
const Bytes kReading{0x00, 0xcc};

class SimulatedSensor {
 public:
  SimulatedSensor(const Program& program, ByteView eeprom) : chip(program, eeprom) {
    chip.set_analogue_input(kMillivolts);
  }

  // Empty if none comes in time.
  Bytes next_frame(double seconds = 10) {
    const double end = chip.seconds() + seconds;
    while (frames_.empty() && chip.powered() && chip.seconds() < end) {
      chip.run_for(0.001);
      std::ranges::move(decoder_.feed(line.take()), std::back_inserter(frames_));
    }
    if (frames_.empty()) return {};
    Bytes frame = frames_.front();
    frames_.pop_front();
    return frame;
  }

  // Returns whether the LED lit in time.
  bool answer(const Bytes& bytes, double seconds = 0.005) {
    const std::size_t before = chip.led_flashes();
    line.send(bytes);
    return chip.run_until([&] { return chip.led_flashes() > before; },
                          seconds + 0.0012 * static_cast<double>(bytes.size()));
  }

  // Returns the seconds from the reply until the expected frame.
  double exchange(const Bytes& reply, const Bytes& expected) {
    EXPECT_TRUE(answer(reply, 0.5));
    const double start = chip.seconds();
    EXPECT_EQ(to_hex(next_frame(400)), to_hex(expected));
    return chip.seconds() - start;
  }

  Chip chip;
  SerialLine line{chip};

 private:
  SlipDecoder decoder_;
  std::deque<Bytes> frames_;
};

const Provision kDevice = example_device();

Bytes uplink(std::uint32_t counter, std::uint32_t handled = 0, const Provision& device = kDevice) {
  return model_listening(device, counter, handled, 2, kReading);
}

Bytes set_interval(std::uint32_t counter, std::uint32_t id, const Bytes& seconds) {
  return slip_encode(model_downlink(kDevice, counter, id, data_text(seconds)));
}

Bytes ack(std::uint32_t counter) { return slip_encode(model_frame(kDevice, kAck, counter)); }

class AvrSensor : public testing::TestWithParam<const Board*> {
 protected:
  SimulatedSensor sensor{sensor_program(*GetParam()), make_eeprom_image(kDevice)};
};

TEST_P(AvrSensor, SendsEachReadingOnceWhenAcknowledged) {
  for (std::uint32_t counter = 0; counter < 3; ++counter) {
    ASSERT_EQ(to_hex(sensor.next_frame()), to_hex(uplink(counter)));
    EXPECT_TRUE(sensor.answer(ack(counter)));
  }
  EXPECT_NEAR(sensor.chip.seconds(), 17.5, 1);
  EXPECT_LT(sensor.chip.seconds_awake(), 0.5);
}

TEST_P(AvrSensor, RetriesThreeTimesWithDoublingWaitsAndMovesOn) {
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  for (const double wait : {0.5, 1.0, 2.0}) {
    const double before = sensor.chip.seconds();
    ASSERT_EQ(sensor.next_frame(), uplink(0));
    EXPECT_NEAR(sensor.chip.seconds() - before, wait * 1.1, wait * 0.15);
  }
  EXPECT_EQ(sensor.next_frame(15), uplink(1));
  EXPECT_EQ(sensor.chip.led_flashes(), 0);
}

TEST_P(AvrSensor, IgnoresWrongStaleAndMangledAcks) {
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  ASSERT_TRUE(sensor.answer(ack(0)));
  ASSERT_EQ(sensor.next_frame(), uplink(1));

  Bytes forged = model_frame(kDevice, kAck, 1), overlong = forged;
  forged.back() ^= 1;
  overlong.push_back(0);
  Bytes bad_escape = ack(1), open_escape = ack(1);
  *std::ranges::find(bad_escape, 0xdd) = 0x00;
  open_escape.insert(open_escape.end() - 1, 0xdb);
  for (const Bytes& wrong :
       {ack(0), slip_encode(forged), slip_encode(overlong), bad_escape, open_escape}) {
    EXPECT_FALSE(sensor.answer(wrong)) << to_hex(wrong);
  }
  ASSERT_EQ(sensor.next_frame(), uplink(1));
  EXPECT_TRUE(sensor.answer(ack(1)));
}

TEST_P(AvrSensor, HearsAnAckRightBehindAStaleOne) {
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  Bytes both = ack(7);
  std::ranges::copy(ack(0), std::back_inserter(both));
  EXPECT_TRUE(sensor.answer(both));
}

TEST_P(AvrSensor, RetriesOnTimeThroughEndlessNoise) {
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  sensor.line.send(Bytes(2000, 0x55));
  EXPECT_EQ(sensor.next_frame(0.7), uplink(0));
}

TEST_P(AvrSensor, SendsNoCounterTwiceThroughRandomPowerCuts) {
  std::mt19937_64 random(6);
  Bytes eeprom = make_eeprom_image(kDevice);
  std::vector<std::uint32_t> counters;
  int cuts = 0;
  for (int boot = 0; boot < 60; ++boot) {
    SimulatedSensor life(sensor_program(*GetParam()), eeprom);
    life.chip.on_eeprom_write = [&](std::uint16_t address, std::uint8_t) {
      if (random() % 6 != 0) return;
      life.chip.eeprom()[address] = random() & 0xff;
      life.chip.cut_power();
      ++cuts;
    };
    const Bytes frame = life.next_frame();
    if (life.chip.powered()) counters.push_back(counter_of(frame));
    eeprom.assign(life.chip.eeprom().begin(), life.chip.eeprom().end());
  }
  EXPECT_GT(cuts, 10);
  EXPECT_GT(counters.size(), 10);
  EXPECT_EQ(std::ranges::adjacent_find(counters, std::greater_equal()), counters.end());
}

// The watchdog's second is 2.4% long, and the LED takes half a second.
TEST_P(AvrSensor, KeepsTheIntervalThatADownlinkSets) {
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  EXPECT_NEAR(sensor.exchange(set_interval(0, 5, {0x01, 0x03}), uplink(1, 5)), 265.8, 0.3);
  EXPECT_NEAR(sensor.exchange(set_interval(1, 6, {0, 3}), uplink(2, 6)), 3.6, 0.3);
  EXPECT_NEAR(sensor.exchange(set_interval(2, 7, {9}), uplink(3, 7)), 3.6, 0.3);

  SimulatedSensor again(sensor_program(*GetParam()), sensor.chip.eeprom());
  ASSERT_EQ(again.next_frame(), uplink(256, 7));
  EXPECT_NEAR(again.exchange(ack(256), uplink(257, 7)), 3.6, 0.3);
  EXPECT_NEAR(again.exchange(set_interval(257, 8, {0, 0}), uplink(258, 8)), 8.7, 0.3);
}

TEST_P(AvrSensor, HearsADownlinkRightBehindAStaleOne) {
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  Bytes both = set_interval(7, 1, {0, 1});
  std::ranges::copy(set_interval(0, 2, {0, 1}), std::back_inserter(both));
  sensor.exchange(both, uplink(1, 2));
}

TEST_P(AvrSensor, BlinksItsStatusAndSendsNothingWithABlankEeprom) {
  SimulatedSensor blank(sensor_program(*GetParam()), {});
  blank.chip.run_for(5);
  EXPECT_EQ(blank.line.take(), Bytes());
  EXPECT_EQ(blank.chip.led_flashes(), SLICEGATE_NOT_PROVISIONED);
}

INSTANTIATE_TEST_SUITE_P(Firmware, AvrSensor, kBoards, board_name);

TEST(AvrSensorStack, IsAsMeasuredThroughARealChangeOfTrafficKey) {
  Provision late = kDevice;
  late.last_counter = 4095 - 256;
  SimulatedSensor sensor(sensor_program(kAttiny85), make_eeprom_image(late));
  for (std::uint32_t counter = *late.last_counter + 1; counter <= 4096; ++counter) {
    ASSERT_EQ(sensor.next_frame(), uplink(counter));
    ASSERT_TRUE(sensor.answer(ack(counter)));
  }
  ASSERT_EQ(sensor.next_frame(), uplink(4097));
  sensor.exchange(slip_encode(model_downlink(kDevice, 4097, 1, key_text(next_key(kDevice)))),
                  uplink(0, 0, next_key(kDevice)));
  EXPECT_EQ(sensor.chip.peak_stack_bytes(),
            measure_listening(kAttiny85, {"present80", "present-80"}).stack_bytes);
}

class AvrSensorCipher : public testing::TestWithParam<Build> {};

// The chip also throws if the stack outgrows its SRAM.
TEST_P(AvrSensorCipher, SendsAReadingAndHearsItsAck) {
  const Provision device = example_device(GetParam().variant.cipher);
  SimulatedSensor sensor(send_only_program(*GetParam().board, GetParam().variant.name),
                         make_eeprom_image(device));
  ASSERT_EQ(sensor.next_frame(), model_frame(device, SLICEGATE_CONFIRMED, 0, kReading));
  EXPECT_TRUE(sensor.answer(slip_encode(model_frame(device, kAck, 0))));
}

TEST_P(AvrSensorCipher, TakesANewKeyIfItHasTheStackToListen) {
  const Provision device = example_device(GetParam().variant.cipher), changed = next_key(device);
  SimulatedSensor sensor(sensor_program(*GetParam().board, GetParam().variant.name),
                         make_eeprom_image(device));
  if (!listens_on(*GetParam().board, GetParam().variant)) {
    EXPECT_EQ(sensor.next_frame(), model_frame(device, SLICEGATE_CONFIRMED, 0, kReading));
    return;
  }
  ASSERT_EQ(sensor.next_frame(), uplink(0, 0, device));
  sensor.exchange(slip_encode(model_downlink(device, 0, 1, key_text(changed))),
                  uplink(0, 0, changed));
}

INSTANTIATE_TEST_SUITE_P(Firmware, AvrSensorCipher, testing::ValuesIn(every_sensor()), build_name);

class ArduinoSketch : public testing::Test {
 protected:
  static constexpr const char* kElf = SLICEGATE_FIRMWARE_DIR "/arduino/Sensor/Sensor.ino.elf";

  void SetUp() override {
    if (!std::filesystem::exists(kElf)) GTEST_SKIP() << "the build did not find arduino-builder";
  }
};

TEST_F(ArduinoSketch, RetriesUntilItsReadingIsAcknowledged) {
  const Program program(kElf);
  SimulatedSensor sensor(program, make_eeprom_image(kDevice));
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  EXPECT_FALSE(sensor.answer(ack(1)));
  ASSERT_EQ(sensor.next_frame(0.7), uplink(0));
  EXPECT_TRUE(sensor.answer(ack(0)));
}

TEST_F(ArduinoSketch, TakesAnIntervalAndANewKey) {
  const Program program(kElf);
  SimulatedSensor sensor(program, make_eeprom_image(kDevice));
  ASSERT_EQ(sensor.next_frame(), uplink(0));
  EXPECT_NEAR(sensor.exchange(set_interval(0, 5, {0, 1}), uplink(1, 5)), 1, 0.1);
  const Bytes key = slip_encode(model_downlink(kDevice, 1, 6, key_text(next_key(kDevice))));
  EXPECT_NEAR(sensor.exchange(key, uplink(0, 5, next_key(kDevice))), 1, 0.1);
}

TEST_F(ArduinoSketch, ThatOnlySendsLeavesTheRestOfTheEepromAlone) {
  const Program program(SLICEGATE_FIRMWARE_DIR "/arduino/SendOnly/SendOnly.ino.elf");
  SimulatedSensor sensor(program, make_eeprom_image(kDevice));
  sensor.chip.on_eeprom_write = [](std::uint16_t address, std::uint8_t) {
    EXPECT_LT(address, 256);
  };
  ASSERT_EQ(sensor.next_frame(), model_frame(kDevice, SLICEGATE_CONFIRMED, 0, kReading));
  EXPECT_TRUE(sensor.answer(ack(0)));
}

// Arduino compiles with other flags, and optimizes at link time.
TEST_F(ArduinoSketch, SendsAtTheSameCycleWhateverTheKey) {
  const Program program(kElf);
  std::mt19937_64 random(7);
  std::set<double> times;
  for (int trial = 0; trial < 8; ++trial) {
    Provision device = kDevice;
    for (std::uint8_t& byte : device.key) byte = random() & 0xff;
    SimulatedSensor sensor(program, make_eeprom_image(device));
    ASSERT_TRUE(sensor.chip.run_until([&] { return !sensor.line.take().empty(); }, 1));
    times.insert(sensor.chip.seconds());
  }
  EXPECT_EQ(times.size(), 1);
}

}  // namespace
}  // namespace slicegate::firmware
