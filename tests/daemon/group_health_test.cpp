// Silent devices, each group's messages, and the frames that a device has missed.
#include "tests/daemon/customers.h"

namespace slicegate::test {
namespace {

using GroupHealthTest = Customers;

TEST_F(GroupHealthTest, CountsSilentDevices) {
  const Meter rotated{3}, never_seen{4}, disabled{5};
  import_into("acme", rotated.row() + never_seen.row() + disabled.row() + Meter{6}.row("raw"));
  for (const Meter& meter : {rotated, never_seen}) daemon.must({"device", "rotate", meter.name()});
  daemon.must({"device", "disable", disabled.name()});
  ingest(daemon, own.uplink(0) + own.uplink(0) + rotated.uplink(0) + with_bad_tag(other.uplink(0)));
  const Arguments list{"group", "list"};
  EXPECT_EQ(column("devices", list), list_of({5, 1}));
  EXPECT_EQ(column("messages", list), list_of({2, 0}));
  EXPECT_EQ(column("silent", list), list_of({0, 0}));

  const Arguments set{"group", "set", "acme", "--silent-after"};
  daemon.must(set + Arguments{"1h"});
  EXPECT_EQ(column("silent", list), list_of({1, 0}));
  daemon.must(set + Arguments{"1s"});
  EXPECT_TRUE(eventually(
      [&] { return daemon.metric(R"(slicegate_group_silent_devices{group="acme"})") == 3; }));
  EXPECT_EQ(column("silent", list + token("desk", "view")), list_of({3}));
  daemon.must(set + Arguments{"never"});
  EXPECT_EQ(column("silent", list), list_of({0, 0}));
  EXPECT_THAT(daemon.cli(set + Arguments{"0s"}), FailsWith("silent after 1s"));

  daemon.must({"device", "set", rotated.name(), "--group", "zenith"});
  daemon.must({"device", "delete", never_seen.name()});
  EXPECT_EQ(column("devices", list), list_of({3, 2}));
}

TEST_F(GroupHealthTest, KeepsLossApartFromResets) {
  std::string frames;
  for (const std::uint32_t counter : {10, 11, 15, 13, 256, 257, 259, 1024})
    frames += own.uplink(counter);
  ingest(daemon, frames);
  for (const bool crashes : {true, false, false}) {
    EXPECT_EQ(show(own)["frames_missed"], 3);
    EXPECT_EQ(show(own)["counter_jumps"], 2);
    if (crashes) {
      daemon.kill();
    } else {
      daemon.stop();
    }
    daemon.start();
  }
}

}  // namespace
}  // namespace slicegate::test
