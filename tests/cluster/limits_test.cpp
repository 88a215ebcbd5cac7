// What a cluster does at the limits of NATS: a full store, and a connection that falls behind.
#include "server/journal/jetstream/store.h"
#include "slicegate/v1/message.grpc.pb.h"
#include "tests/cluster/cluster.h"
#include "tests/support/sanitized.h"

namespace slicegate::test {
namespace {

// Sends about 16 KB in each call.
struct Sender {
  // The tests' reference code is fastest for this cipher.
  Sender() {
    for (Meter& meter : fleet.meters) meter.cipher = crypto::Cipher::ascon_aead128;
  }

  std::string send(const Daemon& replica) {
    return ingest(replica, fleet.frames(++counter, std::string(1000, 'x')));
  }

  Fleet fleet;
  std::uint32_t counter = 0;
};

struct Limit {
  const char* name;
  std::string config, max_file_store;
};
void PrintTo(const Limit& limit, std::ostream* out) {  // NOLINT(readability-identifier-naming)
  *out << limit.name;
}

// NATS has 24 MB, which another application uses too.
class FullStoreTest : public testing::TestWithParam<Limit> {
 protected:
  void start(const Arguments& retention) {
    cluster.options = cluster.options + retention;
    cluster.add();
    cluster.add();
    import(cluster[0], sender.fleet.rows());
    ASSERT_TRUE(eventually([&] { return streams.bulk.count("reserve") >= 4; }));
    other.create(1);
  }
  void store_elsewhere(int megabytes) {
    for (int i = 0; i < megabytes; ++i) other.put("data", Bytes(1000 << 10), std::nullopt);
  }
  // Returns how many frames were accepted.
  std::size_t send_until_full() {
    std::size_t accepted = 0;
    EXPECT_TRUE(eventually([&] {
      sender.send(cluster[0]);
      accepted = static_cast<std::size_t>(cluster[0].frames("accepted"));
      return cluster.sum("slicegate_cluster_out_of_space") > 0;
    }));
    return accepted;
  }
  void expect_recovery() {
    EXPECT_TRUE(eventually([&] { return sender.send(cluster[1]) == all("accepted"); },
                           std::chrono::seconds(120)))
        << cluster.logs();
    cluster.await_balance();
  }

  Cluster cluster{loopback_machines(1), GetParam().config, GetParam().max_file_store};
  nats::Connection connection{{.urls = {cluster.nats.urls()}}};
  journal::Streams streams{connection, "slicegate"};
  nats::Stream other{connection, "other", "app", nats::Stream::Keeps::all};
  Sender sender;
};

INSTANTIATE_TEST_SUITE_P(Limits, FullStoreTest,
                         testing::Values(Limit{"Server", "", "24MB"},
                                         Limit{"Account", account_with("max_file: 24MB"), "1GB"}),
                         testing::PrintToStringParamName());

TEST_P(FullStoreTest, NamesTheCauseLosesNothingAndRecoversWhenRoomIsMade) {
  start({"--retention-size", "16MiB"});
  store_elsewhere(20);
  const std::size_t accepted = send_until_full();
  for (Daemon& replica : cluster.replicas) {
    EXPECT_TRUE(eventually(
        [&] { return replica.get("/readyz").body.find("out of space") != std::string::npos; }));
  }
  // The reserve leaves room for changes to the keystore.
  EXPECT_TRUE(eventually(
      [&] { return cluster[1].cli({"token", "create", "app", "--role", "read"}).status == 0; }));
  EXPECT_THAT(cluster[0].cli({"status"}), Prints("out of space"));

  other.destroy();
  expect_recovery();
  EXPECT_GE(cluster[0].messages().size(), accepted + kPartitions);
}

TEST_P(FullStoreTest, RetentionMakesRoomByItself) {
  start({"--retention-size", "16MiB"});
  store_elsewhere(16);
  send_until_full();
  for (Daemon& replica : cluster.replicas) replica.kill();
  std::ranges::replace(cluster.options, std::string("16MiB"), std::string("1MiB"));
  for (std::size_t i = 0; i < cluster.replicas.size(); ++i) cluster[i].start(cluster.launch(i));
  expect_recovery();
  EXPECT_EQ(ingest(cluster[0], sender.fleet.frames(1)), all("too_old"));
}

TEST_P(FullStoreTest, ARetentionSizeThatCannotFitIsRefused) {
  start({"--retention-size", "16MiB"});
  cluster[1].stop();
  std::ranges::replace(cluster.options, std::string("16MiB"), std::string("30MiB"));
  EXPECT_THAT(cluster[1].try_start({cluster.options}),
              FailsWith("--retention-size of 30 MiB does not fit"));
}

TEST(Limits, AnAccountThatRequiresMaxBytesGetsThem) {
  if (kThreadSanitized) GTEST_SKIP() << "the sanitizer is too slow to fill the journal in time";
  Cluster cluster(loopback_machines(1), account_with("max_file: 64MB, max_bytes_required: true"));
  const Arguments options = cluster.options;
  cluster.options = options + Arguments{"--retention-size", "1MiB"};
  Daemon& replica = cluster.add();
  Sender sender;
  import(replica, sender.fleet.rows());
  // That is twice the journal's limit.
  EXPECT_TRUE(eventually([&] {
    sender.send(replica);
    return replica.frames("accepted") > 10'000;
  }));
  replica.stop();
  EXPECT_THAT(replica.try_start({options + Arguments{"--retention-size", "8MiB"}}),
              FailsWith("slicegate_journal is limited to"));
  EXPECT_THAT(replica.try_start({options + Arguments{"--cluster-name", "second"}}),
              FailsWith("--retention-size of 10 GiB does not fit"));
}

TEST(Limits, ManySubscribersCatchUpWithoutDisturbingIngest) {
  if (kThreadSanitized) GTEST_SKIP() << "the sanitizer is too slow for 200 subscribers";
  Cluster cluster(1, 1);
  Sender sender;
  import(cluster[0], sender.fleet.rows());
  while (sender.counter < 128) ASSERT_EQ(sender.send(cluster[0]), all("accepted"));
  const std::size_t stored = sender.counter * kPartitions;

  const client::Connection connection = connect(cluster[0]);
  const auto stub = connection.stub<v1::MessageService>();
  std::atomic<int> finished = 0;
  const auto catch_up = [&] {
    const auto context = connection.context();
    v1::SubscribeRequest request;
    request.set_start(v1::START_OLDEST);
    const auto stream = stub->Subscribe(context.get(), request);
    std::size_t count = 0;
    for (v1::SubscribeResponse response; count < stored && stream->Read(&response);)
      count += response.messages_size();
    EXPECT_GE(count, stored);
    context->TryCancel();
    ++finished;
  };
  std::vector<std::jthread> subscribers(200);
  for (std::jthread& each : subscribers) each = std::jthread(catch_up);
  while (finished < std::ssize(subscribers))
    ASSERT_EQ(ingest(cluster[0], sender.fleet.frames(++sender.counter)), all("accepted"));
  EXPECT_THAT(cluster.nats.process(0).err(), Not(HasSubstr("Slow Consumer")));
}

}  // namespace
}  // namespace slicegate::test
