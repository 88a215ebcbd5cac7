// Reading by shard, and from a time.
#include "slicegate/v1/message.grpc.pb.h"
#include "tests/daemon/customers.h"

namespace slicegate::test {
namespace {

using testing::IsEmpty, testing::SizeIs;

class ReadingTest : public Customers {
 protected:
  static constexpr std::size_t kDevices = 120;

  // The ids are all even, which a remainder would not spread.
  void SetUp() override {
    std::string rows;
    for (std::uint64_t i = 1; i <= kDevices; ++i) rows += meters_.emplace_back(2 * i).row();
    import(daemon, rows);
  }

  void send_round(std::uint32_t counter) const {
    std::string frames;
    for (const Meter& meter : meters_) frames += meter.uplink(counter);
    ingest(daemon, frames);
  }

  // Returns the counters of each device that `tail` prints, in order.
  using Counters = std::map<std::string, std::vector<int>>;
  [[nodiscard]] Counters read(const Arguments& options) const {
    Counters counters;
    for (const nlohmann::json& message : daemon.messages(options))
      counters[message["device_id"]].push_back(message["counter"]);
    return counters;
  }

  // Reads all shards of the consumer "app". A device must be in only one.
  [[nodiscard]] Counters read_shards(int count) const {
    Counters all;
    for (int index = 0; index < count; ++index) {
      Counters share = read({"--consumer", "app", "--shard", fmt::format("{}/{}", index, count)});
      all.merge(share);
      EXPECT_THAT(share, IsEmpty());
    }
    return all;
  }

  static auto every_device_has(const std::vector<int>& counters) {
    return AllOf(SizeIs(kDevices), testing::Each(testing::Pair(testing::_, counters)));
  }

 private:
  std::vector<Meter> meters_;
};

TEST_F(ReadingTest, ShardsDivideTheDevicesAndHaveTheirOwnPositions) {
  send_round(0);
  send_round(1);
  EXPECT_NEAR(static_cast<double>(read({"--shard", "1/4"}).size()), kDevices / 4.0, 5);
  EXPECT_THAT(read_shards(2), every_device_has({0, 1}));
  EXPECT_EQ(column("name", {"consumer", "list"}), list_of({"app:0/2", "app:1/2"}));

  send_round(2);
  const Arguments first{"--consumer", "app", "--shard", "0/2"};
  EXPECT_THAT(read(first), Not(IsEmpty()));
  daemon.kill();
  daemon.start();
  EXPECT_THAT(read(first), IsEmpty());
  EXPECT_EQ(column("lag", {"consumer", "list"}), list_of({0, kDevices}));
}

// A stored position would skip messages if a release put a device in another shard.
TEST_F(ReadingTest, ADevicesShardNeverChanges) {
  send_round(0);
  EXPECT_TRUE(read({"--shard", "60/256"}).contains(Meter{2}.name()));
  EXPECT_TRUE(read({"--shard", "2/3"}).contains(Meter{6}.name()));
}

TEST_F(ReadingTest, AnotherNumberOfShardsStartsAtTheSlowestOldPosition) {
  send_round(0);
  EXPECT_THAT(read({"--consumer", "app"}), every_device_has({0}));
  send_round(1);
  EXPECT_THAT(read_shards(3), every_device_has({1}));
  send_round(2);
  EXPECT_THAT(read({"--consumer", "app", "--shard", "0/3"}), Not(IsEmpty()));
  send_round(3);
  EXPECT_THAT(read_shards(2), every_device_has({2, 3}));

  for (const char* old : {"app", "app:0/3", "app:1/3", "app:2/3"})
    daemon.must({"consumer", "delete", old});
  send_round(4);
  EXPECT_THAT(read({"--consumer", "app"}), every_device_has({4}));
}

TEST_F(ReadingTest, AShardThatNeverRanKeepsItsDevicesUnread) {
  send_round(0);
  EXPECT_THAT(read({"--consumer", "app", "--shard", "0/2"}), Not(IsEmpty()));
  EXPECT_THAT(read_shards(3), every_device_has({0}));
}

TEST_F(ReadingTest, AShardsPositionIsMovedByItsListedName) {
  send_round(0);
  const std::string cursor = daemon.messages().back()["cursor"];
  send_round(1);
  EXPECT_THAT(read_shards(2), every_device_has({0, 1}));
  for (const char* name : {"app:0/2", "app:1/2"}) daemon.must({"consumer", "commit", name, cursor});
  EXPECT_THAT(read_shards(2), every_device_has({1}));
  EXPECT_THAT(daemon.cli({"consumer", "commit", "app:2/2", cursor}), FailsWith("shard"));
}

TEST_F(ReadingTest, RefusesAShardThatCannotExist) {
  for (const auto& [index, count] : {std::pair{0, 0}, {2, 2}, {0, 257}}) {
    v1::SubscribeRequest request;
    request.set_stop_at_end(true);
    request.mutable_shard()->set_index(index);
    request.mutable_shard()->set_count(count);
    const client::Connection connection = connect(daemon);
    const auto context = connection.context();
    const auto stub = connection.stub<v1::MessageService>();
    EXPECT_EQ(stub->Subscribe(context.get(), request)->Finish().error_code(),
              grpc::INVALID_ARGUMENT);
  }
}

TEST_F(ReadingTest, StartsAtTheFirstMessageOfATime) {
  send_round(0);
  send_round(1);
  daemon.stop();
  daemon.start();
  send_round(2);
  const auto time_of_round = [&](int counter) {
    std::set<std::string> times;
    for (const nlohmann::json& message : daemon.messages()) {
      if (message["counter"] == counter) times.insert(message["received_at"].get<std::string>());
    }
    return *times.begin();
  };
  EXPECT_THAT(read({"--from", time_of_round(1)}), every_device_has({1, 2}));
  EXPECT_THAT(read({"--from", time_of_round(2)}), every_device_has({2}));
  EXPECT_THAT(read({"--from", "1969-01-01 00:00:00+01:00"}), every_device_has({0, 1, 2}));
  EXPECT_THAT(read({"--since", "1h"}), every_device_has({0, 1, 2}));

  // A consumer that starts in the future is at the end, so it gets the next message.
  EXPECT_THAT(read({"--from", "2999-01-01T00:00:00Z", "--consumer", "late"}), IsEmpty());
  send_round(3);
  EXPECT_THAT(read({"--consumer", "late"}), every_device_has({3}));
  EXPECT_THAT(daemon.cli({"tail", "--from", "2026-03-01T12:00:00"}), FailsWith("with its zone"));
}

}  // namespace
}  // namespace slicegate::test
