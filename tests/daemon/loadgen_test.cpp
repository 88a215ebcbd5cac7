#include <csignal>

#include "loadgen/histogram.h"
#include "tests/daemon/gateway.h"

namespace slicegate::test {
namespace {

using namespace std::chrono_literals;

class LoadgenTest : public testing::Test {
 protected:
  Arguments command(const Arguments& options) const {
    return Arguments{kLoadgen,     "--data", daemon.data(), "--json",
                     "--duration", "0.5s",   "--rate",      "4000"} +
           options;
  }
  nlohmann::json load(const Arguments& options) const { return run(command(options)).json(); }

  Daemon daemon;
};

TEST_F(LoadgenTest, ASecondRunDoesNotCollideWithTheFirst) {
  for (const char* transport : {"udp", "ingest", "udp"}) {
    const nlohmann::json result = load(
        {"--transport", transport, "--bundle", "8", "--cipher", "all", "--payload", "0,5,16,700"});
    EXPECT_GT(result["sent"], 0);
    EXPECT_EQ(result["verdicts"]["accepted"].get<int>() + result["kernel_drops"].get<int>(),
              result["sent"])
        << result;
    EXPECT_EQ(result["delivered"], result["verdicts"]["accepted"]);
    EXPECT_GT(result["answer_latency_us"]["count"], 0);
  }
}

TEST_F(LoadgenTest, TheCountsMatchWithEveryFault) {
  for (const char* transport : {"udp", "ingest"}) {
    const nlohmann::json result =
        load({"--transport", transport, "--devices", "20", "--bundle", "10", "--duplicates", "20%",
              "--reorder", "0.1", "--reboots", "50%", "--invalid", "20%", "--confirmed", "1"});
    EXPECT_EQ(result["unaccounted"], 0);
    EXPECT_EQ(result["delivered"], result["verdicts"]["accepted"]);
    for (const char* verdict : {"accepted", "duplicate", "malformed", "unknown_device",
                                "unknown_key_version", "bad_tag"}) {
      EXPECT_GT(result["verdicts"][verdict], 0) << verdict;
    }
  }
  EXPECT_GT(daemon.metric("slicegate_key_derivations_total"), 0);
}

TEST_F(LoadgenTest, DecryptsInTheModesThatTheCipherHas) {
  for (const char* mode : {"ctr", "cmac", "ccm", "gcm"}) {
    const nlohmann::json result =
        load({"--transport", "decrypt", "--cipher", "aes-128,ascon-aead128", "--mode", mode,
              "--duration", "0.1s"});
    EXPECT_GT(result["sent"], 0);
    EXPECT_EQ(result["verdicts"]["accepted"], result["sent"]) << mode;
  }
  EXPECT_THAT(run(command({"--transport", "decrypt", "--mode", "gcm"})),
              FailsWith("present-80 does not have the --mode gcm"));
}

TEST_F(LoadgenTest, RunsTheSixScenarios) {
  for (const char* scenario : {"few-short", "2", "3", "4", "5", "many-long-serial"}) {
    const nlohmann::json result =
        load({"--scenario", scenario, "--rate", "400", "--duration", "0.2s"});
    EXPECT_GT(result["sent"], 0);
    EXPECT_EQ(result["verdicts"]["accepted"], result["sent"]) << scenario;
  }
  EXPECT_GT(
      load({"--transport", "decrypt", "--cipher", "all", "--payload", "0,9,100"})["acknowledged"],
      0);
}

TEST_F(LoadgenTest, TakesAKeyFileAndWritesAPage) {
  const std::string keys = SLICEGATE_TEST_DATA "/keyfiles/clean.csv";
  const std::string page = daemon.scratch() / "report.html";
  const nlohmann::json result = load({"--key-file", keys, "--report", page, "--duration", "1s"});
  EXPECT_EQ(result["devices"], 4);
  EXPECT_THAT(contents(page), AllOf(HasSubstr("<svg"), HasSubstr("balance"), Not(HasSubstr("http")),
                                    Not(HasSubstr("nan"))));
}

TEST_F(LoadgenTest, TheReportStartsWithPassOrFailAndSaysHowItWasMade) {
  const std::string page = daemon.scratch() / "it's <b>.html";
  const Exit passed = run(command({"--rate", "20", "--max-p99", "60s", "--report", page}));
  EXPECT_EQ(passed.json()["passed"], true) << passed.err;
  EXPECT_THAT(passed.err,
              testing::ContainsRegex("result +PASS\nversion +daemon " SLICEGATE_VERSION));
  EXPECT_THAT(contents(page),
              AllOf(HasSubstr("<table>\n<tr><th>result</th><td>PASS"), HasSubstr("core"),
                    HasSubstr("--max-p99 60s --report '"), HasSubstr(R"(it'\''s &lt;b>)")));

  const nlohmann::json failed = load({"--rate", "20", "--max-p99", "1us"});
  EXPECT_EQ(failed["passed"], false);
  EXPECT_THAT(failed["failure"].get<std::string>(), HasSubstr("--max-p99"));
}

TEST_F(LoadgenTest, TheBurstAddsAFrameFromEveryDevice) {
  const nlohmann::json result = load({"--devices", "500", "--rate", "10", "--duration", "3s",
                                      "--burst-at", "0.1s", "--burst-over", "0.2s", "--remove"});
  EXPECT_NEAR(result["sent"].get<int>(), 520, 11);
  EXPECT_EQ(daemon.metric("slicegate_devices"), 0);
}

TEST_F(LoadgenTest, LatencyCountsFromWhenAFrameWasDue) {
  Process running(command({"--transport", "ingest", "--bundle", "1", "--duration", "60s"}));
  ASSERT_TRUE(eventually([&] { return daemon.frames("accepted") > 0; }));
  daemon.process().signal(SIGSTOP);
  // This pause is the latency that the load generator must report.
  sleep(1);
  daemon.process().signal(SIGCONT);
  ASSERT_TRUE(eventually([&] { return daemon.frames("accepted") > 3000; }));
  running.signal(SIGINT);
  // Only 64 calls could leave during the pause, and yet most frames show it.
  EXPECT_GT(running.wait().json()["answer_latency_us"]["p90"], 500'000);
}

TEST_F(LoadgenTest, SaysWhenItIsTheBottleneckAndSearchesNoFurther) {
  const Exit flooded = run(command({"--rate", "900M", "--check", "after"}));
  EXPECT_EQ(flooded.json()["generator_bound"], true);
  EXPECT_THAT(flooded.err, HasSubstr("the generator was the bottleneck"));
  const nlohmann::json search = load({"--find-rate", "--rate", "50k", "--duration", "0.2s",
                                      "--max-p99", "30s", "--confirmed", "1%"});
  EXPECT_GT(search["highest_rate"], 0);
  EXPECT_THAT(
      search["trials"],
      testing::Contains(testing::Truly([](const auto& trial) { return trial["kept"] == false; })));
}

TEST_F(LoadgenTest, FailsOnAWrongPlaintext) {
  const Meter meter{1};
  const std::string keys = daemon.scratch().write("keys.csv", Meter::kHeader + meter.row());
  Process running(command({"--key-file", keys, "--rate", "100", "--duration", "60s"}));
  ASSERT_TRUE(eventually([&] { return daemon.frames("accepted") > 0; }));
  ASSERT_EQ(ingest(daemon, meter.uplink(10'000, "not in the script")), "accepted");
  running.signal(SIGINT);
  EXPECT_THAT(running.wait(), FailsWith("1 plaintext wrong"));
}

TEST_F(LoadgenTest, FailsIfAnAcknowledgedFrameIsLost) {
  Process running(command({"--transport", "ingest", "--check", "after", "--duration", "60s"}));
  ASSERT_TRUE(eventually([&] { return daemon.frames("accepted") > 1000; }));
  running.signal(SIGSTOP);
  daemon.kill();
  // This leaves the journal as a disk that ignored its syncs would.
  std::filesystem::resize_file(daemon.data() + "/journal/0000000000000000.log", 48);
  daemon.start({{"--grpc", daemon.endpoint("grpc")}});
  running.signal(SIGINT);
  running.signal(SIGCONT);
  const Exit exit = running.wait();
  EXPECT_THAT(exit, FailsWith("lost or changed"));
  EXPECT_GT(exit.json_lines().at(0)["lost"], 0);
}

// These loads end once their downlinks and their rotation are complete.
const Arguments kUntilComplete{"--duration", "120s", "--devices", "400", "--rate", "2000"};

TEST_F(LoadgenTest, RotatesAndDeliversDownlinksWithEveryFault) {
  for (const char* transport : {"udp", "ingest"}) {
    const std::string page = daemon.scratch() / "report.html";
    const Exit exit = run(command(
        kUntilComplete +
        Arguments{"--transport", transport, "--bundle", "10", "--cipher", "all", "--payload",
                  "0,16,100", "--report", page, "--remove"} +
        Arguments{"--listening", "50%", "--downlinks", "500", "--rotate", "--radio-loss", "10%"} +
        Arguments{"--duplicates", "10%", "--reorder", "5%", "--reboots", "20%", "--invalid",
                  "5%"}));
    ASSERT_EQ(exit.status, 0) << exit.err;
    const nlohmann::json result = exit.json();
    for (const char* stage : {"queued", "received", "confirmed", "delivered"})
      EXPECT_EQ(result["downlinks"][stage], 500) << stage;
    EXPECT_EQ(result["downlinks"]["keys"], 200);
    EXPECT_EQ(result["rotation"]["on_new_version"], 200);
    EXPECT_GT(result["downlinks"]["lost_by_radio"], 0);
    EXPECT_GT(result["lost_by_radio"], 0);
    EXPECT_EQ(result["delivered"], result["verdicts"]["accepted"]);
    EXPECT_LT(result["seconds"], 120);
    EXPECT_THAT(contents(page), AllOf(HasSubstr("500 confirmed, 500 delivered"),
                                      HasSubstr("200 of 200 on the new version")));
  }
}

TEST_F(LoadgenTest, FailsIfTheLoadEndsTooSoonAndLeavesNoDownlinkOpen) {
  const Arguments slow{"--listening", "1", "--rate", "100"};
  EXPECT_THAT(run(command(slow + Arguments{"--downlinks", "1000"})),
              FailsWith("before every downlink was delivered"));
  EXPECT_EQ(daemon.metric("slicegate_downlinks_open"), 0);
  EXPECT_THAT(run(command(slow + Arguments{"--rotate"})),
              AllOf(FailsWith("0 of 1000 on the new version"), FailsWith("every rotated device")));
  EXPECT_THAT(run(command(slow + Arguments{"--rotate"})), FailsWith("use another --seed"));
}

TEST_F(LoadgenTest, RefusesListeningOptionsThatCannotWork) {
  EXPECT_THAT(run(command({"--rotate"})), FailsWith("need --listening"));
  EXPECT_THAT(run(command({"--radio-loss", "1"})), FailsWith("at most 90%"));
  const auto refusal = [&](const Arguments& options) {
    return run(command(Arguments{"--listening", "7%", "--devices", "100"} + options));
  };
  EXPECT_THAT(refusal({"--downlinks", "449"}), FailsWith("at most 448"));
  EXPECT_THAT(refusal({"--payload", "1020"}), FailsWith("at most 1019"));
  EXPECT_THAT(refusal({"--transport", "decrypt"}), FailsWith("not for decrypt"));
  EXPECT_THAT(refusal({"--rotate", "--find-rate"}), FailsWith("--find-rate"));
  EXPECT_THAT(refusal({"--rotate", "--key-file", "keys.csv"}), FailsWith("from a seed"));
}

// Stands between the generator and the daemon, so that a test can play a faulty daemon. The one
// device sends once a second, and has two downlinks queued.
class RelayedLoadgenTest : public LoadgenTest {
 protected:
  void SetUp() override {
    SocketAddress local = Address::resolve("127.0.0.1:0").to_socket();
    socklen_t size = local.size();
    ASSERT_EQ(bind(socket_.get(), &local.any, size), 0);
    ASSERT_EQ(getsockname(socket_.get(), &local.any, &size), 0);
    const std::string keys = daemon.scratch().write("keys.csv", Meter::kHeader + meter.row());
    running_.emplace(command({"--key-file", keys, "--listening", "1", "--downlinks", "2", "--rate",
                              "1", "--duration", "60s", "--udp",
                              "127.0.0.1:" + std::to_string(ntohs(local.v4.sin_port))}));
  }

  // Returns the generator's next uplink, or nothing after a minute.
  std::string next_uplink() {
    pollfd readable{socket_.get(), POLLIN};
    if (poll(&readable, 1, 60'000) != 1) return {};
    std::string uplink(100, 0);
    socklen_t size = sizeof source_;
    const ssize_t bytes =
        recvfrom(socket_.get(), uplink.data(), uplink.size(), 0, &source_.any, &size);
    return uplink.substr(0, std::max<ssize_t>(bytes, 0));
  }
  std::string pass_on_uplink() { return Gateway(daemon).ask(next_uplink()); }
  void reply(const std::string& datagram) const {
    sendto(socket_.get(), datagram.data(), datagram.size(), 0, &source_.any, source_.size());
  }

  // Ends the load, which must fail, and returns its counts of downlinks.
  nlohmann::json counts_of_failure(const std::string& cause = "misreported") {
    running_->signal(SIGINT);
    const Exit exit = running_->wait();
    EXPECT_THAT(exit, FailsWith(cause));
    return exit.json_lines().at(0)["downlinks"];
  }

  const Meter meter{1};

 private:
  Descriptor socket_{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  SocketAddress source_{};
  std::optional<Process> running_;
};

TEST_F(RelayedLoadgenTest, FailsOnAnAlteredDownlinkAndOnOtherData) {
  const std::string downlink = pass_on_uplink();
  reply(with_bad_tag(downlink));
  reply(meter.downlink(0, meter.open(0, downlink).value().id, std::string("\0load 1", 7)));
  const nlohmann::json counts = counts_of_failure("the daemon sent or reported wrong downlinks");
  EXPECT_EQ(counts["not_authentic"], 1);
  EXPECT_EQ(counts["unexpected"], 1);
  EXPECT_EQ(counts["received"], 0);
}

TEST_F(RelayedLoadgenTest, FailsIfADownlinkIsSkipped) {
  const std::uint32_t first = meter.open(0, pass_on_uplink()).value().id;
  // The daemon is told that the device has the first, and so sends the second.
  ASSERT_FALSE(next_uplink().empty());
  reply(Gateway(daemon).ask(meter.listening(1, first)));
  const nlohmann::json counts = counts_of_failure();
  EXPECT_EQ(counts["out_of_order"], 1);
  EXPECT_EQ(counts["misreported"], 1);
}

TEST_F(RelayedLoadgenTest, FailsIfAConfirmationIsIgnored) {
  const std::string downlink = pass_on_uplink();
  const Meter::Downlink first = meter.open(0, downlink).value();
  reply(downlink);
  reply(downlink);
  ASSERT_FALSE(next_uplink().empty());
  reply(meter.downlink(1, first.id, first.plaintext));
  const nlohmann::json counts = counts_of_failure();
  EXPECT_EQ(counts["received"], 1);
  EXPECT_EQ(counts["repeated"], 1);
  EXPECT_EQ(counts["out_of_order"], 1);
  EXPECT_EQ(counts["misreported"], 1);
}

TEST(Histogram, IsWithinOnePercentAtAnySize) {
  for (std::int64_t micros = 0; micros < 4'000'000'000; micros += 1 + micros / 7) {
    loadgen::Histogram histogram;
    histogram.add(0us, 98);
    histogram.add(Duration(micros), 2);
    ASSERT_EQ(histogram.quantile(0.98), 0us);
    ASSERT_THAT(histogram.quantile(0.99).count(),
                AllOf(testing::Ge(micros), testing::Le(micros + micros / 100)));
  }
}

}  // namespace
}  // namespace slicegate::test
