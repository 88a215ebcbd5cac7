#include "server/rpc/server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>

#include "server/rpc/services.h"
#include "util/error.h"
#include "util/log.h"

namespace slicegate::rpc {
namespace {

using namespace std::chrono_literals;

// Above what the guard lets run, so that health checks find a thread.
constexpr int kMaxThreads = 5 * Guard::kMaxCallsPerRole;
// With fewer, gRPC starts and ends a thread for nearly every call.
constexpr int kIdleThreads = 64;

// Any stranger can make gRPC log a failed handshake.
void log_from_grpc(gpr_log_func_args* entry) {
  static std::atomic<std::int64_t> quiet_until = 0;
  const Time now = system_time();
  const bool is_heard = entry->severity == GPR_LOG_SEVERITY_ERROR && to_micros(now) >= quiet_until;
  if (is_heard) quiet_until = to_micros(now + 10s);
  log(is_heard ? Level::warning : Level::debug, "gRPC: {}", entry->message);
}

void set_limits(grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(Call::kMaxMessageBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kIdleThreads);
  // Otherwise a second daemon would share the port in silence.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // A subscriber that has vanished gives its thread back, and a live one may ping a quiet stream.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 5'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
}

}  // namespace

struct Server::Running {
  Guard guard;
  std::vector<std::unique_ptr<grpc::Service>> services{};
  std::unique_ptr<grpc::Server> server{};
  std::optional<Chore> health{};
};

Server::Server(const Settings& settings, Parts& parts)
    : address_(settings.address), running_(new Running{Guard(parts.tokens, parts.core)}) {
  gpr_set_log_function(log_from_grpc);
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  grpc::ServerBuilder builder;
  set_limits(builder);
  int port = 0;
  builder.AddListeningPort(address_.text(), credentials_from(settings.tls), &port);
  if (!settings.local_socket.empty()) {
    builder.AddListeningPort("unix:" + settings.local_socket.string(),
                             grpc::InsecureServerCredentials());
  }
  for (const auto make : {make_ingest_service, make_message_service, make_cipher_service,
                          make_device_service, make_admin_service}) {
    builder.RegisterService(running_->services.emplace_back(make(parts, running_->guard)).get());
  }
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> interceptors;
  interceptors.push_back(make_reflection_guard(running_->guard));
  builder.experimental().SetInterceptorCreators(std::move(interceptors));

  running_->server = builder.BuildAndStart();
  if (!running_->server) {
    require_free_port("gRPC", "--grpc", address_);
    throw Error(Fault::unavailable, "cannot listen for gRPC on {}; --log-level debug says why",
                address_.text());
  }
  address_.port = static_cast<std::uint16_t>(port);

  grpc::HealthCheckServiceInterface* health = running_->server->GetHealthCheckService();
  for (const char* name : {"Ingest", "Message", "Cipher", "Device", "Admin"}) {
    health->SetServingStatus(fmt::format("slicegate.v1.{}Service", name), true);
  }
  running_->health.emplace("health", 1s,
                           [health, &monitor = parts.monitor, was_ready = true]() mutable {
                             if (monitor.is_ready() == was_ready) return;
                             was_ready = !was_ready;
                             for (const char* name : {"", "slicegate.v1.IngestService"})
                               health->SetServingStatus(name, was_ready);
                           });
}

Server::~Server() {
  running_->health.reset();
  running_->server->GetHealthCheckService()->Shutdown();
  running_->guard.set_stopping();
  running_->server->Shutdown(std::chrono::system_clock::now() + 2s);
}

}  // namespace slicegate::rpc
