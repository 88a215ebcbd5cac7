// The daemon's state at one moment. The metrics and the status call both show this snapshot.
#pragma once

#include "server/journal/feed.h"
#include "server/pipeline/downlink_sender.h"
#include "server/pipeline/interfaces.h"
#include "util/files.h"

namespace slicegate::service {

// The settings that the status reports. They do not change while the daemon runs.
struct Facts {
  std::string_view isa, engine;
  bool constant_time;
  Path data_folder;
  std::size_t max_metrics_groups;  // how many groups may have series of their own
};

struct UdpStats {
  std::string_view backend;
  Address address;
  std::uint64_t datagrams, kernel_drops, unsent_replies;
};

// The gRPC server keeps these up to date.
struct ApiCounters {
  std::atomic<std::uint64_t> connections = 0, calls = 0, memory_bytes = 0;
  std::atomic<std::uint64_t> refused_unauthenticated = 0, refused_over_limit = 0;

  std::atomic<std::int64_t> certificate_expires_at_us = 0;  // 0 without TLS
  std::atomic<bool> tls_files_are_valid = true;
};

inline constexpr std::array<std::string_view, 6> kEngineNames{"table",    "vperm",  "bitslice",
                                                              "hardware", "scalar", "vector"};

// Returns the engine's place in kEngineNames. Both bitslice engines go by one name outside the
// crypto library.
constexpr std::size_t name_index(crypto::Engine engine) {
  return static_cast<std::size_t>(engine) - (engine >= crypto::Engine::wide ? 1 : 0);
}

// The blocks that were processed with one cipher.
struct CipherWork {
  // By the engine's name. It is unset for an engine that the cipher does not have.
  std::array<std::optional<std::uint64_t>, kEngineNames.size()> blocks;
  std::uint64_t from_stored_keys, from_sliced_schedule;
};

struct ConsumerStats {
  std::string name;
  journal::Sequence position;
  // The lag counts messages of all groups. A limited caller gets none, nor does a consumer of
  // downlinks.
  std::optional<std::uint64_t> lag;
};

struct GroupStats {
  std::string name;
  std::optional<Duration> silent_after;
  std::uint64_t devices, silent;
  std::uint64_t messages;  // since the daemon started
};

struct DownlinkStats {
  std::int64_t open;
  keystore::StateCounts changes;
  pipeline::DownlinkSender::Sent sent;
};

struct TokenExpiry {
  std::string name;
  Time at;
};

std::vector<ConsumerStats> consumer_stats(const journal::Feed& feed);

struct Stats {
  Facts facts;
  Time started_at;
  std::optional<std::string> unready_reason;
  UdpStats udp;
  const ApiCounters* api;
  pipeline::PipelineStats pipeline;
  journal::Extent journal;
  std::vector<ConsumerStats> consumers;
  std::filesystem::space_info disk;
  std::array<double, frame::kVerdictNames.size()> frames_per_second;
  std::array<CipherWork, crypto::kAllCipherCount> work;
  double cpu_seconds;
  std::uint64_t resident_bytes;
  std::vector<pipeline::ReplicaStats> replicas{};  // only in the status of a cluster
  // In a limited caller's status, these are its groups. Otherwise they are those for the metrics.
  std::vector<GroupStats> groups{};
  std::vector<TokenExpiry> token_expiries{};
  DownlinkStats downlinks{};
  bool is_limited = false;  // whether the counts of the whole daemon are left out
};

}  // namespace slicegate::service
