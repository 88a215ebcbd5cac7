#include "cli/forward/health.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <set>
#include <utility>

#include "server/telemetry/metrics_page.h"
#include "util/log.h"
#include "util/text.h"

namespace slicegate::forward {

constexpr Duration kMinBackoff = std::chrono::milliseconds(100),
                   kMaxBackoff = std::chrono::seconds(10);

bool sleep_unless_stopped(const std::stop_token& stop, Duration time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

bool Link::retry(const std::stop_token& stop, const std::function<void()>& attempt) {
  while (!stop.stop_requested()) {
    try {
      attempt();
      set_working();
      return true;
    } catch (const TransientError& error) {
      if (stop.stop_requested()) break;
      set_failure(error.what());
      backoff_ = std::clamp(2 * backoff_, kMinBackoff, kMaxBackoff);
      sleep_unless_stopped(stop, std::max(backoff_, error.retry_after));
    }
  }
  return false;
}

void Link::set_working() {
  if (std::exchange(backoff_, {}) > Duration::zero()) log(Level::info, "{}: working again", name_);
  const std::lock_guard lock(mutex_);
  failure_.reset();
}

// A failure is logged only when its cause changes.
void Link::set_failure(const std::string& cause) {
  ++failures_;
  if (failure() != cause) log(Level::warning, "{}: {}; retrying", name_, cause);
  const std::lock_guard lock(mutex_);
  failure_ = cause;
}

std::optional<std::string> Link::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

std::optional<std::string> Health::unready_reason() const {
  for (const Link& link : links_) {
    if (const std::optional<std::string> cause = link.failure())
      return link.name() + ": " + printable(*cause);
  }
  return std::nullopt;
}

std::string Health::metrics_text() const {
  std::map<std::string, std::uint64_t> failures;
  std::set<std::string> failing;
  for (const Link& link : links_) {
    failures[link.name()] += link.failures();
    if (link.failure()) failing.insert(link.name());
  }
  telemetry::MetricsPage page;
  page.family("slicegate_forward_messages_total", "Messages that the target has confirmed.")
      .add(messages.delivered);
  page.family("slicegate_forward_dropped_total", "Messages that retention removed first.")
      .add(messages.dropped);
  page.family("slicegate_forward_dead_letters_total",
              "Refused messages and changes of state that were kept in a file.")
      .add(messages.dead_letters + states.dead_letters);
  page.family("slicegate_forward_failures_total", "Failed attempts.");
  for (const auto& [name, count] : failures) page.add(count, {{"link", name}});
  page.family("slicegate_forward_up", "Whether the last attempt worked.");
  for (const auto& [name, count] : failures) page.add(!failing.contains(name), {{"link", name}});
  page.family("slicegate_forward_commands_total", "Downlink commands from the broker.")
      .add(commands.queued, {{"result", "queued"}})
      .add(commands.repeated, {{"result", "repeated"}})
      .add(commands.refused, {{"result", "refused"}})
      .add(commands.ignored, {{"result", "ignored"}});
  return page.text();
}

}  // namespace slicegate::forward
