#include "server/daemon/daemon.h"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

#include "crypto/self_test.h"
#include "server/daemon/given_key.h"
#include "server/daemon/node.h"
#include "server/daemon/service_notifier.h"
#include "server/rpc/server.h"
#include "server/telemetry/http.h"
#include "server/telemetry/metrics.h"
#include "server/udp/listeners.h"
#include "util/error.h"
#include "util/log.h"
#include "util/text.h"

namespace slicegate::daemon {
namespace {

namespace fs = std::filesystem;

// Returns the signals that stop the daemon, which every thread from now on blocks.
sigset_t prepare_process() {
  umask(077);
  // Keys pass through gRPC's buffers and the stacks too, so there is no safe core dump.
  prctl(PR_SET_DUMPABLE, 0);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  // After one large call, malloc would otherwise keep up to 64 MiB free for each thread.
  mallopt(M_MMAP_THRESHOLD, 5 << 20);
  mallopt(M_TRIM_THRESHOLD, 5 << 20);
  for (const int ignored : {SIGPIPE, SIGXFSZ, SIGHUP}) std::signal(ignored, SIG_IGN);
  sigset_t stopping;
  sigemptyset(&stopping);
  for (const int stop : {SIGTERM, SIGINT}) {
    sigaddset(&stopping, stop);
    std::signal(stop, SIG_DFL);
  }
  pthread_sigmask(SIG_BLOCK, &stopping, nullptr);
  return stopping;
}

void check_transport(const Options& options) {
  const net::TlsFiles& tls = options.tls;
  if (tls.certificate.empty() != tls.key.empty() || (!tls.is_on() && !tls.client_ca.empty())) {
    throw Error(Fault::invalid, "TLS needs both --tls-cert and --tls-key");
  }
  if (options.grpc.is_loopback() || tls.is_on() || options.mesh_provides_tls) return;
  throw Error(Fault::invalid,
              "gRPC on {} would carry tokens and keys in the clear; give --tls-cert and --tls-key, "
              "or --mesh-provides-tls if a service mesh encrypts it",
              options.grpc.text());
}

std::string_view engine_name(const Options& options) {
  const auto forced = static_cast<std::size_t>(options.engine);
  return forced == 0 ? "auto" : service::kEngineNames.at(forced - 1);
}

crypto::Planner make_planner(const Options& options) {
  crypto::PlannerSettings settings{.target = options.target,
                                   .constant_time = options.constant_time};
  for (const crypto::Engine engine : crypto::kAllEngines) {
    if (service::kEngineNames[service::name_index(engine)] == engine_name(options)) {
      settings.engines.push_back(engine);
    }
  }
  try {
    crypto::Planner planner(settings);
    crypto::self_test(planner);
    return planner;
  } catch (const std::invalid_argument& error) {
    throw Error(Fault::invalid, "--engine {} cannot be used: {}; choose another, or auto",
                engine_name(options), error.what());
  }
}

service::Facts facts_of(const Options& options, const crypto::Planner& planner) {
  return {crypto::name(planner.target()), engine_name(options), options.constant_time, options.data,
          options.max_metrics_groups};
}

// The parts that refer to the node's pipelines, which must stop in this order.
struct Traffic {
  Traffic(Node& served, const crypto::Planner& planner, std::span<const udp::Socket> sockets,
          telemetry::HttpServer& http_server, const Options& options)
      : node(served),
        backend(node.backend()),
        listeners(sockets, options.udp_backend, backend.ingest),
        monitor(facts_of(options, planner), backend, listeners, api),
        http(http_server) {}
  Traffic(const Traffic&) = delete;
  Traffic& operator=(const Traffic&) = delete;
  ~Traffic() {
    listeners.stop();
    node.stop();
    http.show(std::nullopt);
  }

  Node& node;
  const service::Backend backend;
  udp::Listeners listeners;
  service::ApiCounters api;
  service::Monitor monitor;
  telemetry::HttpServer& http;
};

// Returns null if the daemon is told to stop while it waits for its cluster.
std::unique_ptr<Node> open_node(DataFolder& folder, const Options& options,
                                const crypto::Planner& planner, const sigset_t& stopping) {
  if (!options.cluster.is_on()) return open_single(folder, options, planner);
  return join_cluster(folder, options, planner, [&](Duration time) {
    const timespec timeout{0, std::chrono::nanoseconds(time).count()};
    return sigtimedwait(&stopping, nullptr, &timeout) < 0;
  });
}

}  // namespace

void serve(const Options& options) {
  const auto started = std::chrono::steady_clock::now();
  const sigset_t stopping = prepare_process();
  ServiceNotifier notifier;
  check_transport(options);
  std::optional<net::TlsContext> tls;
  if (options.tls.is_on()) tls.emplace(options.tls);
  const crypto::Planner planner = make_planner(options);

  std::optional<SecretKey> given_key;
  try {
    given_key = read_given_sealing_key(options);
  } catch (const Interrupted&) {
    return log(Level::info, "stopping");
  }
  DataFolder folder(options.data, std::move(given_key));
  const Path endpoints = folder / data_files::kEndpoints;
  fs::remove(endpoints);
  fs::remove(folder / data_files::kLocalSocket);
  const auto sockets =
      udp::Socket::open(options.udp, options.udp_buffer_bytes, options.udp_threads);
  telemetry::HttpServer http(options.metrics);
  require_free_port("gRPC", "--grpc", options.grpc);

  const std::unique_ptr<Node> node = open_node(folder, options, planner, stopping);
  if (!node) return log(Level::info, "stopping");
  Traffic traffic(*node, planner, sockets, http, options);
  service::Services services(traffic.backend, traffic.monitor);
  // With this socket, commands that are given --data need no certificate.
  const Path local_socket =
      options.tls.is_on() ? data_files::local_socket(folder.descriptor()) : "";
  const rpc::Server server({options.grpc, tls ? &*tls : nullptr, local_socket, options.call_limits,
                            options.pipeline.workers},
                           services, traffic.api);

  http.show({{[&] { return traffic.monitor.unready_reason(); },
              [&] { return telemetry::metrics_text(traffic.monitor.stats()); }}});
  const service::UdpStats udp = traffic.listeners.stats();
  node->write_endpoints(
      endpoints, fmt::format(R"({{"udp": "{}", "grpc": "{}", "metrics": "{}"}})"
                             "\n",
                             udp.address.reachable().text(), server.address().reachable().text(),
                             http.address().reachable().text()));
  log(Level::info, "slicegate {} is ready after {}: {}, {}; UDP {} ({}), gRPC {}{}, metrics {}",
      SLICEGATE_VERSION,
      format_duration(
          std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - started)),
      count_of(traffic.backend.health.stats().devices, "device"), crypto::name(planner.target()),
      udp.address.text(), udp.backend, server.address().text(), options.tls.is_on() ? " (TLS)" : "",
      http.address().text());
  notifier.ready();

  int received = 0;
  sigwait(&stopping, &received);
  notifier.stopping();
  log(Level::info, "stopping");
  traffic.monitor.set_stopping();
  std::error_code ignored;
  fs::remove(endpoints, ignored);
  node->prepare_to_stop();
}

}  // namespace slicegate::daemon
