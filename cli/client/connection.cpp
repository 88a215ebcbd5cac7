#include "cli/client/connection.h"

#include <fcntl.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>

#include "util/address.h"
#include "util/data_files.h"
#include "util/error.h"

namespace slicegate::client {
namespace {

std::string read_pem(const std::string& path) { return path.empty() ? "" : read_file(path); }

}  // namespace

Connection::Connection(const Target& given) {
  // gRPC's own log is silenced, since a call's status carries the same information.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) gpr_set_log_function([](gpr_log_func_args*) {});
  const Target target = given.with_environment();
  if (target.data.empty() && (target.server.empty() || target.token_file.empty())) {
    throw Error(Fault::invalid,
                "say which daemon: --data DIR for one on this machine, or else --server HOST:PORT "
                "and --token-file FILE");
  }
  if (target.certificate.empty() != target.key.empty()) {
    throw Error(Fault::invalid, "mutual TLS needs both --client-cert and --client-key");
  }
  const bool asks_for_tls = !target.ca.empty() || !target.certificate.empty();
  bool is_local = true;
  if (target.server.empty()) {
    shown_address_ = address_ = local_endpoint(target.data, "grpc");
    if (!asks_for_tls) prefer_local_socket(target.data);
  } else {
    shown_address_ = address_ = target.server;
    is_local = Address::resolve(target.server).is_loopback();
  }
  authorization_ =
      "Bearer " + read_token(target.token_file.empty() ? Path(target.data) / data_files::kAdminToken
                                                       : Path(target.token_file));

  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(64 << 20);
  // A call to a daemon that is frozen, or whose machine has vanished, fails within 20 seconds.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Otherwise a new connection would inherit the reconnection delay of an earlier one.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (is_local) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (!target.server_name.empty()) arguments.SetSslTargetNameOverride(target.server_name);
  const bool uses_tls = asks_for_tls || (!is_local && !target.plaintext);
  channel_ = grpc::CreateCustomChannel(
      address_,
      uses_tls ? grpc::SslCredentials(
                     {read_pem(target.ca), read_pem(target.key), read_pem(target.certificate)})
               : grpc::InsecureChannelCredentials(),
      arguments);
}

// A daemon with TLS on also listens on a socket in its folder.
void Connection::prefer_local_socket(const Path& data) {
  if (!std::filesystem::exists(data / data_files::kLocalSocket)) return;
  folder_ = open_file(data, O_RDONLY | O_DIRECTORY);
  address_ = "unix:" + data_files::local_socket(folder_.get()).string();
}

std::unique_ptr<grpc::ClientContext> Connection::context() const {
  auto context = std::make_unique<grpc::ClientContext>();
  context->AddMetadata("authorization", authorization_);
  return context;
}

void Connection::check(const grpc::Status& status) const {
  if (status.ok()) return;
  if (status.error_code() == grpc::UNAUTHENTICATED) {
    throw Error(
        Fault::invalid,
        "the daemon does not know this token, or it is revoked or has expired; check --token-file");
  }
  if (status.error_code() == grpc::UNAVAILABLE && channel_->GetState(false) != GRPC_CHANNEL_READY) {
    throw Error(Fault::unavailable,
                "cannot reach the daemon at {} ({}); check that it is running, and if it uses TLS, "
                "--ca and --client-cert",
                shown_address_, status.error_message());
  }
  throw Error(Fault::unavailable, "{}",
              status.error_message().empty() ? "the call was cut off" : status.error_message());
}

bool is_transient(const grpc::Status& status) {
  constexpr std::array kCodes{grpc::UNAVAILABLE, grpc::CANCELLED,         grpc::INTERNAL,
                              grpc::UNKNOWN,     grpc::DEADLINE_EXCEEDED, grpc::RESOURCE_EXHAUSTED};
  return std::ranges::count(kCodes, status.error_code()) > 0;
}

}  // namespace slicegate::client
