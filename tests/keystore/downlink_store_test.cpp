#include "tests/support/errors.h"
#include "tests/support/store.h"

namespace slicegate::test {
namespace {

using keystore::QueueOutcome;

class DownlinkStoreTest : public testing::Test, public Store {
 protected:
  void SetUp() override { import({Meter{1}.new_key(), Meter{2}.new_key()}); }

  keystore::QueueResult queue(keystore::DeviceId device) {
    const keystore::NewDownlink downlink{device, as_bytes("data"), std::chrono::hours(1)};
    return downlinks.queue({&downlink, 1}, {"test"}).front();
  }
  std::size_t listed() {
    std::int64_t after = 0;
    return downlinks.list(std::nullopt, after, 1000, {}).size();
  }

  keystore::DownlinkStore downlinks{
      file(),
      stores().changes,
      stores().audit,
      {.open_per_device = 2, .ended_per_device = 2, .open = 3, .events = 4}};
};

TEST_F(DownlinkStoreTest, BoundsEachQueueAndTheirTotal) {
  for (const keystore::DeviceId device : {1, 1, 2})
    ASSERT_EQ(queue(device).outcome, QueueOutcome::queued);
  EXPECT_THAT(queue(1).error, HasSubstr("queue of device"));
  EXPECT_THAT(queue(2).error, HasSubstr("daemon's queues are full"));
  pass(std::chrono::hours(1));
  downlinks.maintain();
  EXPECT_EQ(queue(2).outcome, QueueOutcome::queued);
}

TEST_F(DownlinkStoreTest, ForgetsOnlyDownlinksThatHaveEnded) {
  const keystore::DownlinkId waiting = queue(2).id;
  keystore::DownlinkId last = 0;
  for (int i = 0; i < 5; ++i) {
    last = queue(1).id;
    downlinks.cancel(std::array{keystore::DownlinkName{1}}, {"test"});
  }
  EXPECT_EQ(listed(), 4);
  downlinks.maintain();
  EXPECT_EQ(listed(), 3);
  EXPECT_EQ(downlinks.last_deleted_event(), 7);

  const keystore::DownlinkIndex& index = downlinks.index();
  EXPECT_TRUE(index.concerns(1, last));
  EXPECT_FALSE(index.concerns(1, 0));
  std::array requests{keystore::DownlinkRequest{2, {0, 4}, true}};
  downlinks.draw(requests);
  EXPECT_EQ(requests[0].drawn_id, waiting);
  EXPECT_EQ(as_text(requests[0].drawn_data), "data");
}

}  // namespace
}  // namespace slicegate::test
