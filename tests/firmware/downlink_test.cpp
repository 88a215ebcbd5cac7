// Listening uplinks and their replies, through the library's calls on a simulated chip.

#include <gmock/gmock.h>

#include <set>

#include "firmware/library/src/slicegate_listener.h"
#include "firmware/simulator/listener_probe.h"
#include "tests/firmware/support.h"
#include "tests/support/vectors.h"

namespace slicegate::firmware {
namespace {

using test::hex;
using test::random_bytes;
using testing::ElementsAre;
using testing::IsEmpty;

std::uint32_t id_in(const nlohmann::json& text) {
  return std::stoul(text.get<std::string>(), nullptr, 16);
}

// The host stands in for AES hardware.
class Listener : public ListenerProbe {
 public:
  Listener(const Build& build, const Provision& provision, std::uint8_t room)
      : ListenerProbe(listener_program(*build.board, build.variant.name),
                      make_eeprom_image(provision), room) {
    if (build.variant.name == "aes128_hardware") {
      chip().intercept("slicegate_hardware_aes128", [this](std::uint16_t key, std::uint16_t block) {
        chip().write(block, model_blocks("aes-128", chip().read(key, 16), chip().read(block, 16)));
      });
    }
    EXPECT_EQ(start_listener(), SLICEGATE_OK);
  }
};

std::vector<Build> every_listener() {
  std::vector<Build> builds = every_build();
  std::erase_if(builds,
                [](const Build& build) { return !listens_on(*build.board, build.variant); });
  builds.push_back({&kAtmega328p, {"aes128_hardware", "aes-128"}});
  return builds;
}

class AvrDownlinkCipher : public testing::TestWithParam<Build> {};

// Each cipher has a downlink of data at counter 3, and then one with a key at counter 4096.
TEST_P(AvrDownlinkCipher, MatchesTheKnownAnswers) {
  std::vector<nlohmann::json> vectors;
  for (const auto& vector : test::read_vectors("downlinks.json")) {
    if (vector["cipher"] == GetParam().variant.cipher) vectors.push_back(vector);
  }
  ASSERT_EQ(vectors.size(), 2);
  const nlohmann::json &data = vectors[0], &key = vectors[1];
  Provision device{number_from_hex(data["device_id"].get<std::string>()).value(), data["cipher"],
                   hex(data["root_key"]), data["key_version"]};
  const std::uint8_t room = data["room"];
  Listener probe(GetParam(), device, room);
  const auto exchange = [&](const nlohmann::json& vector) {
    EXPECT_EQ(probe.seal_listening(hex(vector["payload"])).frame, hex(vector["uplink"]));
    EXPECT_EQ(probe.check_reply(hex(vector["downlink"])), SLICEGATE_OK);
    EXPECT_EQ(model_downlink(device, vector["counter"], id_in(vector["downlink_id"]),
                             hex(vector["plaintext"])),
              hex(vector["downlink"]));
  };

  for (int counter = 0; counter < data["counter"]; ++counter) probe.seal(SLICEGATE_UNCONFIRMED, {});
  exchange(data);
  device.last_counter = key["counter"].get<std::uint32_t>() - 1;
  std::ranges::copy(make_eeprom_image(device), probe.chip().eeprom().begin());
  ASSERT_EQ(probe.start_listener(), SLICEGATE_OK);
  exchange(key);

  const Bytes data_text = hex(data["plaintext"]), key_text = hex(key["plaintext"]);
  EXPECT_THAT(probe.delivered(), ElementsAre(Bytes(data_text.begin() + 1, data_text.end())));
  const Provision changed{device.device_id, device.cipher,
                          Bytes(key_text.begin() + 2, key_text.end()), key_text[1]};
  EXPECT_EQ(probe.seal_listening({}).frame,
            model_listening(changed, 0, id_in(key["handled"]), room));
}

TEST_P(AvrDownlinkCipher, OpensInTheSameCyclesForAllKeysAndTags) {
  std::mt19937_64 random(10);
  std::set<std::uint64_t> timings;
  for (std::size_t trial = 0; trial < 8; ++trial) {
    Provision device = example_device(GetParam().variant.cipher);
    device.key = random_bytes(random, device.key.size());
    Listener probe(GetParam(), device, 20);
    probe.seal_listening({});
    Bytes forged = model_downlink(device, 0, random(), random_bytes(random, 21));
    forged.rbegin()[static_cast<int>(trial)] ^= 1;
    ASSERT_EQ(probe.check_reply(forged), SLICEGATE_NO_ACK);
    timings.insert(probe.last_call().cycles);
  }
  EXPECT_EQ(timings.size(), 1);
}

INSTANTIATE_TEST_SUITE_P(Firmware, AvrDownlinkCipher, testing::ValuesIn(every_listener()),
                         build_name);

class AvrDownlinkConstruction : public testing::TestWithParam<Build> {
 protected:
  const Provision device = example_device(GetParam().variant.cipher);
  Listener probe{GetParam(), device, 255};
};

TEST_P(AvrDownlinkConstruction, DeliversDataOfEveryLength) {
  std::mt19937_64 random(11);
  std::vector<Bytes> sent;
  for (std::uint32_t size = 0; size <= 255; ++size) {
    const Bytes payload = random_bytes(random, size % 20);
    ASSERT_EQ(probe.seal_listening(payload).frame,
              model_listening(device, size, size, 255, payload));
    sent.push_back(random_bytes(random, size));
    ASSERT_EQ(probe.check_reply(model_downlink(device, size, size + 1, data_text(sent.back()))),
              SLICEGATE_OK);
  }
  EXPECT_EQ(probe.delivered(), sent);
}

TEST_P(AvrDownlinkConstruction, IgnoresADownlinkWithAnyBitChanged) {
  probe.seal_listening({});
  const Bytes downlink = model_downlink(device, 0, 77, data_text({1, 2}));
  for (std::size_t bit = 0; bit < 8 * downlink.size(); ++bit) {
    Bytes wrong = downlink;
    wrong[bit / 8] ^= 1 << bit % 8;
    EXPECT_EQ(probe.check_reply(wrong), SLICEGATE_NO_ACK) << bit;
  }
  EXPECT_THAT(probe.delivered(), IsEmpty());
  EXPECT_EQ(probe.check_reply(downlink), SLICEGATE_OK);
}

INSTANTIATE_TEST_SUITE_P(Firmware, AvrDownlinkConstruction,
                         testing::Values(Build{&kAtmega328p, {"prince", "prince"}},
                                         Build{&kAtmega328p, {"aes128", "aes-128"}},
                                         Build{&kAtmega328p, {"ascon_aead128", "ascon-aead128"}}),
                         build_name);

class AvrDownlink : public testing::TestWithParam<const Board*> {
 protected:
  static constexpr std::uint8_t kRoom = 4;
  // The last reservation of the first key segment.
  static constexpr std::uint32_t kFirst = 4096 - 256;

  static Provision late_device() {
    Provision late = example_device();
    late.last_counter = kFirst - 1;
    return late;
  }

  // Checks that the next uplink is `device`'s, and reports that id.
  void listen(std::uint32_t handled) {
    const Bytes frame = probe.seal_listening({}).frame;
    counter = counter_of(frame);
    EXPECT_EQ(frame, model_listening(device, counter, handled, kRoom));
  }

  slicegate_status reply(std::uint32_t id, const Bytes& text) {
    return probe.check_reply(model_downlink(device, counter, id, text));
  }

  Provision device = late_device();
  Listener probe{{GetParam(), {"present80", "present-80"}}, device, kRoom};
  std::uint32_t counter = 0;
};

TEST_P(AvrDownlink, IsNotNeededToSettleAnUplink) {
  listen(0);
  EXPECT_EQ(probe.seal_listening({}).status, SLICEGATE_PENDING);
  EXPECT_EQ(probe.seal(SLICEGATE_CONFIRMED, {}).status, SLICEGATE_PENDING);
  EXPECT_EQ(probe.check_reply(model_frame(device, kAck, counter)), SLICEGATE_OK);
  listen(0);
}

TEST_P(AvrDownlink, IsAcceptedOnlyForThePendingFrame) {
  const Bytes text = data_text({1});
  EXPECT_EQ(reply(1, text), SLICEGATE_NO_ACK) << "nothing is pending";
  listen(0);
  Provision other_id = device, other_key = device;
  ++other_id.device_id;
  ++other_key.key[0];
  Bytes longer = model_downlink(device, counter, 1, text), shorter = longer;
  longer.push_back(0);
  shorter.pop_back();
  for (const Bytes& wrong :
       {model_downlink(device, counter - 1, 1, text), model_downlink(device, counter + 1, 1, text),
        model_downlink(other_id, counter, 1, text), model_downlink(other_key, counter, 1, text),
        model_downlink(next_key(device), counter, 1, text), model_downlink(device, counter, 1, {}),
        model_listening(device, counter, 0, kRoom), longer, shorter, Bytes()}) {
    EXPECT_EQ(probe.check_reply(wrong), SLICEGATE_NO_ACK) << to_hex(wrong);
  }
  EXPECT_EQ(reply(1, text), SLICEGATE_OK);
  EXPECT_EQ(reply(2, text), SLICEGATE_NO_ACK) << "already settled";
  EXPECT_THAT(probe.delivered(), ElementsAre(Bytes{1}));
}

TEST_P(AvrDownlink, IsPassedOnOnceEvenAcrossAResetAndAKeyChange) {
  listen(0);
  ASSERT_EQ(reply(7, data_text({1})), SLICEGATE_OK);
  ASSERT_EQ(probe.start_listener(), SLICEGATE_OK);
  listen(7);
  ASSERT_EQ(reply(7, data_text({1})), SLICEGATE_OK);
  listen(7);
  ASSERT_EQ(reply(8, key_text(next_key(device))), SLICEGATE_OK);
  device = next_key(device);
  listen(7);
  EXPECT_EQ(counter, 0);
  ASSERT_EQ(reply(7, data_text({1})), SLICEGATE_OK);
  EXPECT_THAT(probe.delivered(), ElementsAre(Bytes{1}));
}

TEST_P(AvrDownlink, IsOnlyAnAcknowledgementIfTheDeviceCannotUseIt) {
  Provision same_version = next_key(device), lower_version = same_version;
  same_version.key_version = device.key_version;
  lower_version.key_version = device.key_version - 1;
  Bytes short_key = key_text(next_key(device)), long_key = short_key, unknown_type = short_key;
  short_key.pop_back();
  long_key.push_back(0);
  unknown_type[0] = 2;
  listen(0);
  const Bytes before(probe.chip().eeprom().begin(), probe.chip().eeprom().end());
  for (const Bytes& text : {key_text(same_version), key_text(lower_version), short_key, long_key,
                            Bytes{1}, unknown_type, Bytes{0x80, 1}, data_text(Bytes(kRoom + 1))}) {
    EXPECT_EQ(reply(9, text), SLICEGATE_OK) << to_hex(text);
    listen(0);
  }
  EXPECT_THAT(probe.delivered(), IsEmpty());
  EXPECT_TRUE(std::ranges::equal(probe.chip().eeprom(), before));
}

TEST_P(AvrDownlink, OpensAfterTheTrafficKeyHasMovedOn) {
  for (int i = 0; i < 255; ++i) probe.seal(SLICEGATE_UNCONFIRMED, {});
  listen(0);
  ASSERT_EQ(counter_of(probe.seal(SLICEGATE_UNCONFIRMED, {}).frame), 4096);
  EXPECT_EQ(reply(5, data_text({6})), SLICEGATE_OK);
  EXPECT_THAT(probe.delivered(), ElementsAre(Bytes{6}));
  listen(5);
  EXPECT_EQ(counter, 4097);
}

TEST_P(AvrDownlink, LeavesNoRootKeyInSram) {
  const Provision changed = next_key(device);
  listen(0);
  ASSERT_EQ(reply(1, key_text(changed)), SLICEGATE_OK);
  const std::uint16_t start = GetParam()->sram_start;
  const Bytes sram = probe.chip().read(start, GetParam() == &kAttiny85 ? 512 : 2048);
  EXPECT_FALSE(contains(sram, device.key));
  EXPECT_FALSE(contains(sram, changed.key));
}

TEST_P(AvrDownlink, IsNotAskedForWithBadArguments) {
  EXPECT_EQ(probe.seal_listening(Bytes(2), 1).status, SLICEGATE_BAD_ARGUMENT);
  EXPECT_EQ(probe.seal_listening(Bytes(50), 1).status, SLICEGATE_BAD_ARGUMENT);
  for (const std::uint16_t size : {1020, 65535}) {
    const Call call = probe.chip().call("slicegate_listener_seal",
                                        {probe.device, probe.buffer, size, probe.buffer, 65535});
    EXPECT_EQ(call.result & 0xff, SLICEGATE_BAD_ARGUMENT);
  }
  EXPECT_EQ(probe.seal(static_cast<slicegate_kind>(0x13), {}).status, SLICEGATE_BAD_ARGUMENT);
  listen(0);
  EXPECT_EQ(counter, kFirst);

  ListenerProbe blank(listener_program(*GetParam()), {}, kRoom);
  EXPECT_EQ(blank.start_listener(), SLICEGATE_NOT_PROVISIONED);
  EXPECT_EQ(blank.seal_listening({}).status, SLICEGATE_NOT_STARTED);
}

INSTANTIATE_TEST_SUITE_P(Firmware, AvrDownlink, kBoards, board_name);

}  // namespace
}  // namespace slicegate::firmware
