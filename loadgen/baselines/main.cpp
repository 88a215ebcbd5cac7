// The baselines that scripts/benchmark compares the daemon with. Each command prints JSON.

#include <fcntl.h>

#include "loadgen/baselines/bare_publisher.h"
#include "loadgen/baselines/bare_servers.h"
#include "loadgen/baselines/delivered_path.h"
#include "loadgen/baselines/idle_calls.h"
#include "loadgen/baselines/subscribers.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::bench {
namespace {

constexpr auto kRequired = Command::Times::required;

void print(const Json& json) { fmt::print("{}\n", json.dump()); }

Json time_synced_writes(const Path& path, std::size_t size_bytes, Duration duration) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  std::filesystem::remove(path);
  const std::string bytes(size_bytes, 'x');
  Histogram latency;
  for (const Time end = system_time() + duration; system_time() < end;) {
    time_once(latency, [&] {
      write_all(file, path, bytes);
      sync_file(file, path);
    });
  }
  return percentiles(latency);
}

void add_comparison(Command command, Comparison& comparison) {
  const auto add_count = [&](const char* name, const char* help, auto& count, std::uint64_t max) {
    command.option(name, "N", help,
                   [&count, max](const std::string& text) { count = parse_whole(text, 1, max); });
  };
  command.option("--data", "DIR", "The daemon's data folder", comparison.target.data, kRequired);
  command.option(
      "file", "", "A new file for the bare server",
      [&](const std::string& text) { comparison.bare_file = text; }, kRequired);
  add_count("--devices", "The size of the fleet", comparison.devices, 1 << 24);
  add_count("--bundle", "Frames in a datagram", comparison.load.bundle, 50);
  add_count("--in-flight", "The most unanswered datagrams", comparison.load.in_flight, 4096);
  add_count("--rate", "Datagrams a second", comparison.load.rate, 1'000'000);
  add_count("--frames", "Frames in a round", comparison.frames_per_round, 50'000'000);
  add_count("--rounds", "How often the two servers take turns", comparison.rounds, 100);
  command.flag("--subscribe", "Read every message from the daemon", comparison.subscribes);
  command.action([&] { print(compare_with_bare_server(comparison)); });
}

void add_publishing(Command command, Publishing& publishing) {
  command
      .option(
          "--port", "N", "The broker's, on the loopback address",
          [&](const std::string& text) {
            publishing.port = static_cast<int>(parse_whole(text, 1, 65'535));
          },
          kRequired)
      .option("--mqtt-version", "VERSION", "5 or 3.1.1",
              [&](const std::string& text) {
                publishing.is_version_5 = parse_choice(text, {"5", "3.1.1"}) == 0;
              })
      .option(
          "--count", "N", "Publications",
          [&](const std::string& text) { publishing.count = parse_whole(text, 1, 50'000'000); },
          kRequired)
      .option("--topic", "TOPIC", "Their topic", publishing.topic, kRequired)
      .option("--body", "TEXT", "Their body", publishing.body, kRequired)
      .action([&] { print({{"messages_per_second", publications_per_second(publishing)}}); });
}

struct Arguments {
  Publishing publishing;
  Comparison comparison;
  client::Target target;
  std::string file, size, duration, device, minimal_server;
  std::vector<std::string> token_files;
};

void add_commands(Command program, Arguments& given) {
  program.add_command("discard", "A bare recvmmsg loop").action(discard_datagrams);
  add_comparison(program.add_command("confirmed", "The daemon beside a bare server that syncs"),
                 given.comparison);
  add_publishing(program.add_command("mqtt", "libmosquitto alone"), given.publishing);
  program.add_command("sync", "Bare appends, each synced")
      .option("file", "", "A new file", given.file, kRequired)
      .option("size", "", "Of each append", given.size, kRequired)
      .option("time", "", "How long to go on", given.duration, kRequired)
      .action([&] {
        print(
            time_synced_writes(given.file, parse_size(given.size), parse_duration(given.duration)));
      });
  program.add_command("minimal-grpc", "A gRPC server that does nothing").action(serve_empty_calls);
  program.add_command("subscribe", "Subscribers that only count their messages")
      .option("--data", "DIR", "The daemon's data folder", given.target.data, kRequired)
      .option(
          "tokens", "", "A token file for each",
          [&](const std::string& file) { given.token_files.push_back(file); }, Command::Times::any)
      .action([&] { count_messages(given.target, given.token_files); });
  Command calls = program.add_command("calls", "Decrypt beside a call that does nothing");
  client::add_target_options(calls, given.target);
  calls.option("device", "", "A raw device", given.device, kRequired)
      .option("minimal", "", "The address of minimal-grpc", given.minimal_server, kRequired)
      .action([&] {
        const std::uint64_t device = number_from_hex(given.device).value_or(0);
        print(time_idle_calls(given.target, device, given.minimal_server));
      });
}

}  // namespace
}  // namespace slicegate::bench

int main(int argc, char** argv) {
  using namespace slicegate;
  bench::Arguments given;
  return run_program("slicegate-baseline", "Baselines for scripts/benchmark.", argc, argv,
                     [&](Command program) { bench::add_commands(program, given); });
}
