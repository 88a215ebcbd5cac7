#include <gtest/gtest.h>

#include "tests/support/store.h"
#include "tests/util/jumping_clock.h"

namespace slicegate::test {
namespace {

using namespace std::chrono_literals;

// Device 1 has been rotated with a grace period of a day, which has not started.
class GraceTest : public testing::Test {
 protected:
  void SetUp() override {
    store.import({Meter{1}.new_key()});
    store.import({Meter{.id = 1, .version = 1, .key_seed = 9}.new_key()},
                 {.rotate = true, .grace = 24h});
    restart();
  }
  void restart() {
    store.keystore.emplace(store.path, store.sealing_key, nullptr, machine.start_process());
  }
  void start_grace() {
    store.stores().grace.note_first_frames(std::array<keystore::DeviceId, 1>{1});
    store.stores().grace.start_noted();
  }
  // Runs the daemon's check before and after that time.
  bool old_key_survives(Duration time) {
    store.stores().grace.retire_expired();
    machine.pass(time);
    store.stores().grace.retire_expired();
    return store.devices().get(1, {})->versions.size() == 2;
  }
  void expect_end_after(Duration time) {
    EXPECT_TRUE(old_key_survives(time - 1min));
    EXPECT_FALSE(old_key_survives(2min));
  }

  JumpingClock machine;
  Store store;
};

TEST_F(GraceTest, ABriefJumpDestroysNoKey) {
  ASSERT_TRUE(old_key_survives(10min));
  start_grace();
  machine.jump(720h);
  EXPECT_TRUE(old_key_survives(4s));
  machine.jump(-720h);
  expect_end_after(24h);
}

TEST_F(GraceTest, ALastingJumpEndsItAfterTenMinutes) {
  ASSERT_TRUE(old_key_survives(10min));
  start_grace();
  machine.jump(720h);
  expect_end_after(10min);
}

TEST_F(GraceTest, AStartDuringAJumpDestroysNoKeyButALongDowntimeDoes) {
  ASSERT_TRUE(old_key_survives(10min));
  start_grace();
  machine.jump(720h);
  restart();
  EXPECT_TRUE(old_key_survives(4s));
  machine.jump(-720h);
  EXPECT_TRUE(old_key_survives(1h));
  machine.pass(720h);
  restart();
  expect_end_after(10min);
}

TEST_F(GraceTest, AShortOneEndsOnTimeWhileTheClockIsUnconfirmed) {
  store.devices().retire(std::array<keystore::DeviceId, 1>{1}, 0, {"test"});
  store.import({Meter{.id = 1, .version = 2, .key_seed = 10}.new_key()},
               {.rotate = true, .grace = 3min});
  start_grace();
  expect_end_after(3min);
}

class GraceDuringAJumpTest : public GraceTest, public testing::WithParamInterface<int> {
 protected:
  const Duration step = std::chrono::days(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Days, GraceDuringAJumpTest, testing::Values(30, -30));

TEST_P(GraceDuringAJumpTest, KeepsItsLengthAndGetsATrueDate) {
  ASSERT_TRUE(old_key_survives(10min));
  const Time end = machine.wall + 24h;
  machine.jump(step);
  start_grace();
  machine.jump(-step);
  EXPECT_TRUE(old_key_survives(1h));
  EXPECT_EQ(store.devices().get(1, {})->versions.at(0).retires_at, end);
  restart();
  expect_end_after(23h);
}

TEST_P(GraceDuringAJumpTest, KeepsItsLengthIfTheDaemonStartedInTheJump) {
  machine.jump(step);
  restart();
  start_grace();
  machine.jump(-step);
  EXPECT_TRUE(old_key_survives(1h));
  expect_end_after(23h);
}

TEST_P(GraceDuringAJumpTest, KeepsItsLengthIfTheDaemonAlsoStoppedInTheJump) {
  machine.jump(step);
  restart();
  start_grace();
  machine.jump(-step);
  restart();
  EXPECT_TRUE(old_key_survives(1h));
  expect_end_after(23h);
}

}  // namespace
}  // namespace slicegate::test
