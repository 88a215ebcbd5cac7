// tests/data/released/ has a folder for each released format. Never change one; add another.

#include "tests/daemon/gateway.h"

namespace slicegate::test {
namespace {

class Released : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    daemon.stop();
    std::filesystem::remove_all(daemon.data());
  }

  // Compares a command's output with the stored one, allowing fields that later releases add.
  void expect_output(const Arguments& command, const std::string& file,
                     const std::string& except = "") const {
    const auto expected = Exit{.out = contents(fixture + file)}.json_lines();
    const auto actual = daemon.cli(command + Arguments{"--json"}).json_lines();
    ASSERT_GE(expected.size(), 1) << file;
    ASSERT_GE(actual.size(), expected.size()) << file;
    for (std::size_t i = 0; i < expected.size(); ++i) {
      for (const auto& [name, value] : expected[i].items()) {
        EXPECT_TRUE(name == except || actual[i].at(name) == value)
            << file << ": " << name << " of " << actual[i];
      }
    }
  }

  void expect_whole(const std::string& changed_field) const {
    expect_output({"device", "list"}, "devices.jsonl");
    expect_output({"tail", "--no-follow"}, "messages.jsonl", changed_field);
    expect_output({"consumer", "list"}, "consumers.jsonl", changed_field);
    expect_output({"audit"}, "audit.jsonl");
    EXPECT_THAT(daemon.cli({"tail", "--no-follow", "--token-file", fixture + "reader.token"}),
                Prints("\n"));
    EXPECT_THAT(daemon.cli({"tail", "--no-follow", "--token-file", fixture + "revoked.token"}),
                FailsWith("revoked"));
    EXPECT_EQ(daemon.messages({"--group", "default"}), daemon.messages());
    EXPECT_EQ(daemon.cli({"group", "list", "--json"}).json()["group"], "default");
    daemon.must({"device", "import", fixture + "deleted.csv"});
    const Bytes frames = hex(contents(fixture + "frames.hex"));
    EXPECT_EQ(ingest(daemon, std::string(as_text(frames))) + "\n",
              contents(fixture + "verdicts.txt"));
  }

  const std::string fixture = SLICEGATE_TEST_DATA "/released/" + GetParam() + "/";
  const Launch launch{{"--sealing-key-file", fixture + "sealing.key", "--retention-age", "36500d"}};
  Daemon daemon;
};
INSTANTIATE_TEST_SUITE_P(Formats, Released, testing::Values("1"));

// The daemon that wrote this folder was killed, so its windows are a checkpoint plus the journal
// after it.
TEST_P(Released, DataFolderOpensWhole) {
  std::filesystem::copy(fixture + "data", daemon.data(), std::filesystem::copy_options::recursive);
  daemon.start(launch);
  expect_whole("");
}

TEST_P(Released, BackupRestoresWhole) {
  daemon.must({"restore", fixture + "backup", "--sealing-key-file", fixture + "sealing.key"});
  daemon.start(launch);
  expect_whole("cursor");
}

using ReleasedCluster = Released;
INSTANTIATE_TEST_SUITE_P(Formats, ReleasedCluster, testing::Values("cluster-1"));

// These streams come from a migrated daemon and a replica that added messages and was then killed.
TEST_P(ReleasedCluster, StreamsOpenWhole) {
  Nats nats(loopback_machines(1));
  nats.kill(0);
  std::filesystem::remove_all(nats.store(0));
  std::filesystem::copy(fixture + "nats", nats.store(0), std::filesystem::copy_options::recursive);
  nats.start(0);
  nats.await_health();
  daemon.start({launch.options + Arguments{"--nats-url", nats.urls()}});
  expect_whole("");
}

}  // namespace
}  // namespace slicegate::test
