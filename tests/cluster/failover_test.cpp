// What frames and calls meet when a replica dies, freezes, lags or restarts.
#include <csignal>
#include <future>

#include "keystore/database.h"
#include "server/journal/jetstream/store.h"
#include "tests/cluster/cluster.h"

namespace slicegate::test {
namespace {

std::string copy_of(const Daemon& replica) { return replica.data() + "/replica.db"; }

TEST(Failover, NoFrameOrCallFailsWhenAReplicaIsKilledOrFrozen) {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    Cluster cluster(1, 3);
    const Fleet fleet, raw(1000);
    import(cluster[0], fleet.rows() + raw.rows("raw"));
    cluster.await_standbys();
    ASSERT_EQ(ingest(cluster[0], fleet.frames(1)), all("accepted"));

    cluster[2].process().signal(signal);
    auto decrypted = std::async(std::launch::async, [&] {
      return cluster[1].cli({"decrypt"}, raw.each([](const Meter& meter) {
        return R"({"device_id": ")" + meter.name() +
               R"(", "mode": "ecb", "data": "0011223344556677"})" + "\n";
      }));
    });
    EXPECT_EQ(ingest(cluster[0], fleet.frames(2)), all("accepted"));
    EXPECT_EQ(ingest(cluster[0], fleet.frames(1)), all("duplicate"));
    EXPECT_THAT(decrypted.get(), Prints("ok"));
    EXPECT_GE(cluster[0].metric("slicegate_cluster_failovers_total"), 1);
    EXPECT_GT(cluster[0].metric("slicegate_cluster_retried_frames_total"), 0);
    EXPECT_THAT(cluster[1].messages(), SizeIs(2 * kPartitions));
  }
}

TEST(Failover, ADownlinkSurvivesAFailover) {
  Cluster cluster(1, 2);
  const Fleet fleet;
  import(cluster[0], fleet.rows());
  cluster.await_standbys();
  for (const std::string payload : {"61", "62"}) {
    cluster[1].must({"downlink", "send"}, fleet.each([&](const Meter& meter) {
      return R"({"device_id": ")" + meter.name() + R"(", "payload": ")" + payload + "\"}\n";
    }));
  }
  const Gateway gateway(cluster[0]);
  const auto draw = [&](const Meter& meter, std::uint32_t counter, std::uint32_t handled) {
    return meter.open(counter, gateway.ask(meter.listening(counter, handled))).value();
  };
  std::map<std::uint64_t, std::uint32_t> first_ids;
  for (const Meter& meter : fleet.meters) first_ids[meter.id] = draw(meter, 0, 0).id;
  cluster[1].kill();
  cluster.await_balance();
  for (const Meter& meter : fleet.meters) {
    EXPECT_EQ(draw(meter, 1, 0).id, first_ids[meter.id]);
    EXPECT_EQ(draw(meter, 2, first_ids[meter.id]).plaintext.substr(1), "b");
  }
}

TEST(Failover, WithoutStandbysTheOthersLoadThePartitionsAfterwards) {
  Cluster cluster(1, 2, {"--no-standby"});
  const Fleet fleet;
  import(cluster[0], fleet.rows());
  ASSERT_EQ(ingest(cluster[0], fleet.frames(1)), all("accepted"));
  EXPECT_TRUE(eventually([&] { return cluster.sum("slicegate_cluster_standby_partitions") == 0; }));
  cluster[1].kill();
  cluster.await_balance();
  EXPECT_EQ(ingest(cluster[0], fleet.frames(1)), all("duplicate"));
  EXPECT_EQ(ingest(cluster[0], fleet.frames(2)), all("accepted"));
}

// A lock on the replica's file keeps it from applying changes, while its heartbeats go on.
TEST(Failover, ASlowReplicaStopsAnsweringBeforeARevocationReturns) {
  Cluster cluster(1, 2);
  const Fleet fleet;
  import(cluster[0], fleet.rows());
  const Arguments as_app{"tail", "--no-follow", "--token-file",
                         cluster.folder.write("app", make_token(cluster[0], "app", "read"))};
  cluster.await_standbys();
  ASSERT_EQ(cluster[1].cli(as_app).status, 0);
  {
    keystore::Database file(copy_of(cluster[1]));
    const keystore::Transaction blocking(file);
    cluster[0].must({"token", "revoke", "app"});
    EXPECT_THAT(cluster[1].cli(as_app), FailsWith("NATS"));
    EXPECT_EQ(cluster[1].get("/readyz").status, 503);

    cluster[0].must({"device", "disable", "-"}, fleet.names());
    EXPECT_EQ(ingest(cluster[0], fleet.frames(1)), all("disabled"));
    const Gateway gateway(cluster[1]);
    gateway.send(fleet.frames(1));
    EXPECT_TRUE(eventually([&] { return cluster[1].frames("storage_failed") == kPartitions; }));
    EXPECT_THAT(cluster[1].get("/readyz").body, HasSubstr("keys are behind"));
  }
  cluster.await_balance();
  EXPECT_THAT(cluster[1].cli(as_app), FailsWith("revoked"));
  EXPECT_THAT(cluster[1].messages(), IsEmpty());
}

TEST(Failover, ThreadsDoNotGrowWithThePartitions) {
  const Nats nats(loopback_machines(1));
  const Folder folder;
  Daemon replica({replica_options(nats, folder) + Arguments{"--cluster-partitions", "256"}});
  std::string rows, frames;
  for (std::uint64_t id = 1; id <= 2000; ++id) {
    rows += Meter{id}.row();
    frames += Meter{id}.uplink(0);
  }
  import(replica, rows);
  ingest(replica, frames);
  EXPECT_EQ(replica.frames("accepted"), 2000);
  const std::filesystem::directory_iterator threads(
      fmt::format("/proc/{}/task", replica.process().id()));
  EXPECT_LT(std::distance(begin(threads), end(threads)), 128);
}

class RestartTest : public testing::Test {
 protected:
  RestartTest() {
    import(cluster[0], fleet.rows());
    ingest(cluster[0], fleet.frames(1));
    cluster[0].stop();
  }

  Cluster cluster{1, 1};
  const Fleet fleet;
};

TEST_F(RestartTest, FetchesOnlyTheChangesThatItMissed) {
  nats::Connection connection({.urls = {cluster.nats.urls()}});
  journal::Streams streams(connection, "slicegate");
  const nats::Revision known = streams.bulk.last_revision();
  cluster.add().must({"device", "disable", fleet.meters[0].name()});
  cluster[1].stop();
  streams.bulk.purge("keys", known + 1);

  cluster[0].start(cluster.launch(0));
  EXPECT_EQ(ingest(cluster[0], fleet.meters[0].uplink(2) + fleet.meters[1].uplink(2)),
            "disabled accepted");
}

TEST_F(RestartTest, ReplacesTheCopyOfAnotherCluster) {
  cluster[0].start({cluster.options + Arguments{"--cluster-name", "other"}});
  EXPECT_EQ(ingest(cluster[0], fleet.frames(2)), all("unknown_device"));
}

TEST_F(RestartTest, ReplacesADamagedCopy) {
  const std::function<void()> damages[]{
      [&] { keystore::Database(copy_of(cluster[0])).execute("UPDATE keys SET disabled = 1"); },
      [&] { keystore::Database(copy_of(cluster[0])).execute("UPDATE replica SET version = 99"); },
      [&] { replace_file(copy_of(cluster[0]), std::string(8192, 'x')); }};
  for (std::uint32_t counter = 2; const auto& damage : damages) {
    damage();
    cluster[0].start(cluster.launch(0));
    EXPECT_EQ(ingest(cluster[0], fleet.frames(counter++)), all("accepted"));
    EXPECT_THAT(cluster[0].stop().err, HasSubstr("a new copy of the keystore"));
  }
}

}  // namespace
}  // namespace slicegate::test
