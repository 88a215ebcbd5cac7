// A listener's key and its last downlink's id, whatever happens to the power or the EEPROM.

#include <gmock/gmock.h>

#include <map>

#include "firmware/library/src/slicegate_listener_storage.h"
#include "firmware/library/src/slicegate_storage.h"
#include "firmware/simulator/listener_probe.h"
#include "firmware/tools/eeprom_dump.h"
#include "tests/firmware/support.h"
#include "tests/support/vectors.h"

namespace slicegate::firmware {
namespace {

constexpr std::uint8_t kRoom = 2;
constexpr std::size_t kStoresEnd = SLICEGATE_STORAGE_SIZE + SLICEGATE_LISTENER_STORAGE_SIZE;
constexpr std::uint32_t kHandledSlots = 19;

// A device between runs: its EEPROM, the keys that it was offered, and what it last sealed.
struct State {
  std::vector<Provision> keys{example_device()};
  Bytes eeprom = make_eeprom_image(keys[0]);
  std::pair<int, std::int64_t> last_sealed{keys[0].key_version, -1};  // key version and counter
  Bytes last_frame;
  std::size_t deliveries = 0;

  [[nodiscard]] const Provision& key() const {
    return keys.at(last_sealed.first - keys[0].key_version);
  }
  [[nodiscard]] bool reported(std::uint32_t handled) const {
    return last_frame == model_listening(key(), counter_of(last_frame), handled, kRoom);
  }
};

using Tear = std::function<std::uint8_t(std::uint8_t before, std::uint8_t after)>;

// The power fails in a run's write number `write`, which leaves `tear(old, new)` in its byte.
struct Cut {
  int write = -1;
  Tear tear;
};

struct Downlink {
  std::uint32_t id;
  Bytes text;
};

class AvrListenerStorage : public testing::TestWithParam<const Board*> {
 protected:
  // The faster cipher is one that the chip has room for.
  static const char* variant() { return GetParam() == &kAttiny85 ? "present80" : "present80_fast"; }

  static void record(State& state, const Bytes& frame) {
    const std::pair<int, std::int64_t> sealed{frame.at(1), counter_of(frame)};
    EXPECT_GT(sealed, state.last_sealed) << "an old key, or a counter that was used";
    state.last_sealed = sealed;
    state.last_frame = frame;
  }

  // Boots and seals an uplink. Given a downlink, it takes that and seals another. Returns whether
  // the power was cut.
  static bool run(State& state, const std::optional<Downlink>& downlink = {}, const Cut& cut = {}) {
    ListenerProbe probe(listener_program(*GetParam(), variant()), state.eeprom, kRoom);
    Chip& chip = probe.chip();
    int writes = 0;
    chip.on_eeprom_write = [&](std::uint16_t address, std::uint8_t before) {
      EXPECT_LT(address, kStoresEnd);
      if (writes++ != cut.write) return;
      chip.eeprom()[address] = cut.tear(before, chip.eeprom()[address]);
      chip.cut_power();
    };
    const auto survives = [&](slicegate_status status) {
      EXPECT_TRUE(!chip.powered() || status == SLICEGATE_OK) << "status " << status;
      return chip.powered() && status == SLICEGATE_OK;
    };
    const auto listen = [&] {
      const Sealed sealed = probe.seal_listening({});
      if (survives(sealed.status)) record(state, sealed.frame);
      return chip.powered();
    };
    if (survives(probe.start_listener()) && listen() && downlink) {
      const Bytes frame =
          model_downlink(state.key(), counter_of(state.last_frame), downlink->id, downlink->text);
      if (survives(probe.check_reply(frame))) listen();
    }
    state.eeprom.assign(chip.eeprom().begin(), chip.eeprom().end());
    state.deliveries += probe.delivered().size();
    return !chip.powered();
  }

  static Downlink offer_key(State& state) {
    state.keys.push_back(next_key(state.keys.back()));
    return {99, key_text(state.keys.back())};
  }

  // An undisturbed run must use one of the keys as the tool foretells, and leave no trace of
  // others.
  static void expect_recovery(State& state, std::uint32_t handled) {
    const DeviceState foretold = read_eeprom_dump(state.eeprom);
    run(state);
    EXPECT_TRUE(state.reported(handled));
    EXPECT_EQ(state.last_sealed.first, foretold.key_version);
    EXPECT_EQ(state.last_sealed.second, foretold.next_counter);
    EXPECT_FALSE(contains(ByteView(state.eeprom).subspan(SLICEGATE_STORAGE_SIZE), state.key().key));
    for (const Provision& other : state.keys) {
      EXPECT_EQ(contains(state.eeprom, other.key), &other == &state.key());
    }
  }

  // A program that does not listen must either refuse to start, or be safe to go on from.
  static void run_without_listening(State& state) {
    Probe probe(probe_program(*GetParam(), variant()), state.eeprom);
    const slicegate_status status = probe.start();
    if (status != SLICEGATE_OK) {
      EXPECT_EQ(status, SLICEGATE_UNKNOWN_FORMAT);
      return;
    }
    const Bytes frame = probe.seal(SLICEGATE_UNCONFIRMED, {}).frame;
    record(state, frame);
    EXPECT_EQ(frame, model_frame(state.key(), SLICEGATE_UNCONFIRMED, counter_of(frame)));
    state.eeprom.assign(probe.chip().eeprom().begin(), probe.chip().eeprom().end());
  }

  // A device that has handled downlink 7, and whose every counter record differs from a new one.
  static State used_device() {
    State state;
    state.keys[0].last_counter = 0x1234'5678;
    state.eeprom = make_eeprom_image(state.keys[0]);
    run(state, Downlink{7, data_text({1})});
    return state;
  }

  std::mt19937_64 random{12};
  const std::vector<Tear> tears{[](std::uint8_t before, std::uint8_t) { return before; },
                                [](std::uint8_t, std::uint8_t) { return 0xff; },
                                [this](std::uint8_t, std::uint8_t) { return random() & 0xff; },
                                [](std::uint8_t, std::uint8_t after) { return after; }};
};

TEST_P(AvrListenerStorage, AKeyChangeSurvivesACutAtEveryWrite) {
  State used = used_device();
  const Downlink key = offer_key(used);
  std::map<int, int> cuts_by_outcome;
  for (const Tear& tear : tears) {
    for (int write = 0; !HasFailure(); ++write) {
      SCOPED_TRACE(write);
      State torn = used;
      if (!run(torn, key, {write, tear})) break;
      if (&tear == &tears.back()) run_without_listening(torn);
      expect_recovery(torn, 7);
      ++cuts_by_outcome[torn.last_sealed.first];
    }
  }
  EXPECT_GT(cuts_by_outcome[used.keys[0].key_version], 4 * 30);
  EXPECT_GT(cuts_by_outcome[used.keys[1].key_version], 4 * 250);
}

// The first cut is at the write that commits the device to the key, which leaves the most to do.
TEST_P(AvrListenerStorage, AKeyChangeSurvivesACutAtEveryWriteOfItsRecovery) {
  State used = used_device(), committed;
  const Downlink key = offer_key(used);
  for (int write = 0; !read_eeprom_dump(committed.eeprom).changing_key; ++write) {
    committed = used;
    ASSERT_TRUE(run(committed, key, {write, tears.back()}));
  }
  for (const Tear& tear : tears) {
    int write = 0;
    for (; !HasFailure(); ++write) {
      State torn = committed;
      if (!run(torn, {}, {write, tear})) break;
      expect_recovery(torn, 7);
      EXPECT_EQ(torn.last_sealed.first, used.keys[1].key_version) << write;
    }
    EXPECT_GT(write, 250);
  }
}

TEST_P(AvrListenerStorage, ManyKeyChangesInARowSurviveRepeatedCuts) {
  State state = used_device();
  int cuts = 0;
  for (int change = 0; change < 20; ++change) {
    const Downlink key = offer_key(state);
    for (int boot = 0; &state.key() != &state.keys.back(); ++boot) {
      ASSERT_LT(boot, 200);
      cuts += run(state, key, {static_cast<int>(random() % 50), tears[random() % tears.size()]});
    }
    expect_recovery(state, 7);
  }
  EXPECT_GT(cuts, 60);
}

TEST_P(AvrListenerStorage, AKeyChangeLeavesTheImageOfTheNewKey) {
  const State state = used_device();
  ListenerProbe probe(listener_program(*GetParam()), state.eeprom, kRoom);
  ASSERT_EQ(probe.start_listener(), SLICEGATE_OK);
  const std::uint32_t counter = counter_of(probe.seal_listening({}).frame);
  Provision last = next_key(state.key());
  last.key_version = 255;
  ASSERT_EQ(probe.check_reply(model_downlink(state.key(), counter, 1, key_text(last))),
            SLICEGATE_OK);
  EXPECT_EQ(to_hex(probe.chip().eeprom().first(SLICEGATE_STORAGE_SIZE)),
            to_hex(make_eeprom_image(last)));
}

TEST_P(AvrListenerStorage, AWornCellNeverLetsAKeyChangeRepeatACounter) {
  State used = used_device();
  const Downlink key = offer_key(used);
  // The stage and the format version keep the old key. The identity and the ring stop the device.
  for (const auto& [worn, goes_on] : {std::pair{270, true}, {1, true}, {12, false}, {200, false}}) {
    State state = used;
    ListenerProbe probe(listener_program(*GetParam()), state.eeprom, kRoom);
    probe.chip().on_eeprom_write = [&, at = worn](std::uint16_t address, std::uint8_t before) {
      if (address == at) probe.chip().eeprom()[address] = before;
    };
    ASSERT_EQ(probe.start_listener(), SLICEGATE_OK);
    record(state, probe.seal_listening({}).frame);
    EXPECT_EQ(probe.check_reply(
                  model_downlink(state.key(), counter_of(state.last_frame), key.id, key.text)),
              SLICEGATE_WRITE_FAILED);
    const Sealed next = probe.seal_listening({});
    ASSERT_EQ(next.status, goes_on ? SLICEGATE_OK : SLICEGATE_NOT_STARTED) << worn;
    if (!goes_on) continue;
    record(state, next.frame);
    EXPECT_EQ(&state.key(), state.keys.data());
    EXPECT_TRUE(state.reported(7));
  }
}

// More than a lap of the ring. The daemon repeats a downlink until it is reported.
TEST_P(AvrListenerStorage, AnIdSurvivesACutAtEveryWrite) {
  State state;
  std::uint32_t before = 0;
  for (std::uint32_t slot = 0; slot < kHandledSlots + 2; ++slot) {
    const Downlink data{static_cast<std::uint32_t>(random()), data_text({1})};
    int repeats = 0;
    for (const Tear& tear : tears) {
      for (int write = 0; !HasFailure(); ++write) {
        State torn = state;
        if (!run(torn, data, {write, tear})) break;
        if (torn.deliveries == state.deliveries) continue;
        run(torn);
        const bool lost = torn.reported(before);
        EXPECT_TRUE(lost || torn.reported(data.id));
        run(torn, data);
        EXPECT_TRUE(torn.reported(data.id));
        EXPECT_EQ(torn.deliveries - state.deliveries, lost ? 2 : 1);
        repeats += lost;
      }
    }
    EXPECT_GE(repeats, 4 * 3) << "slot " << slot;
    run(state, data);
    before = data.id;
  }
}

// Only the first slot's sequence number has no number before it to be checked against.
TEST_P(AvrListenerStorage, IdsGoOnAfterEveryValueOfTheFirstSlotsNumber) {
  State state;
  for (std::uint32_t id = 1; id <= kHandledSlots; ++id) run(state, Downlink{id, data_text({})});
  for (int value = 0; value < 256; ++value) {
    State torn = state;
    torn.eeprom[SLICEGATE_STORAGE_SIZE + 1 + 32 + 4] = value;
    run(torn);
    EXPECT_TRUE(torn.reported(kHandledSlots) || torn.reported(kHandledSlots - 1)) << value;
    run(torn, Downlink{100, data_text({})});
    EXPECT_TRUE(torn.reported(100)) << value;
  }
}

// The lifetime in docs/firmware.md rests on this. The sequence numbers wrap on the way.
TEST_P(AvrListenerStorage, IdsWearEachCellAtMostOnceALap) {
  constexpr int kLaps = 15;
  const Provision device = example_device();
  ListenerProbe probe(listener_program(*GetParam(), variant()), make_eeprom_image(device), kRoom);
  std::map<std::uint16_t, int> writes;
  probe.chip().on_eeprom_write = [&](std::uint16_t address, std::uint8_t) { ++writes[address]; };
  ASSERT_EQ(probe.start_listener(), SLICEGATE_OK);
  for (std::uint32_t i = 0; i < kLaps * kHandledSlots; ++i) {
    ASSERT_EQ(probe.seal_listening({}).frame, model_listening(device, i, i, kRoom));
    ASSERT_EQ(probe.check_reply(model_downlink(device, i, i + 1, data_text({}))), SLICEGATE_OK);
  }
  for (const auto& [address, count] : writes) EXPECT_LE(count, kLaps) << "address " << address;

  writes.clear();
  ASSERT_EQ(probe.start_listener(), SLICEGATE_OK);
  EXPECT_THAT(writes, testing::IsEmpty());
}

TEST_P(AvrListenerStorage, TakesOverWhatAnApplicationLeftThroughACutAtEveryWrite) {
  State left;
  std::ranges::copy(test::random_bytes(random, 256), std::back_inserter(left.eeprom));
  int write = 0;
  for (;; ++write) {
    State torn = left;
    if (!run(torn, {}, {write, tears[write % tears.size()]})) break;
    expect_recovery(torn, 0);
  }
  EXPECT_GT(write, 120);
}

TEST_P(AvrListenerStorage, WritesNothingBesideAStoreThatItCannotUse) {
  for (const auto& [address, status] : {std::pair{0, SLICEGATE_NOT_PROVISIONED},
                                        {1, SLICEGATE_UNKNOWN_FORMAT},
                                        {12, SLICEGATE_DAMAGED}}) {
    Bytes eeprom = State().eeprom;
    eeprom[address] ^= 1;
    eeprom.resize(kStoresEnd, 'S');
    ListenerProbe probe(listener_program(*GetParam()), eeprom, kRoom);
    EXPECT_EQ(probe.start_listener(), status);
    EXPECT_TRUE(std::ranges::equal(probe.chip().eeprom().first(kStoresEnd), eeprom));
  }
}

INSTANTIATE_TEST_SUITE_P(Firmware, AvrListenerStorage, kBoards, board_name);

}  // namespace
}  // namespace slicegate::firmware
