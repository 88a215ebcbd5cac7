// EEPROM images and their files.

#include <gmock/gmock.h>

#include "firmware/tools/eeprom_dump.h"
#include "firmware/tools/intel_hex.h"
#include "firmware/tools/key_row.h"
#include "keystore/key_file/key_file.h"
#include "tests/firmware/support.h"
#include "util/error.h"
#include "util/files.h"

namespace slicegate::firmware {
namespace {

// Chips in the field hold these bytes. The CRCs were computed apart from the library.
TEST(EepromImage, KeepsItsFormat) {
  const Bytes image = make_eeprom_image(
      {0x70b3d57ed0000001, "present-80", from_hex("0038b4e652e44da7f226").value(), 2, 0x1234'5678});
  ASSERT_EQ(image.size(), 256);
  EXPECT_EQ(to_hex(ByteView(image).first(36)),
            "5301010270b3d57ed00000010038b4e652e44da7f2260000000000000000093a123420dd");
  EXPECT_EQ(to_hex(ByteView(image).last(4)), "1234579f");
}

TEST(EepromImage, KeepsTheNumbersOfAesAndAscon) {
  EXPECT_EQ(to_hex(ByteView(make_eeprom_image(example_device("aes-128"))).first(3)), "53010c");
  EXPECT_EQ(to_hex(ByteView(make_eeprom_image(example_device("ascon-aead128"))).first(3)),
            "53010d");
}

TEST(EepromImage, StartsAboveTheLastCounter) {
  for (const auto& [last, first] : {std::pair{0U, 256U}, {255, 256}, {256, 512}}) {
    Provision device = example_device();
    device.last_counter = last;
    Probe probe(probe_program(kAttiny85, "present80"), make_eeprom_image(device));
    ASSERT_EQ(probe.start(), SLICEGATE_OK);
    EXPECT_EQ(counter_of(probe.seal(SLICEGATE_UNCONFIRMED, {}).frame), first);
  }
}

TEST(EepromImage, IsRefusedForADeviceThatCouldNotSend) {
  Provision spent = example_device(), short_key = spent, unknown = spent;
  spent.last_counter = 0xfffffe00;
  short_key.key.pop_back();
  unknown.cipher = "aes-256";
  for (const Provision& device : {spent, short_key, unknown}) {
    EXPECT_THROW(make_eeprom_image(device), std::invalid_argument);
  }
}

TEST(EepromImage, NamesTheLibrarysObjectForEachCipher) {
  for (const Variant& variant : kVariants) {
    if (variant.name.ends_with("_fast")) continue;
    EXPECT_EQ(variant_name(variant.cipher), variant.name);
  }
}

// The tests of a listener's storage check it against a chip, at every step of a key change.
TEST(EepromDump, IsRefusedIfTheDeviceWouldNotStart) {
  const std::pair<std::size_t, const char*> refusals[] = {
      {0, "no device"}, {1, "format is unknown"}, {12, "identity is"}, {100, "records are"}};
  for (const auto& [address, message] : refusals) {
    Bytes eeprom = make_eeprom_image(example_device());
    eeprom[address] ^= 1;
    eeprom.resize(512, 0xff);
    EXPECT_THAT([&] { read_eeprom_dump(eeprom); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr(message)));
  }
  EXPECT_THROW(read_eeprom_dump(Bytes(255, 'S')), std::runtime_error);
}

Provision pick(const RowChoice& choice) {
  const keystore::KeyFile file = keystore::read_key_file(
      "device_id,cipher,key,key_version,last_counter,usage\n"
      "0000000000000001,led-64,a1a2a3a4a5a6a7a8,,700,\n"
      "0000000000000001,led-64,a1a2a3a4a5a6a7a8,0,9,\n"
      "0000000000000002,led-64,b1b2b3b4b5b6b7b8,1,,\n"
      "0000000000000002,katan64,c1c2c3c4c5c6c7c8c9ca,2,,\n"
      "0000000000000003,led-64,d1d2d3d4d5d6d7d8,,,raw\n"
      "0000000000000004,led-64,e1e2e3e4e5e6e7e8,,,\n"
      "0000000000000004,led-64,f1f2f3f4f5f6f7f8,,,\n",
      {});
  return pick_row(file.keys, choice);
}

TEST(KeyRow, IsPickedByIdAndVersion) {
  EXPECT_THAT(
      pick({2, 2}),
      testing::FieldsAre(2, "katan64", from_hex("c1c2c3c4c5c6c7c8c9ca").value(), 2, std::nullopt));
}

TEST(KeyRow, KeepsTheHighestLastCounterOfItsRepeats) { EXPECT_EQ(pick({1}).last_counter, 700); }

TEST(KeyRow, IsNeverGuessed) {
  const std::pair<RowChoice, const char*> refusals[] = {
      {{}, "--device"},    {{2}, "--key-version"},
      {{2, 3}, "no row"},  {{9}, "no row"},
      {{3}, "raw device"}, {{4}, "lines 7 and 8 give one device different keys"}};
  for (const auto& refusal : refusals) {
    EXPECT_THAT([&] { pick(refusal.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(refusal.second)));
  }
}

TEST(IntelHex, AgreesWithObjcopy) {
  std::string text = read_file(SLICEGATE_FIRMWARE_DIR "/attiny85/sensor-present80.hex");
  const Bytes& flash = sensor_program(kAttiny85).flash();
  EXPECT_EQ(from_intel_hex(text), flash);
  EXPECT_EQ(from_intel_hex(to_intel_hex(flash)), flash);
  std::erase(text, '\r');
  EXPECT_EQ(to_intel_hex(flash).substr(0, 4000), text.substr(0, 4000));
}

TEST(IntelHex, RefusesDamage) {
  EXPECT_EQ(from_intel_hex(":0100010042BC\n:00000001FF\n"), (Bytes{0xff, 0x42}));
  for (const char* text : {"", ":0100010042BC\n", ":0100010043BC\n:00000001FF\n",
                           ":0200010042BB\n:00000001FF\n", "device_id,cipher,key\n", ":\n"}) {
    EXPECT_THROW(from_intel_hex(text), std::runtime_error) << text;
  }
}

}  // namespace
}  // namespace slicegate::firmware
