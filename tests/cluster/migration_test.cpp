// Tests migrating data into a cluster, and backing it up and restoring it.
#include "tests/cluster/cluster.h"

namespace slicegate::test {
namespace {

class MigrationTest : public testing::Test {
 protected:
  [[nodiscard]] Arguments to(const std::string& name) const {
    return cluster.options + Arguments{"--cluster-name", name};
  }

  const Fleet fleet;
  Cluster cluster{loopback_machines(3)};
  const std::string key = cluster.folder / "cluster.key", backup = cluster.folder / "backup";
};

TEST_F(MigrationTest, ADaemonMigratesWithItsWindowsCursorsAndTokens) {
  Daemon daemon({{"--sealing-key-file", key}});
  const Meter disabled{1000}, deleted{1001};
  import(daemon, fleet.rows() + disabled.row() + deleted.row());
  daemon.must({"device", "set", deleted.name(), "--group", "north"});
  ingest(daemon, fleet.frames(200) + fleet.frames(202) + deleted.uplink(5));
  daemon.must({"device", "disable", disabled.name()});
  daemon.must({"device", "delete", deleted.name()});
  daemon.must({"downlink", "send", fleet.meters[0].name(), "61"});
  const auto before = daemon.messages();
  ASSERT_THAT(daemon.messages({"--consumer", "billing", "--limit", "3"}), SizeIs(3));
  const Arguments old_token{"--token-file",
                            cluster.folder.write("old", contents(daemon.data() + "/admin.token"))};
  const Arguments migrate = Arguments{"migrate"} + cluster.options;
  EXPECT_THAT(daemon.cli(migrate), FailsWith("in use"));
  daemon.kill();
  EXPECT_THAT(daemon.try_start({cluster.options}), FailsWith("slicegate migrate"));

  EXPECT_THAT(daemon.cli(migrate), Prints("17 devices and 33 messages"));
  EXPECT_THAT(daemon.try_start({{"--sealing-key-file", key}}), FailsWith("--nats-url"));
  daemon.start({cluster.options});
  const Daemon& other = cluster.add();
  EXPECT_EQ(other.messages(old_token), before);
  EXPECT_THAT(other.messages({"--group", "north"}), SizeIs(1));
  EXPECT_THAT(other.messages({"--from", before[29]["cursor"]}), SizeIs(3));
  EXPECT_EQ(ingest(other, fleet.frames(200)), all("duplicate"));
  EXPECT_EQ(ingest(other, fleet.frames(1)), all("too_old"));
  EXPECT_EQ(ingest(daemon, fleet.frames(201)), all("accepted"));
  import(other, deleted.row());
  EXPECT_EQ(ingest(daemon, disabled.uplink(0) + deleted.uplink(5)), "disabled duplicate");
  EXPECT_THAT(other.messages({"--consumer", "billing"}), SizeIs(30 + kPartitions));
  const Meter& listener = fleet.meters[0];
  EXPECT_TRUE(listener.open(203, Gateway(other).ask(listener.listening(203))));
}

TEST_F(MigrationTest, MigrateRestoreAndAReplicaEachRunTheSealingKeyCommandOnce) {
  const std::string runs = cluster.folder / "runs";
  const Arguments options{"--nats-url", cluster.nats.urls(), "--sealing-key-command",
                          "printf x >> " + runs + "; cat " + key};
  Daemon daemon({{"--sealing-key-file", key}});
  import(daemon, fleet.rows());
  ASSERT_EQ(ingest(daemon, fleet.frames(1)), all("accepted"));
  daemon.must({"backup", backup});
  daemon.stop();

  EXPECT_THAT(daemon.cli(Arguments{"migrate"} + options), Prints("16 devices and 16 messages"));
  EXPECT_EQ(contents(runs), "x");
  daemon.start({options});
  EXPECT_EQ(ingest(daemon, fleet.frames(1)), all("duplicate"));
  EXPECT_EQ(contents(runs), "xx");
  EXPECT_THAT(run(Arguments{kSlicegate, "restore", backup, "--data", cluster.folder / "new",
                            "--cluster-name", "restored"} +
                  options),
              Prints("Made the cluster"));
  EXPECT_EQ(contents(runs), "xxx");
}

TEST_F(MigrationTest, RefusesToMigrateIntoAnExistingCluster) {
  cluster.add();
  Daemon daemon({{"--sealing-key-file", key}});
  import(daemon, fleet.rows());
  daemon.must({"backup", backup});
  daemon.stop();
  EXPECT_THAT(daemon.cli(Arguments{"migrate"} + cluster.options), FailsWith("exists already"));
  EXPECT_THAT(run(Arguments{kSlicegate, "restore", backup, "--data", cluster.folder / "new"} +
                  cluster.options),
              FailsWith("exists already"));
  daemon.start({{"--sealing-key-file", key}});
  EXPECT_EQ(ingest(daemon, fleet.frames(1)), all("accepted"));
}

TEST_F(MigrationTest, ABackupTakenUnderLoadRestoresToAClusterOrASingleDaemon) {
  cluster.add();
  cluster.add();
  import(cluster[0], fleet.rows());
  ASSERT_EQ(ingest(cluster[0], fleet.frames(1)), all("accepted"));
  ASSERT_THAT(cluster[0].messages({"--consumer", "billing", "--limit", "3"}), SizeIs(3));
  cluster[0].stop();
  cluster[0].start(cluster.launch(0));
  ASSERT_EQ(ingest(cluster[0], fleet.frames(2)), all("accepted"));
  {
    const Process load({kLoadgen, "--data", cluster[0].data(), "--rate", "5k", "--bundle", "10",
                        "--duration", "60s", "--quiet"});
    ASSERT_TRUE(eventually([&] { return cluster[0].frames("accepted") > 2000; }));
    cluster[1].must({"backup", backup});
  }
  const Meter& meter = fleet.meters[0];
  ASSERT_EQ(ingest(cluster[0], meter.uplink(3)), "accepted");
  const Exit seen = cluster[0].cli({"tail", "--no-follow", "--json", "--device", meter.name()});
  cluster.replicas.clear();

  const Exit restored = run(
      Arguments{kSlicegate, "restore", backup, "--floors", "-", "--data", cluster.folder / "new"} +
          to("restored"),
      seen.out);
  ASSERT_THAT(restored, Prints("Cursors"));
  Daemon replica({to("restored")}), single({{"--sealing-key-file", key}});
  single.stop();
  single.must({"restore", backup, "--replace", "--floors", "-", "--sealing-key-file", key},
              seen.out);
  single.start({{"--sealing-key-file", key}});
  for (const Daemon* daemon : {&replica, &single}) {
    const std::size_t messages = daemon->messages().size();
    EXPECT_GT(messages, 2000);
    EXPECT_THAT(daemon->messages({"--consumer", "billing"}), SizeIs(messages - 3));
    const Meter& last = fleet.meters.back();
    EXPECT_EQ(ingest(*daemon,
                     meter.uplink(3) + last.confirmed(1) + last.confirmed(2) + last.confirmed(3)),
              "too_old duplicate duplicate accepted");
    EXPECT_THAT(daemon->cli({"tail", "--from", seen.json_lines()[0]["cursor"]}),
                FailsWith("before a restore"));
  }
}

}  // namespace
}  // namespace slicegate::test
