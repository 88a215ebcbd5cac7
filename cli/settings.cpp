#include "cli/settings.h"

#include <algorithm>

#include "cli/arguments.h"
#include "server/cluster/partitions.h"
#include "util/cpu_count.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::cli {
namespace {

using namespace std::chrono_literals;
using Text = std::string_view;

template <class Enum>
Enum choose(Text text, const std::vector<Text>& names) {
  return static_cast<Enum>(parse_choice(text, names));
}

std::uint64_t size_of_at_least(Text text, std::uint64_t least) {
  if (const std::uint64_t bytes = parse_size(text); bytes >= least) return bytes;
  throw Error(Fault::invalid, "{} is too small; the least is {}", text, format_size(least));
}

Duration duration_within(Text text, Duration least, Duration most) {
  if (const Duration span = parse_duration(text); span >= least && span <= most) return span;
  throw Error(Fault::invalid, "{} is not from {} to {}", text, format_duration(least),
              format_duration(most));
}

// "auto" gives one thread per `cores_per_thread` available cores, from 1 to 16.
std::size_t parse_threads(Text text, std::size_t cores_per_thread) {
  if (text != "auto") return parse_whole(text, 1, 256);
  return std::clamp<std::size_t>(available_cpus() / cores_per_thread, 1, 16);
}

std::string parse_cluster_name(Text text) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  if (!text.empty() && text.size() <= 64 && std::ranges::all_of(text, fits))
    return std::string(text);
  throw Error(Fault::invalid, "a cluster's name is 1 to 64 letters, digits and dashes");
}

const Setting kSettings[]{
    {"data", "DIR", "", "The folder for all its state; made if need be",
     [](ServeOptions& o, Text text) { o.data = text; }},
    {"udp", "HOST:PORT", "127.0.0.1:5790", "Where devices and gateways send frames",
     [](ServeOptions& o, Text text) { o.udp = Address::resolve(text); }},
    {"grpc", "HOST:PORT", "127.0.0.1:5791", "The API",
     [](ServeOptions& o, Text text) { o.grpc = Address::resolve(text); }},
    {"metrics", "HOST:PORT", "127.0.0.1:5792", "/metrics, /healthz and /readyz",
     [](ServeOptions& o, Text text) { o.metrics = Address::resolve(text); }},
    {"metrics-groups", "N", "200", "Groups with series of their own; the rest are added up",
     [](ServeOptions& o, Text text) { o.max_metrics_groups = parse_whole(text, 0, 10'000); }},
    {"engine", "NAME", "auto",
     "auto, or for the ciphers that have it: table, vperm, bitslice, hardware, scalar or vector",
     [](ServeOptions& o, Text text) {
       o.engine = choose<daemon::EngineChoice>(
           text, {"auto", "table", "vperm", "bitslice", "hardware", "scalar", "vector"});
     }},
    {"isa", "NAME", "auto", "auto, scalar, ssse3, avx2, avx512 or neon",
     [](ServeOptions& o, Text text) { o.target = parse_isa(text); }},
    {"constant-time", "", "", "Never use the table engine",
     [](ServeOptions& o, Text text) { o.constant_time = parse_bool(text); }},
    {"udp-backend", "NAME", "auto", "auto, io_uring or recvmmsg",
     [](ServeOptions& o, Text text) {
       o.udp_backend = choose<udp::Backend>(text, {"auto", "io_uring", "recvmmsg"});
     }},
    {"udp-buffer", "SIZE", "16MiB", "Each socket's buffer, for bursts",
     [](ServeOptions& o, Text text) { o.udp_buffer_bytes = size_of_at_least(text, 16 << 10); }},
    {"udp-threads", "N", "auto",
     "Threads that receive, each with a socket; auto is an eighth of the cores",
     [](ServeOptions& o, Text text) { o.udp_threads = parse_threads(text, 8); }},
    {"workers", "N", "auto", "Threads that open frames; auto is half the cores, up to 16",
     [](ServeOptions& o, Text text) { o.pipeline.workers = parse_threads(text, 2); }},
    {"queue-size", "SIZE", "16MiB", "Frames in flight; past this they are overloaded",
     [](ServeOptions& o, Text text) {
       o.pipeline.queue_bytes = size_of_at_least(text, 2 * pipeline::Batch::kBytes);
     }},
    {"batch-delay", "TIME", "0", "Wait this long for a fuller batch",
     [](ServeOptions& o, Text text) { o.pipeline.batch_delay = duration_within(text, 0s, 10s); }},
    {"call-memory", "SIZE", "512MiB", "The memory of all gRPC calls together",
     [](ServeOptions& o, Text text) {
       o.call_limits.memory_bytes = size_of_at_least(text, 64 << 20);
     }},
    {"max-calls-per-token", "N", "256",
     "Open calls and streams of one token, for each of its roles",
     [](ServeOptions& o, Text text) {
       o.call_limits.calls_per_token = parse_whole(text, 1, 1'000'000);
     }},
    {"max-connections", "N", "4096", "gRPC connections; past this, idle ones are closed",
     [](ServeOptions& o, Text text) {
       o.call_limits.connections = parse_whole(text, 16, 1'000'000);
     }},
    {"retention-age", "TIME", "7d", "Remove messages older than this, read or not",
     [](ServeOptions& o, Text text) {
       o.retention.age = duration_within(text, 1s, std::chrono::days(36500));
     }},
    {"retention-size", "SIZE", "10GiB", "Remove the oldest messages past this size",
     [](ServeOptions& o, Text text) {
       o.cluster.retention_bytes = o.retention.bytes = size_of_at_least(text, 64 << 10);
     }},
    {"sealing-key-file", "FILE", "",
     "The key that seals the data; by default one kept in the folder",
     [](ServeOptions& o, Text text) { o.sealing_key_file = text; }},
    {"sealing-key-command", "COMMAND", "",
     "A shell command that prints that key, instead of a file",
     [](ServeOptions& o, Text text) { o.sealing_key_command = text; }},
    {"sealing-key-timeout", "TIME", "20s", "How long that command may take",
     [](ServeOptions& o, Text text) { o.sealing_key_timeout = duration_within(text, 1s, 1h); }},
    {"bootstrap-token-file", "FILE", "", "One more admin token, of your own making",
     [](ServeOptions& o, Text text) { o.bootstrap_token_file = text; }},
    {"tls-cert", "FILE", "", "The API's certificate chain, in PEM; read again when it changes",
     [](ServeOptions& o, Text text) { o.tls.certificate = text; }},
    {"tls-key", "FILE", "", "Its private key",
     [](ServeOptions& o, Text text) { o.tls.key = text; }},
    {"tls-client-ca", "FILE", "", "Require of clients a certificate that this one signed",
     [](ServeOptions& o, Text text) { o.tls.client_ca = text; }},
    {"mesh-provides-tls", "", "", "Allow the API beyond loopback without TLS of its own",
     [](ServeOptions& o, Text text) { o.mesh_provides_tls = parse_bool(text); }},
    {"nats-url", "URLS", "", "Be a replica of a cluster on these NATS servers, with commas between",
     [](ServeOptions& o, Text text) { o.cluster.nats.urls = nats::parse_urls(text); }},
    {"nats-credentials", "FILE", "", "A NATS user's .creds file",
     [](ServeOptions& o, Text text) { o.cluster.nats.credentials = text; }},
    {"nats-ca", "FILE", "", "Use TLS to NATS, and trust this authority",
     [](ServeOptions& o, Text text) { o.cluster.nats.ca = text; }},
    {"nats-cert", "FILE", "", "A client certificate for NATS",
     [](ServeOptions& o, Text text) { o.cluster.nats.certificate = text; }},
    {"nats-key", "FILE", "", "Its private key",
     [](ServeOptions& o, Text text) { o.cluster.nats.key = text; }},
    {"nats-copies", "N", "3", "How many NATS servers hold a new cluster's data",
     [](ServeOptions& o, Text text) { o.cluster.copies = parse_whole(text, 1, 5); }},
    {"cluster-name", "NAME", "slicegate", "What the cluster's streams and subjects start with",
     [](ServeOptions& o, Text text) { o.cluster.name = parse_cluster_name(text); }},
    {"cluster-partitions", "N", "16", "Into how many parts a new cluster divides its devices",
     [](ServeOptions& o, Text text) {
       o.cluster.partitions = parse_whole(text, 1, cluster::kMaxPartitions);
     }},
    {"no-standby", "", "", "Save memory by loading no partition in advance of a failover",
     [](ServeOptions& o, Text text) { o.cluster.has_standbys = !parse_bool(text); }},
    {"log-format", "NAME", "text", "text or json",
     [](ServeOptions& o, Text text) {
       o.log_format = choose<telemetry::LogFormat>(text, {"text", "json"});
     }},
    {"log-level", "NAME", "info", "debug, info, warning or error",
     [](ServeOptions& o, Text text) {
       o.log_level = choose<Level>(text, {"debug", "info", "warning", "error"});
     }},
};

}  // namespace

std::span<const Setting> settings() { return kSettings; }

}  // namespace slicegate::cli
