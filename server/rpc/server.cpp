#include "server/rpc/server.h"

#include <malloc.h>
#include <sys/resource.h>

#include <deque>

#include "server/net/acceptor.h"
#include "server/rpc/services.h"
#include "server/rpc/transport/connection_group.h"
#include "util/error.h"
#include "util/log.h"

namespace slicegate::rpc {
namespace {

using namespace std::chrono_literals;

constexpr auto kStopTimeout = 2s;
// Once calls need this much less than they did, free memory goes back to the system.
constexpr std::size_t kWorthTrimmingBytes = 32 << 20;

// The rest of the descriptors are for the journal, the keystore, backups, UDP and the metrics.
std::size_t connection_limit(std::size_t wanted) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const std::size_t kept = std::min<std::size_t>(files.rlim_cur / 2, 2048);
  if (files.rlim_cur - kept >= wanted) return wanted;
  log(Level::info,
      "the API takes {} connections, not {}, since this process may open only {} files",
      files.rlim_cur - kept, wanted, files.rlim_cur);
  return files.rlim_cur - kept;
}

}  // namespace

class Server::Running {
 public:
  Running(const Settings& settings, Services& services, service::ApiCounters& counters)
      : counters_(counters),
        tls_(settings.tls),
        router_(services, settings.limits, settings.workers, counters),
        table_(connection_limit(settings.limits.connections), &counters.connections) {
    for (const auto add :
         {add_ingest_service, add_message_service, add_cipher_service, add_device_service,
          add_downlink_service, add_admin_service, add_health_service, add_reflection_service}) {
      add(router_, services);
    }
    while (groups_.size() <= settings.workers / 4) groups_.emplace_back(router_, table_);
    if (tls_ == nullptr) return;
    counters_.certificate_expires_at_us = to_micros(tls_->expires_at());
    reloading_.emplace("TLS", 1s, [this] { reload_tls(); });
  }

  ~Running() {
    accepting_loop().run_and_wait([&] { acceptors_.clear(); });
    router_.set_stopping();
    for (ConnectionGroup& group : groups_) group.drain();
    const auto deadline = net::Steady::now() + kStopTimeout;
    for (ConnectionGroup& group : groups_) {
      while (group.has_calls() && net::Steady::now() < deadline) std::this_thread::sleep_for(5ms);
      group.close();
    }
    router_.join();
  }

  void accept_from(Descriptor listener, const net::TlsContext* tls) {
    accepting_loop().run_and_wait([&] {
      acceptors_.emplace_back(accepting_loop(), std::move(listener), table_,
                              [this, tls](auto entry, const Address& peer) {
                                groups_[accepted_++ % groups_.size()].add(std::move(entry), peer,
                                                                          tls);
                              });
    });
  }

 private:
  net::EventLoop& accepting_loop() { return groups_.front().loop(); }

  void reload_tls() {
    try {
      tls_->reload();
    } catch (const Error& error) {
      counters_.tls_files_are_valid = false;
      throw Error(error.fault(), "{}; the earlier certificate stays in use", error.what());
    }
    counters_.tls_files_are_valid = true;
    counters_.certificate_expires_at_us = to_micros(tls_->expires_at());
  }

  void trim_memory() {
    const std::size_t peak = router_.budget().take_peak_bytes();
    highest_bytes_ = std::max(highest_bytes_, peak);
    if (highest_bytes_ - peak < kWorthTrimmingBytes) return;
    malloc_trim(0);
    highest_bytes_ = peak;
  }

  service::ApiCounters& counters_;
  net::TlsContext* const tls_;
  Router router_;
  net::ConnectionTable table_;
  std::deque<ConnectionGroup> groups_;
  std::deque<net::Acceptor> acceptors_;
  std::size_t accepted_ = 0;
  std::size_t highest_bytes_ = 0;  // since memory was last trimmed
  PeriodicTask trimming_{"trim memory", 1s, [this] { trim_memory(); }};
  std::optional<PeriodicTask> reloading_;
};

Server::Server(const Settings& settings, Services& services, service::ApiCounters& counters) {
  net::TcpListener listener = net::listen_on_tcp("gRPC", "--grpc", settings.address);
  address_ = listener.address;
  running_ = std::make_unique<Running>(settings, services, counters);
  running_->accept_from(std::move(listener.socket), settings.tls);
  if (settings.local_socket.empty()) return;
  running_->accept_from(net::listen_on_path(settings.local_socket), nullptr);
}

Server::~Server() = default;

}  // namespace slicegate::rpc
