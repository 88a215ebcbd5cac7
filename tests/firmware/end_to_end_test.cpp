// Simulated chips, through the bridge, to the real daemon, by the commands that a user would type.

#include <gmock/gmock.h>

#include "firmware/simulator/probe.h"
#include "firmware/tools/eeprom_image.h"
#include "tests/support/daemon.h"

namespace slicegate::firmware {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using namespace test;

const std::string kBin = SLICEGATE_BIN;

void must(const Exit& exit) {
  if (exit.status != 0) throw std::runtime_error("a command failed: " + exit.err);
}

// A new device, with its key file and its EEPROM image.
struct Device {
  explicit Device(std::string_view cipher = "present-80", const Arguments& image_options = {}) {
    must(run({kSlicegate, "device", "generate", "--count", "1", "--cipher", std::string(cipher),
              "--out", keys}));
    const std::string text = contents(keys);
    id = text.substr(text.find('\n') + 1, 16);
    flash(image_options);
  }

  void flash(const Arguments& options = {}) const {
    std::filesystem::remove(eeprom);
    must(run(Arguments{kBin + "/slicegate-eeprom", keys, "--out", eeprom} + options));
  }

  Folder folder;
  std::string keys = folder / "keys.csv", eeprom = folder / "eeprom.hex", id;
};

// A board with 1 V on its pin, from power-on until it has had that many acknowledgements.
class PoweredBoard {
 public:
  PoweredBoard(const Daemon& daemon, const std::string& program, const Device& device, int acks,
               int seconds = 200)
      : chip_({kBin + "/slicegate-avr-sim", program, "--eeprom", device.eeprom, "--millivolts",
               "1000", "--skip-sleep", "--flashes", std::to_string(acks), "--seconds",
               std::to_string(seconds)}),
        bridge_({kBin + "/slicegate-bridge", port(), "--data", daemon.data()}) {}

  Exit wait() { return chip_.wait(); }

 private:
  std::string port() {
    eventually([&] { return !chip_.out().empty() || !chip_.is_running(); });
    const std::string out = chip_.out();
    if (out.empty()) throw std::runtime_error("the simulator did not start: " + chip_.err());
    return out.substr(0, out.find('\n'));
  }

  Process chip_;
  Process bridge_;
};

std::string sensor(const Board& board, std::string_view variant = "present80") {
  return program_file(board, "sensor", variant);
}

// As "key version/counter/payload".
std::string reading(std::uint32_t counter, int key_version = 0) {
  return std::to_string(key_version) + "/" + std::to_string(counter) + "/00cc";
}

class AvrEndToEnd : public testing::Test {
 protected:
  void import(const Device& device) { daemon.must({"device", "import", device.keys}); }

  void send(const std::string& program, const Device& device, int acks) {
    must(PoweredBoard(daemon, program, device, acks).wait());
  }

  [[nodiscard]] nlohmann::json ask(const Arguments& command) const {
    const Exit exit = daemon.cli(command + Arguments{"--json"});
    must(exit);
    return nlohmann::json::parse(exit.out);
  }

  std::vector<std::string> readings(const Device& device) {
    std::vector<std::string> found;
    for (const nlohmann::json& message : daemon.messages({"--from", "start"})) {
      if (message["device_id"].get<std::string>() != device.id) continue;
      found.push_back(message["key_version"].dump() + "/" + message["counter"].dump() + "/" +
                      message["payload"].get<std::string>());
    }
    return found;
  }

  Daemon daemon;
};

// A reading that went unacknowledged would make one too many in the journal.
TEST_F(AvrEndToEnd, BothChipsAreAcknowledgedAcrossAKeySegment) {
  constexpr int kFirst = 4096 - 256, kCount = 260;
  const Arguments late{"--last-counter", std::to_string(kFirst - 1)};
  const Device tiny("present-80", late), mega("present-80", late);
  import(tiny);
  import(mega);
  PoweredBoard tiny_board(daemon, sensor(kAttiny85), tiny, kCount);
  PoweredBoard mega_board(daemon, sensor(kAtmega328p), mega, kCount);
  must(tiny_board.wait());
  must(mega_board.wait());

  std::vector<std::string> expected(kCount);
  for (int i = 0; i < kCount; ++i) expected[i] = reading(kFirst + i);
  EXPECT_EQ(readings(tiny), expected);
  EXPECT_EQ(readings(mega), expected);
  EXPECT_EQ(daemon.frames("bad_tag") + daemon.frames("malformed"), 0);
}

TEST_F(AvrEndToEnd, EveryCipherIsUnderstood) {
  for (const Variant& variant : kVariants) {
    const Device device(variant.cipher);
    import(device);
    send(sensor(fits_on(kAttiny85, variant) ? kAttiny85 : kAtmega328p, variant.name), device, 1);
    EXPECT_THAT(readings(device), ElementsAre(reading(0))) << variant.name;
  }
}

// A power cycle skips the rest of a reservation, which here leads to the next traffic key.
TEST_F(AvrEndToEnd, AesAndAsconAreAcknowledgedOnBothChipsUnderTwoTrafficKeys) {
  for (const Board* board : {&kAttiny85, &kAtmega328p}) {
    for (const char* cipher : {"aes-128", "ascon-aead128"}) {
      const Device device(cipher, {"--last-counter", "3839"});
      import(device);
      send(sensor(*board, variant_name(cipher)), device, 2);
      send(sensor(*board, variant_name(cipher)), device, 1);
      EXPECT_THAT(readings(device), ElementsAre(reading(3840), reading(3841), reading(4096)))
          << cipher << " on " << board->chip;
    }
  }
}

TEST_F(AvrEndToEnd, AChipGoesOnAfterAPowerCycle) {
  const Device device;
  import(device);
  send(sensor(kAttiny85), device, 2);
  send(sensor(kAttiny85), device, 1);
  EXPECT_THAT(readings(device), ElementsAre(reading(0), reading(1), reading(256)));
}

// The warning and the remedy in docs/firmware.md.
TEST_F(AvrEndToEnd, AnOldImageLosesReadingsUntilTheKeyVersionIsRaised) {
  const Device device;
  import(device);
  send(sensor(kAtmega328p), device, 2);
  device.flash();
  send(sensor(kAtmega328p), device, 1);
  EXPECT_THAT(readings(device), ElementsAre(reading(0), reading(1)));

  std::string rows = contents(device.keys);
  rows.insert(rows.find('\n') + 1, "1,");
  device.folder.write("keys.csv", "key_version," + rows);
  daemon.must({"device", "rotate", device.keys});
  device.flash();
  send(sensor(kAtmega328p), device, 1);
  EXPECT_THAT(readings(device), ElementsAre(reading(0), reading(1), reading(0, 1)));
}

TEST_F(AvrEndToEnd, ADownlinkSetsTheInterval) {
  for (const Board* board : {&kAttiny85, &kAtmega328p}) {
    const Device device;
    import(device);
    daemon.must({"downlink", "send", device.id, "003c"});
    const Exit exit = PoweredBoard(daemon, sensor(*board), device, 2).wait();
    must(exit);
    EXPECT_NEAR(std::stod(exit.out.substr(exit.out.rfind("at ") + 3)), 62, 3) << exit.out;
    EXPECT_EQ(ask({"downlink", "list", device.id})["state"], "delivered");
    EXPECT_THAT(readings(device), ElementsAre(reading(0), reading(1)));
  }
}

TEST_F(AvrEndToEnd, ADownlinkBeyondTheSensorsRoomIsNotSent) {
  const Device device;
  import(device);
  daemon.must({"downlink", "send", device.id, "00003c"});
  send(sensor(kAttiny85), device, 1);
  EXPECT_EQ(ask({"downlink", "list", device.id})["state"], "too_large");
}

TEST_F(AvrEndToEnd, EveryCipherTakesANewKeyOverTheAir) {
  for (const Variant& variant : kVariants) {
    SCOPED_TRACE(variant.name);
    const Device device(variant.cipher);
    const Board& board = listens_on(kAttiny85, variant) ? kAttiny85 : kAtmega328p;
    import(device);
    daemon.must({"device", "rotate", device.id, "--over-the-air"});
    send(sensor(board, variant.name), device, 2);
    daemon.must({"device", "retire", device.id});
    send(sensor(board, variant.name), device, 1);
    EXPECT_THAT(readings(device), ElementsAre(reading(0), reading(0, 1), reading(256, 1)));
    EXPECT_THAT(run({kBin + "/slicegate-eeprom", "--show", device.eeprom}).out,
                HasSubstr("key version 1, from counter 512"));
  }
}

TEST_F(AvrEndToEnd, AnUnknownChipGetsNoAcknowledgement) {
  const Device stranger;
  PoweredBoard board(daemon, sensor(kAttiny85), stranger, 1, 2);
  const Exit exit = board.wait();
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("lit only 0 times"));
  EXPECT_GT(daemon.frames("unknown_device"), 0);
}

TEST_F(AvrEndToEnd, TheArduinoSketchTakesANewKeyAndADownlink) {
  const std::string sketch = SLICEGATE_FIRMWARE_DIR "/arduino/Sensor/Sensor.ino.elf";
  if (!std::filesystem::exists(sketch)) GTEST_SKIP() << "the build did not find arduino-builder";
  const Device device;
  import(device);
  daemon.must({"device", "rotate", device.id, "--over-the-air"});
  daemon.must({"downlink", "send", device.id, "0001"});
  send(sketch, device, 3);
  EXPECT_THAT(readings(device), ElementsAre(reading(0), reading(0, 1), reading(1, 1)));
  EXPECT_EQ(ask({"downlink", "list", device.id})["state"], "delivered");
}

TEST_F(AvrEndToEnd, TheDemoShowsReadingsADownlinkAndARotation) {
  const Exit exit = run({SLICEGATE_DEMO_AVR, daemon.data(), kBin + "/.."});
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(exit.out, testing::AllOf(HasSubstr("00cc"), HasSubstr("02a3"), HasSubstr("delivered"),
                                       HasSubstr("key version 1")));
  EXPECT_EQ(daemon.frames("accepted"), 9);
}

}  // namespace
}  // namespace slicegate::firmware
