// Tests --sealing-key-command, with shell commands and with a software TPM.
#include <fcntl.h>

#include <csignal>

#include "tests/daemon/gateway.h"

namespace slicegate::test {
namespace {

class SealingCommandTest : public testing::Test {
 protected:
  static constexpr const char* kHexKey =
      "abcdef0123456789abcdef0123456789abcdef0123456789abcdef0123456789";

  static Arguments key_from(const std::string& command) {
    return {"--sealing-key-command", command};
  }
  [[nodiscard]] Arguments serve() const {
    return {kSlicegate,    "serve",  "--data",      data,        "--udp",
            "127.0.0.1:0", "--grpc", "127.0.0.1:0", "--metrics", "127.0.0.1:0"};
  }
  // Returns the three commands that take a sealing key. None of them is meant to get past the key,
  // so they need no real backup or NATS server.
  [[nodiscard]] std::vector<Arguments> commands() const {
    return {serve(),
            {kSlicegate, "restore", folder / "backup", "--data", data},
            {kSlicegate, "migrate", "--data", data, "--nats-url", "nats://127.0.0.1:0"}};
  }

  [[nodiscard]] bool child_has_started() const { return contents(child_id).ends_with('\n'); }
  // Waits for the end of the process that `start_child` started. An orphan may stay a zombie.
  [[nodiscard]] bool child_ends() const {
    const std::string stat = "/proc/" + std::to_string(std::stoi(contents(child_id))) + "/stat";
    return eventually([&] { return contents(stat).empty() || is_zombie(contents(stat)); });
  }
  static bool is_zombie(const std::string& stat) { return stat.find(") Z ") != std::string::npos; }

  const Folder folder;
  const std::string data = folder / "data", key = folder.write("key", kHexKey),
                    child_id = folder / "child", print_key = "cat " + key,
                    start_child = "sleep 300 & echo $! > " + child_id + "; ";
};

TEST_F(SealingCommandTest, ServeAndRestoreEachRunItOnceAndNeverShowItsOutput) {
  const std::string runs = folder / "runs", backup = folder / "backup";
  const Arguments options = key_from("echo run >> " + runs + "; echo hello >&2; " + print_key);
  Daemon daemon({options + Arguments{"--log-level", "debug"}});
  import(daemon, Meter{1}.row());
  ASSERT_EQ(ingest(daemon, Meter{1}.uplink(1)), "accepted");
  daemon.must({"backup", backup});
  const Exit served = daemon.stop();
  EXPECT_THAT(served.out + served.err, AllOf(HasSubstr("hello"), Not(HasSubstr(kHexKey))));
  EXPECT_EQ(contents(runs), "run\n");

  const Exit restored = daemon.cli(Arguments{"restore", backup, "--replace"} + options);
  EXPECT_THAT(restored, Prints("Cursors"));
  EXPECT_THAT(restored.out + restored.err, Not(HasSubstr(kHexKey)));
  EXPECT_EQ(contents(runs), "run\nrun\n");
  EXPECT_FALSE(std::filesystem::exists(daemon.data() + "/sealing.key"));
  daemon.start({{"--sealing-key-file", key}});
  EXPECT_THAT(daemon.messages(), SizeIs(1));
}

TEST_F(SealingCommandTest, ItsOutputMayTakeAnyFormThatAKeyFileMay) {
  Daemon daemon({{"--sealing-key-file", key}});
  daemon.stop();
  const std::string raw = folder.write("raw", std::string(as_text(from_hex(kHexKey).value())));
  for (const std::string& command :
       {"cat " + raw, "base64 " + raw, print_key + R"(; printf '\r\n')",
        "head -c 9 " + key + "; sleep 0.1; tail -c +10 " + key}) {
    EXPECT_THAT(daemon.try_start({key_from(command)}).err, HasSubstr("is ready")) << command;
  }
  EXPECT_THAT(daemon.try_start({key_from("openssl rand -hex 32")}),
              AllOf(FailsWith("wrong sealing key"), FailsWith("--sealing-key-command")));
}

TEST_F(SealingCommandTest, AFailureNamesItsCauseAndCreatesNothing) {
  const std::vector<std::pair<std::string, std::string>> failures{
      {print_key + "; exit 3", "--sealing-key-command failed with exit status 3"},
      {print_key + "; kill -TERM $$", "--sealing-key-command was killed by signal 15"},
      {folder / "absent", "127, which means that a program was not found"},
      {key, "126, which means that a program could not be executed"},
      {"echo access denied >&2; false", "access denied"},
      {"true", "--sealing-key-command printed nothing"},
      {print_key + "; echo more", "the output of --sealing-key-command is not a sealing key"},
      {std::string("yes ") + kHexKey, "--sealing-key-command printed too much"}};
  for (const Arguments& command : commands()) {
    for (const auto& [text, message] : failures) {
      SCOPED_TRACE(command[1] + ": " + text);
      const Exit exit = run(command + key_from(text));
      EXPECT_THAT(exit, FailsWith(message));
      EXPECT_THAT(exit.out + exit.err, Not(HasSubstr(kHexKey)));
      EXPECT_FALSE(std::filesystem::exists(data));
    }
  }
}

TEST_F(SealingCommandTest, ATimeoutKillsItWithItsChildren) {
  for (const std::string& before : {std::string(), print_key + "; exec >&-; "}) {
    std::filesystem::remove(child_id);
    EXPECT_THAT(run(serve() + key_from(before + "trap '' TERM; " + start_child + "wait") +
                    Arguments{"--sealing-key-timeout", "2s"}),
                AllOf(FailsWith("did not finish within 2"), FailsWith("--sealing-key-timeout")));
    EXPECT_TRUE(child_ends());
    EXPECT_FALSE(std::filesystem::exists(data));
  }
}

TEST_F(SealingCommandTest, AChildThatHoldsThePipeDoesNotDelayTheStart) {
  const Daemon daemon({key_from(start_child + print_key)});
  EXPECT_TRUE(child_ends());
}

TEST_F(SealingCommandTest, AStopSignalEndsTheWaitAndTheCommand) {
  for (const Arguments& command : commands()) {
    for (const int number : {SIGTERM, SIGINT}) {
      SCOPED_TRACE(command[1] + ", signal " + std::to_string(number));
      std::filesystem::remove(child_id);
      Process process(command + key_from(start_child + "wait"), "",
                      [] { std::signal(SIGINT, SIG_DFL); });
      ASSERT_TRUE(eventually([&] { return child_has_started(); }));
      process.signal(number);
      ASSERT_TRUE(eventually([&] { return !process.is_running(); }, std::chrono::seconds(15)));
      EXPECT_EQ(process.wait().status, command[1] == "serve" ? 0 : 128 + number);
      EXPECT_TRUE(child_ends());
      EXPECT_FALSE(std::filesystem::exists(data));
    }
  }
}

TEST_F(SealingCommandTest, ItInheritsNoInputDescriptorOrSignalSetting) {
  const auto leave_a_mess = [] {
    dup2(STDIN_FILENO, 7);
    std::signal(SIGCHLD, SIG_IGN);
  };
  const auto output_of = [&](const std::string& command) {
    return Process(serve() + key_from("exec " + command + " >&2"), "", leave_a_mess).wait().err;
  };
  EXPECT_THAT(output_of("readlink /proc/self/fd/0"), testing::StartsWith("/dev/null\n"));
  // The fourth descriptor is the folder that ls is reading.
  EXPECT_THAT(output_of("ls -m /proc/self/fd"), testing::StartsWith("0, 1, 2, 3\n"));
  // The C library reserves the signals from 32 on, and may ignore some.
  EXPECT_THAT(output_of("grep ^Sig /proc/self/status"),
              AllOf(testing::ContainsRegex("SigBlk:\t0{16}\n"),
                    testing::ContainsRegex("SigIgn:\t.{8}[08]0{7}\n")));
}

TEST_F(SealingCommandTest, ItIsASettingThatPrintConfigDoesNotRun) {
  const std::string command = "touch " + folder / "ran";
  const std::string config = folder.write("s.toml", "[sealing-key]\ncommand = '" + command + "'");
  const Arguments print = serve() + Arguments{"--print-config"};
  const auto shows_it = Prints("sealing-key-command = \"" + command + "\"\n");
  EXPECT_THAT(run(print + Arguments{"--config", config}), shows_it);
  EXPECT_THAT(run(Arguments{"env", "SLICEGATE_SEALING_KEY_COMMAND=" + command} + print), shows_it);
  EXPECT_THAT(run(serve() + Arguments{"--config", config, "--sealing-key-file", key}),
              AllOf(FailsWith("both a file (--sealing-key-file) and a command"),
                    FailsWith("s.toml: line 2")));
  EXPECT_FALSE(std::filesystem::exists(folder / "ran"));
}

// Follows the recipe in docs/operations.md.
TEST_F(SealingCommandTest, TheKeyMovesIntoATpm) {
  const std::string socket = folder / "tpm", backup = folder / "backup";
  const Arguments with_tpm{"env", "-C", folder / ".", "TPM2TOOLS_TCTI=swtpm:path=" + socket};
  std::optional<Process> tpm;
  const auto start_tpm = [&] {
    tpm.emplace(Arguments{"swtpm", "socket", "--tpm2", "--tpmstate", "dir=" + folder / ".",
                          "--server", "type=unixio,path=" + socket, "--ctrl",
                          "type=unixio,path=" + socket + ".ctrl", "--flags",
                          "not-need-init,startup-clear"});
    eventually([&] {
      return !tpm->is_running() || run(with_tpm + Arguments{"tpm2_getrandom", "1"}).status == 0;
    });
    return tpm->is_running();
  };
  ASSERT_TRUE(start_tpm()) << "swtpm did not start: " << tpm->err();
  Daemon daemon;
  import(daemon, Meter{1}.row());
  ASSERT_EQ(ingest(daemon, Meter{1}.uplink(1)), "accepted");

  for (const std::string step :
       {"openssl rand -hex 32 > new.key", "tpm2_createprimary -c primary.ctx",
        "tpm2_create -C primary.ctx -i new.key -u sealed.pub -r sealed.priv",
        "tpm2_load -C primary.ctx -u sealed.pub -r sealed.priv -c sealed.ctx",
        "tpm2_evictcontrol -c sealed.ctx 0x81000100"}) {
    // With a real TPM, the kernel's resource manager does this flush.
    const Exit exit = run(with_tpm + Arguments{"sh", "-c", step + " && tpm2_flushcontext -t"});
    ASSERT_EQ(exit.status, 0) << step << ": " << exit.err;
  }
  daemon.must({"sealing-key", "change", folder / "new.key"});
  daemon.must({"backup", backup});
  daemon.stop();
  ASSERT_TRUE(std::filesystem::remove(folder / "new.key"));
  ASSERT_TRUE(std::filesystem::remove(daemon.data() + "/sealing.key"));

  const Launch unseal{key_from("tpm2_unseal -c 0x81000100"), with_tpm};
  tpm.reset();
  EXPECT_THAT(daemon.try_start(unseal), FailsWith("--sealing-key-command failed with exit status"));
  ASSERT_TRUE(start_tpm()) << "swtpm did not restart: " << tpm->err();
  daemon.start(unseal);
  EXPECT_THAT(daemon.messages(), SizeIs(1));
  EXPECT_THAT(
      run(with_tpm + Arguments{kSlicegate, "restore", backup, "--data", data} + unseal.options),
      Prints("Cursors"));
}

}  // namespace
}  // namespace slicegate::test
