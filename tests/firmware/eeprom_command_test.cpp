// slicegate-eeprom, as a user runs it.

#include <gmock/gmock.h>

#include <regex>

#include "firmware/tools/eeprom_image.h"
#include "firmware/tools/intel_hex.h"
#include "tests/support/process.h"

namespace slicegate::firmware {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using namespace test;

const std::string kCommand = SLICEGATE_BIN "/slicegate-eeprom";
const std::string kKeyFiles = SLICEGATE_TEST_DATA "/keyfiles/";

class EepromCommand : public testing::Test {
 protected:
  Exit make_image(const std::string& key_file, const Arguments& options = {}) {
    return run(
        Arguments{kCommand, kKeyFiles + key_file, "--device", "70b3d57ed0000001", "--out", image} +
        options);
  }

  static constexpr const char* kKey = "0038b4e652e44da7f226";
  Folder folder;
  const std::string image = folder / "eeprom.hex";
};

TEST_F(EepromCommand, MakesOnePrivateImageFromEveryShapeOfFile) {
  const Bytes expected =
      make_eeprom_image({0x70b3d57ed0000001, "present-80", from_hex(kKey).value(), 0, 300});
  for (const char* file : {"clean.csv", "same-c-arrays.csv", "same-semicolons-bom.csv",
                           "same-title-and-dashes.csv", "same-utf16-tabs.txt"}) {
    const Exit exit = make_image(file, {"--last-counter", "0300"});
    ASSERT_EQ(exit.status, 0) << exit.err;
    EXPECT_EQ(from_intel_hex(contents(image)), expected) << file;
    EXPECT_EQ(fs::status(image).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    EXPECT_THAT(exit.out + exit.err, testing::Not(HasSubstr(kKey)));
    fs::remove(image);
  }
}

TEST_F(EepromCommand, GivesAvrdudeFilesThatExist) {
  const std::string out = make_image("clean.csv").out;
  const std::regex file("'(flash|eeprom):w:([^']*):i'");
  int files = 0;
  for (std::sregex_iterator at(out.begin(), out.end(), file), end; at != end; ++at, ++files) {
    EXPECT_TRUE(fs::exists(at->str(2))) << at->str();
  }
  EXPECT_EQ(files, 4) << out;
}

TEST_F(EepromCommand, WritesNothingFromABadFile) {
  for (const char* file :
       {"refuse-conflicting-rows.csv", "refuse-scientific-id.csv", "refuse-short-key.csv"}) {
    const Exit exit = make_image(file);
    EXPECT_EQ(exit.status, 1);
    EXPECT_THAT(exit.err, testing::ContainsRegex("(line|and) 3"));
    EXPECT_FALSE(fs::exists(image)) << file;
  }
}

TEST_F(EepromCommand, ShowsAnImageWithoutItsKey) {
  ASSERT_EQ(make_image("clean.csv", {"--last-counter", "300"}).status, 0);
  EXPECT_EQ(run({kCommand, "--show", image}).out,
            image + " holds device 70b3d57ed0000001, cipher present-80, key version 0, from " +
                "counter 512.\n");
}

TEST_F(EepromCommand, NeedsExactlyOneTask) {
  const std::string keys = kKeyFiles + "clean.csv";
  for (const Arguments& wrong :
       {Arguments{keys}, Arguments{"--out", image}, Arguments{keys, "--show", image},
        Arguments{keys, "--out", image, "--show", image}}) {
    EXPECT_THAT(run(Arguments{kCommand} + wrong).err, HasSubstr("--help"));
  }
}

TEST_F(EepromCommand, LeavesAnImageThatExists) {
  folder.write("eeprom.hex", "a chip's counters");
  EXPECT_EQ(make_image("clean.csv").status, 1);
  EXPECT_EQ(contents(image), "a chip's counters");
}

}  // namespace
}  // namespace slicegate::firmware
