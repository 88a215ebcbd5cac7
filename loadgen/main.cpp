#include <fcntl.h>

#include <csignal>

#include "loadgen/report.h"
#include "loadgen/run.h"
#include "util/error.h"

namespace slicegate::loadgen {
namespace {

std::atomic<bool> signalled = false;

// The first signal ends the load and keeps the report. A second one ends the program.
void report_on_interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int) { signalled = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

// Searches for the highest rate that meets the limits. It doubles or halves the rate until one
// trial has passed and one has failed, and then bisects.
template <class Trial>
void search(const Options& options, Outcome& outcome, Trial trial) {
  constexpr std::size_t kMaxTrials = 24;
  constexpr double kCloseEnough = 1.06;
  double passed = 0, failed = 0;
  for (double rate = options.rate; outcome.trials.size() < kMaxTrials && rate >= 1 && !signalled;) {
    const Result& result = trial(rate);
    if (!options.quiet) fmt::print(stderr, "{}\n", describe_trial(result, options.limits));
    (result.meets(options.limits) ? passed : failed) = rate;
    if (passed == rate || passed == 0 || !result.is_correct())
      outcome.shown = outcome.trials.size() - 1;
    if (!result.is_correct() || (passed > 0 && failed > 0 && failed <= passed * kCloseEnough))
      return;
    rate = failed == 0 ? 2 * rate : passed == 0 ? rate / 2 : std::sqrt(passed * failed);
  }
}

// Returns the command as a shell would take it.
std::string command_line_of(std::span<char* const> arguments) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  std::string line = "slicegate-loadgen";
  for (const std::string_view word : arguments.subspan(1)) {
    const bool is_plain = !word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos;
    line += is_plain ? " " : " '";
    for (const char c : word) line += c == '\'' ? R"('\'')" : std::string(1, c);
    if (!is_plain) line += '\'';
  }
  return line;
}

void generate_load(const Options& options, const std::string& command_line) {
  const client::Connection connection(options.target);
  // The report is opened first, so that a bad path does not waste the run.
  const Descriptor html =
      options.html.empty() ? Descriptor() : open_file(options.html, O_WRONLY | O_CREAT | O_TRUNC);
  const crypto::Planner planner;
  if (!options.quiet) fmt::print(stderr, "Provisioning the fleet\n");
  Fleet fleet(options, connection);
  report_on_interrupt();

  Outcome outcome{.devices = fleet.size(), .command_line = command_line};
  const auto trial = [&](double rate) -> const Result& {
    return outcome.trials.emplace_back(
        run_trial(options, rate, connection, fleet, planner, signalled));
  };
  if (options.find_rate) {
    search(options, outcome, trial);
  } else {
    trial(options.rate);
  }
  if (options.remove) fleet.remove(connection);
  if (outcome.trials.empty()) return;

  if (options.json) fmt::print("{}\n", to_json(options, outcome));
  if (!options.json || !options.quiet) {
    for (const auto& [label, text] : summarise(options, outcome))
      fmt::print(options.json ? stderr : stdout, "{:22}{}\n", label, text);
  }
  if (!options.html.empty()) write_all(html, options.html, to_html(options, outcome));
  const Result& result = outcome.trials.at(outcome.shown);
  if (!result.is_correct()) throw Error(Fault::damaged, "{}", result.failed_check());
  if (result.sent > 0 && result.loss() >= 1) {
    throw Error(Fault::unavailable,
                "the daemon took nothing; check --udp, and any firewall on the way");
  }
}

}  // namespace
}  // namespace slicegate::loadgen

int main(int argc, char** argv) {
  using namespace slicegate;
  return run_program(
      "slicegate-loadgen",
      "Drives a Slicegate daemon with a simulated fleet, and checks what comes back.", argc, argv,
      [&](Command program) {
        loadgen::add_options(program, [&](const loadgen::Options& options) {
          loadgen::generate_load(options, loadgen::command_line_of({argv, argv + argc}));
        });
      });
}
