// The state of the forwarder's connections, their retries, and its metrics.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>

#include "util/clock.h"

namespace slicegate::forward {

// A failure after which the same attempt may work. Any other exception ends the forwarder.
struct TransientError : std::runtime_error {
  explicit TransientError(const std::string& cause, Duration wait = {})
      : std::runtime_error(cause), retry_after(wait) {}

  Duration retry_after;
};

// Returns false if a stop was requested before the time had passed.
bool sleep_unless_stopped(const std::stop_token& stop, Duration time);

// A Link is the state of one connection. One thread uses it, and any may read its state.
class Link {
 public:
  explicit Link(std::string name) : name_(std::move(name)) {}

  // Calls `attempt` until it throws no TransientError, with a backoff in between. Returns false if
  // a stop was requested first.
  bool retry(const std::stop_token& stop, const std::function<void()>& attempt);
  // A successful `retry` calls this. An attempt that runs for long must call it itself.
  void set_working();

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::optional<std::string> failure() const;
  [[nodiscard]] std::uint64_t failures() const { return failures_; }

 private:
  void set_failure(const std::string& cause);

  const std::string name_;
  Duration backoff_{};  // zero unless the last attempt failed
  std::atomic<std::uint64_t> failures_ = 0;
  mutable std::mutex mutex_;
  std::optional<std::string> failure_ = "connecting";
};

struct RelayCounters {
  std::atomic<std::uint64_t> delivered, dropped, dead_letters;
};

struct CommandCounters {
  std::atomic<std::uint64_t> queued, repeated, refused, ignored;
};

class Health {
 public:
  // Add every link before the first thread starts. Links with the same name are reported as one.
  Link& add_link(const std::string& name) { return links_.emplace_back(name); }

  [[nodiscard]] std::optional<std::string> unready_reason() const;
  [[nodiscard]] std::string metrics_text() const;

  RelayCounters messages, states;
  CommandCounters commands;

 private:
  std::deque<Link> links_;
};

}  // namespace slicegate::forward
