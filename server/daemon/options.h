// A daemon's settings. docs/configuration.md explains each.
#pragma once

#include "server/cluster/settings.h"
#include "server/journal/log.h"
#include "server/net/tls_context.h"
#include "server/pipeline/pipeline.h"
#include "server/rpc/transport/limits.h"
#include "server/udp/listener.h"

namespace slicegate::daemon {

// After the first, these are in the order of service::kEngineNames.
enum class EngineChoice : std::uint8_t {
  automatic,
  table,
  vperm,
  bitslice,
  hardware,
  scalar,
  vector
};

struct Options {
  Path data;
  Address udp, grpc, metrics;
  std::size_t max_metrics_groups = 200;

  EngineChoice engine = EngineChoice::automatic;
  std::optional<crypto::Target> target;
  bool constant_time = false;

  udp::Backend udp_backend = udp::Backend::automatic;
  std::uint64_t udp_buffer_bytes = 16 << 20;
  std::size_t udp_threads = 1;
  pipeline::Settings pipeline;
  rpc::Limits call_limits;
  journal::Retention retention;
  cluster::Settings cluster;

  Path sealing_key_file, bootstrap_token_file;
  std::string sealing_key_command;
  Duration sealing_key_timeout{};
  net::TlsFiles tls;
  bool mesh_provides_tls = false;
};

}  // namespace slicegate::daemon
