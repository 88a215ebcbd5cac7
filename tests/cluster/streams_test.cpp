// What only a cluster's journal meets: other writers, and streams that someone has meddled with.
#include "keystore/key_hierarchy.h"
#include "server/cluster/metadata.h"
#include "tests/cluster/cluster.h"
#include "tests/cluster/journals.h"

namespace slicegate::test {
namespace {

class StreamsTest : public testing::Test, protected JetStream {
 protected:
  static void add(Opened& writer, const std::string& entry) {
    writer.log.find_end();
    append(writer.log, {entry});
  }

  Opened one{store, {}, system_time}, other{store, {}, system_time};
};

TEST_F(StreamsTest, AWriterThatHasNotReadTheTailCannotAppend) {
  for (const char* entry : {"first", "second"}) {
    other.log.find_end();
    add(one, entry);
    EXPECT_THAT(error_of([&] { append(other.log, {"stale"}); }), HasSubstr("wrong last sequence"));
  }
  EXPECT_TRUE(other.log.is_writable());
  add(other, "third");
  EXPECT_THAT(records_of(other.log), ElementsAre("0:first", "1:second", "2:third"));
}

TEST_F(StreamsTest, AFenceStopsAWriterThatJudgedByOlderKeys) {
  one.log.find_end();
  journal::fence(store, "0", 7);
  EXPECT_THROW(append(one.log, {"of a disabled device"}), Error);
  add(one, "judged again");
  EXPECT_EQ(journal::read_tail(store, "0").keys, 7);
  one.feed.refresh();
  EXPECT_THAT(records_of(one.feed), ElementsAre("0:judged again"));
}

TEST_F(StreamsTest, AStaleCheckpointDoesNotReplaceANewerOne) {
  add(one, "a");
  other.log.maintain(0);
  add(one, "b");
  other.log.write_checkpoint(1, [&, has_begun = false](journal::Record& record) mutable {
    if (std::exchange(has_begun, true)) return;
    checkpoint(one.log);
    *record.add(1) = 's';
  });
  checkpoint(other.log, {"stale"});
  EXPECT_EQ(other.log.read_checkpoint(
                [](const auto& record) { EXPECT_EQ(as_text(record.entries), "windows"); }),
            2);
}

TEST_F(StreamsTest, AnEmptiedSubjectIsNotTakenForANewOne) {
  add(one, "a");
  checkpoint(one.log);
  streams.journal.purge("0", 2);
  EXPECT_THAT(error_of([&] { Opened(store, {}, system_time); }), HasSubstr("message 1 is missing"));
}

TEST_F(StreamsTest, AGapOrARepeatedRecordIsDamage) {
  for (const char* entry : {"a", "b"}) add(one, entry);
  streams.journal.put("0", streams.journal.next("0", 1).value().data, std::nullopt,
                      {.headers = {{journal::kEntriesHeader, "1"}}});
  one.feed.refresh();
  EXPECT_THAT(error_of([&] { records_of(one.feed); }), HasSubstr("message 3 is out of order"));
  streams.journal.purge("0", 2);
  EXPECT_THAT(error_of([&] { records_of(one.feed); }), HasSubstr("message 1 is missing"));
  EXPECT_THAT(error_of([&] { records_of(one.log); }), HasSubstr("is damaged"));
}

TEST_F(StreamsTest, AnAgeLimitIsRefused) {
  connection.request("$JS.API.STREAM.UPDATE.test_journal",
                     as_bytes(R"({"name": "test_journal", "subjects": ["test.journal.>"],
                                  "discard": "new", "max_age": 86400000000000})"));
  EXPECT_THAT(error_of([&] { (void)streams.journal.exists(); }),
              HasSubstr("would let frames be replayed"));
}

TEST_F(StreamsTest, AnEarlierFormatIsUpgradedOnlyOnceItsReplicasHaveStopped) {
  const cluster::Settings settings{.name = "test", .partitions = 1, .copies = 1};
  const SecretKey key = SecretKey::generate();
  cluster::ClusterMetadata old{1, 1, keystore::KeyHierarchy().seal(key), true};
  old.format = 1;
  old.write(streams);
  {
    const std::jthread heartbeats([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
        streams.state.put("member.old", as_bytes("heartbeat"), std::nullopt);
      }
    });
    EXPECT_THAT(error_of([&] { cluster::ClusterMetadata::obtain(streams, settings, key); }),
                HasSubstr("replicas of an earlier release are running"));
  }
  EXPECT_EQ(cluster::ClusterMetadata::read(streams).value().format, 1);
  cluster::ClusterMetadata::obtain(streams, settings, key);
  EXPECT_EQ(cluster::ClusterMetadata::read(streams).value().format,
            cluster::ClusterMetadata::kFormatVersion);
}

// The values are those of SplitMix64's published test run, which starts at this constant.
TEST(Partitions, FollowTheDocumentedHash) {
  EXPECT_EQ(cluster::mix(0x9e3779b97f4a7c15), 0xe220a8397b1dcdaf);
  EXPECT_EQ(cluster::partition_of(0x9e3779b97f4a7c15, 16), 0xe);
  EXPECT_EQ(cluster::partition_of(0x9e3779b97f4a7c15, 1000), 883);
}

TEST(Partitions, AreSharedEvenlyAndMostStayWhenAMemberComes) {
  std::mt19937_64 random(1);
  std::vector<cluster::MemberId> members{random(), random(), random()};
  while (members.size() < 20) {
    const auto before = cluster::assign(256, members);
    members.push_back(random());
    const auto after = cluster::assign(256, members);
    const std::size_t even = 256 / members.size();
    for (const auto member : members)
      EXPECT_THAT(std::ranges::count(after, member), testing::AnyOf(even, even + 1));
    EXPECT_LT(std::transform_reduce(before.begin(), before.end(), after.begin(), 0U, std::plus(),
                                    std::not_equal_to()),
              3 * even);
  }
}

}  // namespace
}  // namespace slicegate::test
