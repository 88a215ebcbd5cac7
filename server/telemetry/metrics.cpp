#include "server/telemetry/metrics.h"

#include "server/telemetry/metrics_page.h"

namespace slicegate::telemetry {
namespace {

void add_frames(MetricsPage& page, const service::Stats& stats) {
  page.family("slicegate_frames_total", "Frames, by verdict.");
  for (std::size_t i = 0; i < stats.pipeline.frames.size(); ++i) {
    page.add(stats.pipeline.frames[i], {{"verdict", frame::kVerdictNames[i]}});
  }
  const pipeline::Counters& counters = *stats.pipeline.counters;
  page.family("slicegate_batches_total", "Batches of frames.").add(counters.batches);
  page.family("slicegate_key_derivations_total",
              "Traffic keys derived for frames outside their device's cached segment.")
      .add(counters.derivations);
  page.family("slicegate_raw_items_total", "Items of Decrypt and Encrypt calls.")
      .add(counters.raw_items_ok, {{"result", "ok"}})
      .add(counters.raw_items_refused, {{"result", "refused"}});
  page.family("slicegate_udp_datagrams_total", "Datagrams received.").add(stats.udp.datagrams);
  page.family("slicegate_udp_kernel_drops_total", "Datagrams that found the socket's buffer full.")
      .add(stats.udp.kernel_drops);
  page.family("slicegate_udp_unsent_replies_total", "Replies that the kernel would not send.")
      .add(stats.udp.unsent_replies);
}

void add_engines(MetricsPage& page, const service::Stats& stats) {
  page.family("slicegate_blocks_total", "Cipher blocks, by the engine that did them.");
  for (const crypto::Cipher cipher : crypto::kAllCiphers) {
    const auto& blocks = stats.work[static_cast<std::size_t>(cipher)].blocks;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (!blocks[i]) continue;
      page.add(*blocks[i],
               {{"cipher", crypto::name(cipher)}, {"engine", service::kEngineNames[i]}});
    }
  }
  page.family("slicegate_key_feed_blocks_total",
              "Cipher blocks, by whether stored round keys or a bitsliced schedule fed them.");
  // AES and Ascon have neither.
  for (const crypto::Cipher cipher : crypto::kCiphers) {
    const service::CipherWork& work = stats.work[static_cast<std::size_t>(cipher)];
    page.add(work.from_stored_keys, {{"cipher", crypto::name(cipher)}, {"feed", "stored"}})
        .add(work.from_sliced_schedule, {{"cipher", crypto::name(cipher)}, {"feed", "schedule"}});
  }
}

void add_journal(MetricsPage& page, const service::Stats& stats) {
  const pipeline::Counters& counters = *stats.pipeline.counters;
  page.family("slicegate_journal_bytes", "Size of the journal's segments.")
      .add(stats.journal.bytes);
  page.family("slicegate_journal_messages", "Messages that the journal keeps.")
      .add(stats.journal.end - stats.journal.begin);
  page.family("slicegate_journal_writes_total", "Synced writes.").add(counters.commits);
  page.family("slicegate_journal_write_seconds_total", "Time spent sealing, writing and syncing.")
      .add(to_seconds(Duration(counters.commit_micros)));
  page.family("slicegate_checkpoints_total", "Checkpoints of the replay windows.")
      .add(counters.checkpoints);
  page.family("slicegate_consumer_lag_messages", "Messages after a consumer's position.");
  for (const auto& [name, position, lag] : stats.consumers) {
    if (lag) page.add(*lag, {{"consumer", name}});
  }
  page.family("slicegate_disk_free_bytes", "Free space under the data folder.")
      .add(stats.disk.available);
  page.family("slicegate_disk_size_bytes", "All space under the data folder.")
      .add(stats.disk.capacity);
}

void add_groups(MetricsPage& page, std::span<const service::GroupStats> groups) {
  const auto add = [&](const char* name, const char* help,
                       std::uint64_t service::GroupStats::* count) {
    page.family(name, help);
    for (const service::GroupStats& group : groups) page.add(group.*count, {{"group", group.name}});
  };
  add("slicegate_group_devices", "Devices with a live key, by group.",
      &service::GroupStats::devices);
  add("slicegate_group_silent_devices",
      "Devices with no frame within their group's --silent-after.", &service::GroupStats::silent);
  add("slicegate_group_messages_total", "Messages stored, by group.",
      &service::GroupStats::messages);
}

void add_downlinks(MetricsPage& page, const service::DownlinkStats& downlinks) {
  page.family("slicegate_downlinks_open", "Downlinks that are queued or sent.").add(downlinks.open);
  page.family("slicegate_downlinks_total", "Downlinks that have entered a state.");
  for (std::size_t i = 0; i < downlinks.changes.size(); ++i) {
    page.add(downlinks.changes[i], {{"state", keystore::kDownlinkStateNames[i]}});
  }
  page.family("slicegate_downlink_transmissions_total", "Downlink frames sent, including repeats.")
      .add(downlinks.sent.data, {{"type", "data"}})
      .add(downlinks.sent.keys, {{"type", "key"}});
}

void add_api(MetricsPage& page, const service::ApiCounters& api) {
  page.family("slicegate_api_connections", "Open gRPC connections.").add(api.connections);
  page.family("slicegate_api_calls", "Open calls and streams that have a token.").add(api.calls);
  page.family("slicegate_api_memory_bytes", "What calls have reserved of --call-memory.")
      .add(api.memory_bytes);
  page.family("slicegate_api_refused_calls_total", "Calls refused for their token, or at a limit.")
      .add(api.refused_unauthenticated, {{"reason", "unauthenticated"}})
      .add(api.refused_over_limit, {{"reason", "limit"}});
  if (api.certificate_expires_at_us == 0) return;
  page.family("slicegate_tls_certificate_expiry_timestamp_seconds",
              "When the first certificate of the chain in use expires, since 1970.")
      .add(to_seconds(Duration(api.certificate_expires_at_us)));
  page.family("slicegate_tls_files_valid", "0 while the TLS files cannot replace those in use.")
      .add(api.tls_files_are_valid);
}

void add_cluster(MetricsPage& page, const pipeline::ClusterStats& cluster_stats) {
  page.family("slicegate_cluster_replicas", "Live replicas, as this one sees them.")
      .add(cluster_stats.replicas);
  page.family("slicegate_cluster_partitions", "All partitions.").add(cluster_stats.partitions);
  page.family("slicegate_cluster_unserved_partitions", "Partitions that no live replica serves.")
      .add(cluster_stats.unserved_partitions);
  page.family("slicegate_cluster_own_partitions", "Partitions that this replica serves.")
      .add(cluster_stats.own_partitions);
  page.family("slicegate_cluster_own_devices", "Devices in the partitions that it serves.")
      .add(cluster_stats.own_devices);
  page.family("slicegate_cluster_forwarded_frames_total", "Frames sent on to other replicas.")
      .add(cluster_stats.forwarded_frames);
  page.family("slicegate_cluster_standby_partitions",
              "Partitions that it has ready for a failover.")
      .add(cluster_stats.standby_partitions);
  page.family("slicegate_cluster_failovers_total", "Times that another replica stopped answering.")
      .add(cluster_stats.failovers);
  page.family("slicegate_cluster_retried_frames_total", "Frames that were held and sent again.")
      .add(cluster_stats.retried_frames);
  page.family("slicegate_cluster_out_of_space", "1 while frames are paused because NATS is full.")
      .add(cluster_stats.is_out_of_space);
}

}  // namespace

std::string metrics_text(const service::Stats& stats) {
  MetricsPage page;
  page.family("slicegate_info", "The release, and what it runs on.")
      .add(1, {{"version", SLICEGATE_VERSION},
               {"isa", stats.facts.isa},
               {"engine", stats.facts.engine},
               {"udp_backend", stats.udp.backend}});
  page.family("slicegate_ready", "1 while frames can be accepted.").add(!stats.unready_reason);
  page.family("slicegate_devices", "Devices with a live key.").add(stats.pipeline.devices);
  add_frames(page, stats);
  add_engines(page, stats);
  add_journal(page, stats);
  add_groups(page, stats.groups);
  add_downlinks(page, stats.downlinks);
  add_api(page, *stats.api);
  page.family("slicegate_token_expiry_timestamp_seconds", "When a token expires, since 1970.");
  for (const auto& [name, at] : stats.token_expiries)
    page.add(to_seconds(at.time_since_epoch()), {{"token", name}});
  if (stats.pipeline.cluster_stats) add_cluster(page, *stats.pipeline.cluster_stats);
  page.family("process_cpu_seconds_total", "User and system time.").add(stats.cpu_seconds);
  page.family("process_resident_memory_bytes", "Resident memory.").add(stats.resident_bytes);
  page.family("process_start_time_seconds", "Since 1970.")
      .add(to_seconds(stats.started_at.time_since_epoch()));
  return page.text();
}

}  // namespace slicegate::telemetry
