// Devices' groups and labels, and the group and the gateway of each message.
#include <fmt/core.h>

#include "slicegate/v1/device.grpc.pb.h"
#include "slicegate/v1/ingest.grpc.pb.h"
#include "tests/daemon/customers.h"

namespace slicegate::test {
namespace {

using GroupsTest = Customers;

const Arguments kTail{"tail", "--no-follow"};

TEST_F(GroupsTest, ImportTakesTheGroupFromAColumnOrAnOption) {
  const auto row = [](std::uint64_t id, const std::string& group) {
    return Meter{id}.name() + ",present-80," + to_hex(Meter{id}.key()) + "," + group + "\r\n";
  };
  const std::string header = "device_id,cipher,key,Group\r\n";
  daemon.must({"device", "import", "-", "--group", "rest"},
              header + row(3, " north ") + row(4, ""));
  import(daemon, Meter{5}.row() + own.row());
  EXPECT_EQ(column("group", {"device", "list"}),
            list_of({"acme", "zenith", "north", "rest", "default"}));

  const Arguments import{"device", "import", "-"};
  EXPECT_THAT(daemon.cli(import, header + row(6, "North District")),
              FailsWith("line 2: a group's name"));
  EXPECT_THAT(daemon.cli(import, header + row(6, "a") + row(6, "b")),
              FailsWith("line 2, which gives it another group"));
  EXPECT_THAT(daemon.cli(import, header + row(1, "north")),
              FailsWith("`device set --group north` moves it"));
  EXPECT_THAT(daemon.cli(import + Arguments{"--dry-run"}, header + row(6, "planned")),
              Prints("1 new"));
  EXPECT_EQ(column("group", {"group", "list"}),
            list_of({"acme", "default", "north", "rest", "zenith"}));
}

TEST_F(GroupsTest, SetChangesOnlyWhatItIsGiven) {
  const Arguments set{"device", "set", own.name()};
  daemon.must(set + Arguments{"--name", "Pump \"1\"", "--label", "site=a=b", "--label", "étage=2"});
  daemon.must({"device", "rotate", own.name()});
  daemon.must(set + Arguments{"--label", "étage=", "--label", "kind=water"});
  daemon.must({"device", "retire", own.name(), "--yes"});
  daemon.kill();
  daemon.start();
  const nlohmann::json labels{{"kind", "water"}, {"site", "a=b"}};
  EXPECT_EQ(show(own)["labels"], labels);
  EXPECT_EQ(show(own)["name"], "Pump \"1\"");
  EXPECT_EQ(show(own)["group"], "acme");
  EXPECT_EQ(column("device_id", {"device", "list", "--label", "kind=water"}),
            list_of({own.name()}));
  EXPECT_EQ(column("device_id", {"device", "list", "--label", "kind=water", "--group", "zenith"}),
            list_of({}));
  EXPECT_EQ(column("device_id", {"device", "list", "--group", "absent"}), list_of({}));

  ingest(daemon, Meter{.id = 1, .version = 1}.uplink(0));
  EXPECT_EQ(column("labels", kTail + Arguments{"--details"}), list_of({labels}));
  EXPECT_FALSE(daemon.messages().at(0).contains("labels"));

  Arguments too_many = set;
  for (int i = 0; i < 15; ++i) too_many = too_many + Arguments{"--label", std::to_string(i) + "=x"};
  EXPECT_THAT(daemon.cli(too_many), FailsWith("more than 16 labels"));
  EXPECT_THAT(daemon.cli(set + Arguments{"--label", "a=" + std::string(257, 'x')}),
              FailsWith("256 bytes"));
  EXPECT_THAT(daemon.cli(set), FailsWith("say what to change"));
  EXPECT_THAT(daemon.cli(set + Arguments{Meter{9}.name(), "--name", "x"}), FailsWith("no device"));
  EXPECT_EQ(show(own)["labels"], labels);
}

TEST_F(GroupsTest, RefusesAnUpdateThatWouldWriteTooMuch) {
  v1::UpdateRequest request;
  for (std::uint64_t id = 1; id <= 100'000; ++id) request.add_device_ids(id);
  for (int i = 0; i < 16; ++i) (*request.mutable_labels())[std::to_string(i)].assign(256, 'x');
  EXPECT_THAT(error_of([&] { connect(daemon).call(&v1::DeviceService::Stub::Update, request); }),
              HasSubstr("name fewer devices"));
}

TEST_F(GroupsTest, AMovedDeviceLeavesItsHistoryBehind) {
  const Arguments acme = token("a", "read"), zenith = token("z", "read", {"--group", "zenith"});
  ingest(daemon, own.uplink(0) + own.uplink(1));
  daemon.must({"device", "set", own.name(), "--group", "zenith", "--name", "new owner"});
  ingest(daemon, own.uplink(2));
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(column("group", kTail), list_of({"acme", "acme", "zenith"}));
    EXPECT_EQ(column("counter", kTail + acme), list_of({0, 1}));
    EXPECT_EQ(column("counter", kTail + zenith), list_of({2}));
    EXPECT_EQ(column("counter", kTail + Arguments{"--group", "zenith"}), list_of({2}));
    EXPECT_EQ(column("name", kTail + acme + Arguments{"--details"}), list_of({"", ""}));
    daemon.kill();
    daemon.start();
  }
  EXPECT_THAT(daemon.cli(kTail + acme + Arguments{"--group", "zenith"}),
              FailsWith("not for the group"));
}

TEST_F(GroupsTest, AMessageNamesItsGateway) {
  ASSERT_EQ(Gateway(daemon).ask(own.confirmed(0)), own.acknowledgement(0));
  v1::IngestRequest request;
  request.set_frames(own.uplink(1) + other.uplink(0));
  const v1::IngestResponse response =
      connect(daemon, token("mast-7", "ingest")[1]).call(&v1::IngestService::Stub::Ingest, request);
  EXPECT_THAT(response.verdicts(),
              testing::ElementsAre(v1::VERDICT_ACCEPTED, v1::VERDICT_UNKNOWN_DEVICE));
  EXPECT_THAT(column("gateway", kTail),
              testing::ElementsAre(
                  testing::ResultOf([](const std::string& text) { return text.substr(0, 10); },
                                    "127.0.0.1:"),
                  "mast-7"));
  EXPECT_THAT(daemon.cli({"refusals"}), Prints("outside the groups of the gateway's token"));
}

TEST_F(GroupsTest, AFollowerWaitsForAGroupThatDoesNotExistYet) {
  Process follower(Arguments{kSlicegate, "tail", "--data", daemon.data(), "--group", "later",
                             "--limit", "1", "--json"});
  ASSERT_TRUE(
      eventually([&] { return follower.err().find("no group later") != std::string::npos; }));
  ingest(daemon, own.uplink(0));
  import_into("later", Meter{3}.row());
  ingest(daemon, Meter{3}.uplink(0));
  EXPECT_EQ(follower.wait().json()["device_id"], Meter{3}.name());
}

// The details make the responses many times larger than the journal, so reads stop midway.
TEST_F(GroupsTest, LargeDetailsLoseNoMessage) {
  Arguments set{"device", "set", own.name()};
  for (int i = 0; i < 16; ++i)
    set = set + Arguments{"--label", std::to_string(i) + "=" + std::string(256, 'x')};
  daemon.must(set);
  std::string frames;
  nlohmann::json counters;
  for (std::uint32_t i = 0; i < 3500; ++i) {
    frames += own.uplink(i);
    counters.push_back(i);
  }
  ingest(daemon, frames);
  EXPECT_TRUE(column("counter", kTail + Arguments{"--details"}) == counters);
  EXPECT_TRUE(column("counter", kTail + Arguments{"--details"} + token("a", "read")) == counters);
}

TEST_F(GroupsTest, TenThousandGroupsHaveFewSeries) {
  std::string rows = "device_id,cipher,key,group\n", frames;
  for (std::uint64_t id = 100; id < 10'100; ++id) {
    rows += fmt::format("{},present-80,{},g{}\n", to_hex(id), to_hex(Meter{id}.key()), id);
  }
  daemon.must({"device", "import", "-"}, rows);
  daemon.must({"group", "set", "g9999", "--silent-after", "1h"});
  for (const std::uint64_t id : {9999, 5000, 100, 7000}) frames += Meter{id}.uplink(0);
  ingest(daemon, frames);
  EXPECT_EQ(column("group", {"group", "list"}).size(), 10'002);
  EXPECT_EQ(daemon.metric(R"(slicegate_group_devices{group="g9999"})"), 1);
  // The default group is among the 200 that have series, and has no devices.
  EXPECT_EQ(daemon.metric(R"x(slicegate_group_devices{group="(other)"})x"), 10'002 - 199);
  const Arguments reader =
      token("a", "read", {"--group", "g100", "--group", "g9999", "--group", "g5000"});
  EXPECT_THAT(column("group", kTail + reader),
              testing::UnorderedElementsAre("g9999", "g5000", "g100"));
}

TEST_F(GroupsTest, ASingleDaemonsBackupKeepsGroupsAndScopes) {
  const Arguments acme = token("a", "read");
  daemon.must({"device", "set", own.name(), "--label", "site=north"});
  daemon.must({"group", "set", "acme", "--silent-after", "2h"});
  ingest(daemon, own.uplink(0) + other.uplink(0));
  const auto state = [&] {
    return list_of(
        {column("labels", kTail + acme + Arguments{"--details"}), column("gateway", kTail + acme),
         column("silent_after_seconds", {"group", "list"}), column("name", {"consumer", "list"})});
  };
  daemon.must(kTail + acme + Arguments{"--consumer", "billing"});
  const nlohmann::json before = state();
  daemon.must({"backup", daemon.scratch() / "backup"});
  daemon.stop();
  daemon.must({"restore", daemon.scratch() / "backup", "--replace"});
  daemon.start();
  EXPECT_EQ(state(), before);
}

}  // namespace
}  // namespace slicegate::test
