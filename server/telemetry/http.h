// Serves /metrics, /healthz and /readyz.
//
// No connection holds a thread, and the metrics are gathered on a thread of their own, so the two
// probes answer at once whatever other clients or the disk are doing.
#pragma once

#include <list>
#include <shared_mutex>

#include "server/net/acceptor.h"
#include "util/thread_pool.h"

namespace slicegate::telemetry {

// These say what a program reports about itself. The server's own threads call them.
struct Reporter {
  std::function<std::optional<std::string>()> unready_reason;
  std::function<std::string()> metrics_text;
};

// The server listens from the start, so that a long start-up shows as alive and not ready.
class HttpServer {
 public:
  // Past this, a new connection replaces the oldest.
  static constexpr std::size_t kMaxConnections = 48;

  // Throws Error.
  explicit HttpServer(const Address& address);
  ~HttpServer();

  [[nodiscard]] const Address& address() const { return address_; }
  // Sets where readiness and metrics come from. Pass nullopt before their source is destroyed.
  void show(std::optional<Reporter> reporter);

 private:
  class Exchange;

  void route(Exchange& exchange, std::string_view method, std::string_view path);
  void gather_metrics();
  void send_metrics(int status, const std::string& body);

  Address address_;
  std::shared_mutex mutex_;
  std::optional<Reporter> reporter_;

  net::ConnectionTable table_{kMaxConnections};
  net::EventLoop loop_{"metrics"};
  // These three belong to the loop's thread.
  std::list<Exchange> exchanges_;
  std::optional<net::Acceptor> acceptor_;
  bool is_gathering_ = false;
  ThreadPool gathering_{"gather metrics", 1};
};

}  // namespace slicegate::telemetry
