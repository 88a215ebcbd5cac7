#include <sys/resource.h>

#include "tests/daemon/gateway.h"

namespace slicegate::test {
namespace {

namespace fs = std::filesystem;

class FleetTest : public testing::Test {
 protected:
  std::vector<std::string> listed(const Arguments& options = {}) const {
    std::vector<std::string> ids;
    for (const auto& device :
         daemon.cli(Arguments{"device", "list", "--json"} + options).json_lines())
      ids.push_back(device["device_id"]);
    return ids;
  }
  nlohmann::json shown(const Meter& device) const {
    return daemon.cli({"device", "show", device.name(), "--json"}).json();
  }
  Exit inspect(const std::string& frames) const {
    return daemon.cli({"inspect", to_hex(as_bytes(frames))});
  }

  const Meter meter{0x70b3d57ed0000001}, other{2};
  Daemon daemon;
};

TEST_F(FleetTest, ImportsTheSampleFilesAndRefusesTheBadOnes) {
  const std::string samples = SLICEGATE_TEST_DATA "/keyfiles/";
  for (const char* name :
       {"refuse-conflicting-rows.csv", "refuse-scientific-id.csv", "refuse-short-key.csv"}) {
    const Exit exit = daemon.cli({"device", "import", samples + name});
    EXPECT_THAT(exit, FailsWith("line 3"));
    EXPECT_THAT(exit.out + exit.err, Not(testing::ContainsRegex("38b4e652|0e271365")));
  }
  EXPECT_THAT(daemon.cli({"device", "import", samples + "clean.csv", "--dry-run"}),
              Prints("4 new"));
  EXPECT_THAT(listed(), IsEmpty());
  EXPECT_THAT(daemon.cli({"device", "import", samples + "same-utf16-tabs.txt"}), Prints("4 new"));
  EXPECT_THAT(daemon.cli({"device", "import", samples + "clean.csv"}),
              Prints("0 new, 0 updated, 4 unchanged"));
  EXPECT_THAT(listed(), ElementsAre("0000000000012345", "0004a30b001c0530", "70b3d57ed0000001",
                                    "f03d29000bb17aaa"));
  const Exit check =
      run({"sha256sum"}, std::string(as_text(hex("70b3d57ed00000010038b4e652e44da7f226"))));
  EXPECT_EQ(shown(meter)["key_check"], check.out.substr(0, 8));
}

TEST_F(FleetTest, AKeyFilePastTheLimitIsRefusedWithinAMemoryCap) {
  const std::string huge = daemon.scratch().write("huge.csv", "");
  fs::resize_file(huge, 3ULL << 30);
  const auto cap_memory = [] {
    const rlimit cap{256 << 20, 256 << 20};
    if (!kSanitized) setrlimit(RLIMIT_DATA, &cap);
  };
  EXPECT_THAT(
      Process({kSlicegate, "device", "import", huge, "--data", daemon.data()}, "", cap_memory)
          .wait(),
      FailsWith("larger than the limit of 2 GiB"));
}

TEST_F(FleetTest, GeneratesAPrivateFileThatImports) {
  const std::string file = daemon.scratch() / "keys.csv";
  const Arguments generate{kSlicegate, "device", "generate", "--count", "12000",
                           "--cipher", "prince", "--out",    file};
  ASSERT_EQ(run(generate).status, 0);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(run(generate), FailsWith("exists"));
  EXPECT_THAT(daemon.cli({"device", "import", file, "--json"}).json()["warnings"], IsEmpty());
  EXPECT_THAT(listed(), SizeIs(12'000));
  EXPECT_THAT(daemon.cli({"device", "delete", file}), Prints("12000 devices changed"));
}

TEST_F(FleetTest, RotatesWithOverlapAndRetires) {
  const Meter renewed{.id = meter.id, .version = 1, .key_seed = 7},
      rekeyed{.id = other.id, .version = 1};
  import(daemon, meter.row() + other.row());
  const std::string file = "DevEUI;key\n" + meter.name() + ";" + to_hex(renewed.key());
  EXPECT_THAT(daemon.cli({"device", "rotate", "-"}, file), Prints("1 new"));
  EXPECT_THAT(daemon.cli({"device", "rotate", "-"}, file), Prints("1 unchanged"));
  daemon.must({"device", "rotate", other.name(), "--grace", "1s"});
  EXPECT_EQ(ingest(daemon, meter.uplink(5) + other.uplink(5) + renewed.uplink(0)),
            "accepted accepted accepted");
  EXPECT_THAT(listed({"--on-old-version"}), ElementsAre(other.name()));

  daemon.must({"device", "retire", meter.name()});
  EXPECT_EQ(ingest(daemon, meter.uplink(6) + renewed.uplink(1) + rekeyed.uplink(0)),
            "unknown_key_version accepted accepted");
  EXPECT_TRUE(eventually([&] { return ingest(daemon, other.uplink(5)) == "unknown_key_version"; }));
}

TEST_F(FleetTest, ADeletedDeviceResumesItsWindow) {
  daemon.must({"device", "add", meter.name(), "--cipher", "PRESENT80", "--key", "-"},
              to_hex(meter.key()) + "\n");
  ingest(daemon, meter.uplink(5));
  daemon.must({"device", "disable", meter.name()});
  EXPECT_EQ(ingest(daemon, meter.uplink(6)), "disabled");
  daemon.must({"device", "enable", "-"}, meter.name() + "\n");
  EXPECT_EQ(ingest(daemon, meter.uplink(6)), "accepted");
  daemon.must({"device", "delete", meter.name()});
  EXPECT_EQ(ingest(daemon, meter.uplink(7)), "unknown_device");
  daemon.stop();
  daemon.start();
  import(daemon, meter.row());
  EXPECT_EQ(ingest(daemon, meter.uplink(6) + meter.uplink(7)), "duplicate accepted");
}

TEST_F(FleetTest, SaysWhyAMeterIsSilent) {
  import(daemon, meter.row() + other.row());
  const Meter backwards{__builtin_bswap64(meter.id)};
  EXPECT_EQ(shown(meter)["last_seen"], nullptr);
  ASSERT_NE(Gateway(daemon).ask(meter.confirmed(200) + with_bad_tag(other.uplink(0))), "");
  EXPECT_EQ(ingest(daemon, backwards.uplink(0)), "unknown_device");

  EXPECT_EQ(shown(meter)["last_counter"], 200);
  EXPECT_THAT(shown(meter)["last_source"], testing::StartsWith("127.0.0.1:"));
  EXPECT_EQ(shown(other)["last_refusal"], "bad_tag");
  EXPECT_THAT(listed({"--silent-for", "1h"}), ElementsAre(other.name()));
  const nlohmann::json newest = daemon.cli({"refusals", "--json"}).json_lines().at(0);
  EXPECT_EQ(newest["device_id"], backwards.name());
  EXPECT_THAT(newest["hint"], HasSubstr(meter.name()));

  EXPECT_THAT(inspect(meter.uplink(1)),
              Prints("too_old: counter 1 is more than 127 below the highest accepted, 200"));
  EXPECT_THAT(inspect(backwards.uplink(1)), Prints("bytes reversed"));
  EXPECT_THAT(inspect("short"), Prints("malformed: there are 5 bytes"));
  EXPECT_THAT(inspect(meter.uplink(201) + meter.uplink(201)),
              AllOf(Prints("accepted:"), Prints("duplicate:")));
  EXPECT_EQ(daemon.frames("too_old"), 0);
  EXPECT_EQ(ingest(daemon, meter.uplink(201)), "accepted");
}

TEST_F(FleetTest, TheListOfRefusalsIsBounded) {
  for (std::uint64_t id = 0; id < 1200;) {
    std::string frames;
    while (frames.size() < 900) frames += Meter{id++}.uplink(0);
    ingest(daemon, frames);
  }
  EXPECT_THAT(daemon.cli({"refusals", "--json"}).json_lines(), SizeIs(1000));
}

TEST_F(FleetTest, ANameStaysText) {
  const std::string name =
      "K\xc3\xbc"
      "che\x1b[2J\n\xc2\x9b=cmd()";
  daemon.must({"device", "add", meter.name(), "--cipher", "present-80", "--key",
               to_hex(meter.key()), "--name", name});
  EXPECT_EQ(shown(meter)["name"], name);
  for (const Arguments& command : {Arguments{"device", "list"},
                                   {"device", "list", "--json"},
                                   {"device", "show", meter.name()}}) {
    EXPECT_THAT(daemon.cli(command).out,
                AllOf(HasSubstr("cmd()"), Not(HasSubstr("\x1b")), Not(HasSubstr("\xc2\x9b"))));
  }
}

TEST_F(FleetTest, NoKeyOrPayloadIsLeftInTheClear) {
  daemon.stop();
  daemon.start({{"--log-level", "debug"}});
  const Meter raw{3, crypto::Cipher::present_128};
  const std::string payload = "a private reading";
  import(daemon, meter.row() + raw.row("raw"));
  ingest(daemon, meter.confirmed(0, payload) + with_bad_tag(meter.uplink(1, payload)));
  const std::string token =
      daemon.cli({"token", "create", "app", "--role", "read", "--json"}).json()["token"];
  daemon.must({"backup", daemon.scratch() / "backup"});

  std::string all = daemon.get("/metrics").body;
  const std::string clash = Meter{.id = 4, .key_seed = meter.id}.row("raw"),
                    swapped = to_hex(meter.key()) + ",prince," + meter.name();
  for (const Exit& exit : {daemon.cli({"device", "import", "-"}, Meter::kHeader + clash),
                           daemon.cli({"device", "import", "-"}, Meter::kHeader + swapped),
                           daemon.cli({"device", "show", meter.name()}), daemon.cli({"audit"}),
                           daemon.cli({"refusals"}), inspect(meter.uplink(2, payload))}) {
    all += exit.out + exit.err;
  }
  EXPECT_THAT(contents("/proc/" + std::to_string(daemon.process().id()) + "/limits"),
              testing::ContainsRegex("core file size +0 +0"));
  all += daemon.stop().err;
  for (const auto& entry : fs::recursive_directory_iterator(daemon.scratch() / "")) {
    if (entry.is_regular_file()) all += contents(entry.path());
  }
  ASSERT_NE(all.find(as_text(hex(meter.name()))), std::string::npos)
      << "the search must be able to find something";
  for (const std::string& secret :
       {std::string(as_text(meter.key())), std::string(as_text(raw.key())), payload, token}) {
    EXPECT_EQ(all.find(secret), std::string::npos);
    EXPECT_EQ(all.find(to_hex(as_bytes(secret))), std::string::npos);
  }
}

}  // namespace
}  // namespace slicegate::test
