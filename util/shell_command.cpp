#include "util/shell_command.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <optional>
#include <system_error>
#include <thread>

#include "util/error.h"
#include "util/files.h"
#include "util/text.h"

namespace slicegate {
namespace {

constexpr std::chrono::milliseconds kChildPollInterval{10}, kReapTimeout{1000};
constexpr std::array kStopSignals{SIGTERM, SIGINT, SIGHUP, SIGQUIT};

// DeferredStopSignals blocks the signals that would end this process and leave the command running.
class DeferredStopSignals {
 public:
  DeferredStopSignals() {
    sigemptyset(&deferred_);
    for (const int number : kStopSignals) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&deferred_, number);
    }
    pthread_sigmask(SIG_BLOCK, &deferred_, &previous_);
  }
  DeferredStopSignals(const DeferredStopSignals&) = delete;
  DeferredStopSignals& operator=(const DeferredStopSignals&) = delete;
  ~DeferredStopSignals() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

  [[nodiscard]] bool is_any_pending() const {
    sigset_t pending;
    sigpending(&pending);
    return std::ranges::any_of(kStopSignals, [&](int number) {
      return sigismember(&deferred_, number) == 1 && sigismember(&pending, number) == 1;
    });
  }

 private:
  sigset_t deferred_{}, previous_{};
};

// SpawnSettings owns the two structures that posix_spawn takes.
struct SpawnSettings {
  SpawnSettings() {
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
  }

  posix_spawn_file_actions_t files{};
  posix_spawnattr_t attributes{};
};

// ShellProcess owns a running shell, and kills the shell's process group on destruction.
class ShellProcess {
 public:
  ShellProcess(const ShellCommand& command, const Descriptor& output) {
    const auto check = [&](int error) {
      if (error == 0) return;
      throw Error(Fault::unavailable, "cannot run {} with /bin/sh: {}", command.name,
                  std::generic_category().message(error));
    };
    // If this process inherited SIG_IGN, the kernel would discard the shell's exit status.
    std::signal(SIGCHLD, SIG_DFL);

    SpawnSettings spawn;
    check(posix_spawn_file_actions_adddup2(&spawn.files, output.get(), STDOUT_FILENO));
    check(posix_spawn_file_actions_addopen(&spawn.files, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
    check(posix_spawn_file_actions_addclosefrom_np(&spawn.files, STDERR_FILENO + 1));
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    check(posix_spawnattr_setsigmask(&spawn.attributes, &none));
    check(posix_spawnattr_setsigdefault(&spawn.attributes, &all));
    // In a new session a prompt fails at once. In a mere background group it would hang.
    check(posix_spawnattr_setflags(
        &spawn.attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));

    std::string shell = "sh", flag = "-c", text = command.text;
    const std::array<char*, 4> words{shell.data(), flag.data(), text.data(), nullptr};
    check(posix_spawn(&id_, "/bin/sh", &spawn.files, &spawn.attributes, words.data(), environ));
  }
  ShellProcess(const ShellProcess&) = delete;
  ShellProcess& operator=(const ShellProcess&) = delete;
  ~ShellProcess() {
    kill(-id_, SIGKILL);
    // The wait is bounded, since a process that is stuck in a driver survives SIGKILL.
    const auto deadline = std::chrono::steady_clock::now() + kReapTimeout;
    while (waitpid(id_, nullptr, WNOHANG) == 0 && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(kChildPollInterval);
    }
  }

  // Returns how the shell ended, or nullopt if it is running. The shell is not reaped here, so that
  // no other process group can take its id before the destructor kills it.
  [[nodiscard]] std::optional<siginfo_t> outcome() const {
    siginfo_t info{};
    if (waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) {
      throw_errno("cannot wait for /bin/sh");
    }
    if (info.si_pid == 0) return std::nullopt;
    return info;
  }

 private:
  pid_t id_ = 0;
};

// Reads what the pipe holds or receives within the poll interval, and returns its size.
std::size_t read_available(const Descriptor& pipe, std::span<char> buffer) {
  pollfd readable{pipe.get(), POLLIN, 0};
  if (poll(&readable, 1, static_cast<int>(kChildPollInterval.count())) <= 0) return 0;
  const ssize_t size = read(pipe.get(), buffer.data(), buffer.size());
  if (size < 0) throw_errno("cannot read from /bin/sh");
  return static_cast<std::size_t>(size);
}

void require_success(const ShellCommand& command, const siginfo_t& outcome) {
  const int status = outcome.si_status;
  if (outcome.si_code != CLD_EXITED) {
    throw Error(Fault::unavailable, "{} was killed by signal {} ({})", command.name, status,
                strsignal(status));
  }
  if (status == 0) return;
  std::string_view meaning;
  if (status == 126) meaning = ", which means that a program could not be executed";
  if (status == 127) meaning = ", which means that a program was not found";
  throw Error(Fault::unavailable, "{} failed with exit status {}{}", command.name, status, meaning);
}

}  // namespace

std::string_view read_output(const ShellCommand& command, std::span<char> buffer) {
  const auto deadline = std::chrono::steady_clock::now() + command.timeout;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot create a pipe");
  // The output ends when the shell exits, not when the pipe closes: a background child may hold it
  // open, and a command may close it early. Keeping the write end open here hides both cases.
  const Descriptor read_end(ends[0]), write_end(ends[1]);
  const DeferredStopSignals stop_signals;
  const ShellProcess shell(command, write_end);

  for (std::size_t size = 0;;) {
    // This comes before the read, so that the last read sees all that the shell wrote.
    const std::optional<siginfo_t> outcome = shell.outcome();
    size += read_available(read_end, buffer.subspan(size));
    if (stop_signals.is_any_pending()) throw Interrupted();
    if (size == buffer.size()) {
      throw Error(Fault::over_limit, "{} printed too much: {} or more", command.name,
                  format_size(size));
    }
    if (outcome) {
      require_success(command, *outcome);
      return {buffer.data(), size};
    }
    if (std::chrono::steady_clock::now() >= deadline) {
      throw Error(Fault::unavailable,
                  "{} did not finish within {} and was killed; if it needs longer, raise {}",
                  command.name, format_duration(command.timeout), command.timeout_name);
    }
  }
}

}  // namespace slicegate
