#include "cli/forward/forwarder.h"

#include <csignal>
#include <future>

#include "cli/forward/downlink_commands.h"
#include "cli/forward/mqtt_destination.h"
#include "cli/forward/relay.h"
#include "server/telemetry/http.h"
#include "server/telemetry/logging.h"
#include "util/error.h"
#include "util/periodic_task.h"
#include "util/sealing.h"
#include "util/text.h"

namespace slicegate::forward {
namespace {

constexpr auto kStopTimeout = std::chrono::seconds(5);

// Call this before any thread starts, since threads inherit the mask.
sigset_t block_stop_signals() {
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Workers run the jobs. One that fails sends the process SIGTERM, which wakes the main thread.
class Workers {
 public:
  ~Workers() { stop_.request_stop(); }

  void start(const char* name, std::function<void(const std::stop_token&)> job) {
    results_.push_back(
        std::async(std::launch::async, [name, job = std::move(job), stop = stop_.get_token()] {
          name_thread(name);
          try {
            job(stop);
          } catch (...) {
            kill(getpid(), SIGTERM);
            throw;
          }
        }));
  }

  // Returns whether all have ended within the timeout.
  bool stop(Duration timeout) {
    stop_.request_stop();
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    return std::ranges::all_of(results_, [&](const std::future<void>& result) {
      return result.wait_until(deadline) == std::future_status::ready;
    });
  }

  // Returns the message of a job that has failed.
  std::optional<std::string> take_failure() {
    for (std::future<void>& result : results_) {
      try {
        if (result.wait_for(Duration::zero()) == std::future_status::ready) result.get();
      } catch (const std::exception& error) {
        return error.what();
      }
    }
    return std::nullopt;
  }

 private:
  std::stop_source stop_;
  std::vector<std::future<void>> results_;
};

class Forwarder {
 public:
  explicit Forwarder(const Options& options) : options_(options) {
    if (!options.dead_letters.empty())
      dead_letters_ = std::make_unique<DeadLetters>(options.dead_letters);
    add_message_relay();
    if (options.command_topic) add_downlinks(*options.command_topic);
    if (!options.metrics) return;
    http_.emplace(*options.metrics);
    http_->show(
        {{[this] { return health_.unready_reason(); }, [this] { return health_.metrics_text(); }}});
    log(Level::info, "serving health and metrics on {}", http_->address().text());
  }

  void start() {
    for (Relay& relay : relays_) {
      workers_.start("read", std::bind_front(&Relay::read, &relay));
      workers_.start("commit", std::bind_front(&Relay::commit_regularly, &relay));
      workers_.start("send", [&](const std::stop_token& stop) {
        relay.send(stop);
        if (stop.stop_requested()) return;
        has_reached_end_ = true;
        kill(getpid(), SIGTERM);
      });
    }
    if (commands_) workers_.start("commands", std::bind_front(&DownlinkCommands::run, &*commands_));
    log(Level::info, "forwarding to {}", options_.broker.target.url.shown());
  }

  void stop() {
    const bool have_all_ended = workers_.stop(kStopTimeout);
    std::optional<std::string> failure = workers_.take_failure();
    try {
      for (Relay& relay : relays_) relay.commit();
    } catch (const Error& error) {
      log(Level::warning,
          "the last messages will be sent again, since their position could not be committed");
      if (has_reached_end_ && !failure) failure = error.what();
    }
    log(Level::info, "forwarded {}", count_of(health_.messages.delivered, "message"));
    if (have_all_ended && failure) throw Error(Fault::unavailable, "{}", *failure);
    if (have_all_ended) return;
    // A thread that still waits for the target cannot be interrupted, nor its data destroyed.
    if (failure) log_line(Level::error, *failure);
    std::_Exit(failure ? 1 : 0);
  }

 private:
  [[nodiscard]] std::string client_id() const {
    return options_.client_id.empty() ? "slicegate-" + options_.subscription.consumer()
                                      : options_.client_id;
  }

  // A broker drops a client when another has the same id, as the forwarders of two daemons might.
  [[nodiscard]] std::unique_ptr<Destination> publisher(std::string id) const {
    if (options_.client_id.empty()) id += "-" + to_hex(random_number()).substr(0, 8);
    return mqtt_destination(options_.broker, std::move(id));
  }

  void add_message_relay() {
    const Target& target = options_.broker.target;
    const v1::Shard& shard = options_.subscription.shard();
    const std::string id =
        shard.count() > 1 ? fmt::format("{}-{}", client_id(), shard.index()) : client_id();
    const bool is_mqtt = target.url.is_mqtt();
    const Relay::Links links{health_.add_link("daemon"), health_.add_link("target"),
                             health_.add_link("daemon")};
    relays_.emplace_back(options_.daemon,
                         message_source(options_.subscription, is_mqtt ? &options_.topic : nullptr,
                                        health_.messages),
                         is_mqtt ? publisher(id) : webhook(target, options_.webhook), links,
                         dead_letters_.get(), health_.messages);
  }

  // The relay comes first, so that a new consumer sees the changes that the first commands make.
  void add_downlinks(const CommandTopic& topic) {
    if (options_.subscription.shard().index() > 0)
      return log(Level::info, "leaving the downlinks to shard 0");
    const Relay::Links links{health_.add_link("states"), health_.add_link("states"),
                             health_.add_link("states")};
    relays_.emplace_back(options_.daemon, state_source(options_.subscription.consumer(), topic),
                         publisher(client_id() + "-states"), links, dead_letters_.get(),
                         health_.states);
    commands_.emplace(options_.daemon, options_.broker, client_id() + "-down", topic, health_);
  }

  const Options& options_;
  Health health_;
  std::unique_ptr<DeadLetters> dead_letters_;
  std::deque<Relay> relays_;
  std::optional<DownlinkCommands> commands_;
  std::optional<telemetry::HttpServer> http_;
  std::atomic<bool> has_reached_end_ = false;
  Workers workers_;
};

}  // namespace

void run(const Options& options) {
  const sigset_t signals = block_stop_signals();
  using telemetry::LogFormat;
  telemetry::start_logging(options.logs_json ? LogFormat::json : LogFormat::text, Level::info);
  Forwarder forwarder(options);
  forwarder.start();
  int received = 0;
  sigwait(&signals, &received);
  forwarder.stop();
}

}  // namespace slicegate::forward
