#include "tests/daemon/listening.h"

namespace slicegate::test {
namespace {

class OverTheAirTest : public ListeningFleet {
 protected:
  [[nodiscard]] Exit rotate(const Arguments& arguments, const std::string& input = "") const {
    return daemon.cli(Arguments{"device", "rotate", "--over-the-air"} + arguments, input);
  }
  // Returns the device with the key that its uplink draws.
  [[nodiscard]] Meter take_key(const Meter& meter, std::uint32_t counter) const {
    const Meter::Downlink downlink =
        meter.open(counter, ask(meter.listening(counter, 0, 0))).value();
    EXPECT_EQ(downlink.plaintext.substr(0, 1), "\1");
    return meter.with_key(downlink);
  }
  [[nodiscard]] nlohmann::json progress() const {
    return daemon.cli({"device", "rotation", "--json"}).json();
  }
};

TEST_F(OverTheAirTest, AKeyGoesAheadOfDataUntilItIsUsed) {
  const std::uint32_t queued = send(own, "61");
  EXPECT_THAT(rotate({own.name()}).err, HasSubstr("never sent a listening uplink"));
  const Meter renewed = take_key(own, 0);
  EXPECT_EQ(renewed.version, 1);
  EXPECT_NE(renewed.key(), own.key());
  EXPECT_THAT(rotate({own.name()}), Prints("1 unchanged"));
  EXPECT_EQ(ask(own.listening(0, 0, 0)), own.acknowledgement(0));
  daemon.kill();
  daemon.start();
  EXPECT_EQ(take_key(own, 1).key(), renewed.key());
  EXPECT_EQ(progress()["pending"], 1);
  EXPECT_EQ(progress()["never_listened"], 0);
  EXPECT_THAT(daemon.cli({"device", "list", "--on-old-version"}), Prints(own.name()));
  for (const std::string version : {"0", "1"}) {
    EXPECT_THAT(daemon.cli({"device", "retire", own.name(), "--key-version", version}),
                FailsWith("--force"));
  }
  EXPECT_THAT(daemon.cli({"device", "set", own.name(), "--group", "zenith"}),
              FailsWith("key pending"));

  EXPECT_EQ(ask(renewed.listening(0)), renewed.downlink(0, queued, as_data("a")));
  EXPECT_EQ(ask(own.listening(2)), own.acknowledgement(2));
  EXPECT_EQ(progress()["on_new_version"], 1);
  daemon.must({"device", "set", own.name(), "--group", "zenith"});
  daemon.must({"device", "retire", own.name()});
  EXPECT_EQ(rotate({own.name()}).err, "");
  EXPECT_EQ(take_key(renewed, 1).version, 2);
}

TEST_F(OverTheAirTest, CancellingKeepsTheKeyAndForceRemovesIt) {
  ASSERT_THAT(rotate({own.name()}), Prints("1 new"));
  daemon.must({"downlink", "cancel", own.name()});
  EXPECT_EQ(take_key(own, 0).version, 1);
  daemon.must({"device", "retire", own.name(), "--key-version", "1", "--force"});
  EXPECT_EQ(ask(own.listening(1)), own.acknowledgement(1));
}

TEST_F(OverTheAirTest, RotatesAGroupWithAGracePeriod) {
  const Meter aes{3, crypto::Cipher::aes_128}, ascon{4, crypto::Cipher::ascon_aead128};
  import_into("acme", aes.row() + ascon.row() + Meter{5}.row("raw"));
  const Exit rotated = rotate(Arguments{"--group", "acme", "--grace", "1s"} + token("a", "admin"));
  EXPECT_THAT(rotated, Prints("3 new"));
  EXPECT_THAT(rotated.err, HasSubstr("skipped 1 device"));
  for (const Meter& meter : {own, aes, ascon})
    EXPECT_EQ(ingest(daemon, take_key(meter, 0).uplink(0)), "accepted");
  EXPECT_TRUE(eventually([&] { return progress()["rotating"] == 0; }));
  EXPECT_EQ(column("key_version", {"device", "list"}), list_of({1, 0, 1, 1, 0}));
}

TEST_F(OverTheAirTest, OnlyAnOperatorSuppliesTheKey) {
  const Meter renewed{.id = own.id, .version = 1, .key_seed = 99};
  const Arguments key{own.name(), "--key", to_hex(renewed.key())};
  EXPECT_THAT(rotate(key + token("a", "admin")), FailsWith("only an admin for all groups"));
  EXPECT_THAT(rotate({own.name(), "--cipher", "piccolo-80"}),
              FailsWith("cannot change over the air"));
  EXPECT_THAT(rotate({own.name(), "--last-counter", "5"}), FailsWith("no last_counter"));
  import(daemon, Meter{3}.row("raw"));
  EXPECT_THAT(rotate({Meter{3}.name()}), FailsWith("it is raw"));
  daemon.must(Arguments{"device", "rotate"} + key);
  EXPECT_EQ(ask(own.listening(0)), own.acknowledgement(0));
  EXPECT_THAT(rotate(key), Prints("1 updated"));
  EXPECT_EQ(take_key(own, 1).key(), renewed.key());
}

TEST_F(OverTheAirTest, AKeyForAnotherCipherIsNotSentLater) {
  const Meter renewed{.id = own.id, .cipher = crypto::Cipher::piccolo_80, .version = 1};
  const Arguments key{own.name(), "--cipher", "piccolo-80", "--key", to_hex(renewed.key())};
  daemon.must(Arguments{"device", "rotate"} + key);
  EXPECT_THAT(rotate(key), FailsWith("cannot change over the air"));
  EXPECT_EQ(ask(own.listening(0)), own.acknowledgement(0));
}

TEST_F(OverTheAirTest, ASingleDaemonMakesTheSameKeyAfterARestore) {
  back_up();
  ASSERT_THAT(rotate({own.name()}), Prints("1 new"));
  const Meter renewed = take_key(own, 0);
  restore();
  EXPECT_EQ(ingest(daemon, renewed.uplink(0)), "unknown_key_version");
  ASSERT_THAT(rotate({own.name()}), Prints("1 new"));
  EXPECT_EQ(ingest(daemon, renewed.uplink(1)), "accepted");
}

}  // namespace
}  // namespace slicegate::test
