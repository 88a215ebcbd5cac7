#include "server/cluster/peer_messages.h"

namespace slicegate::cluster {
namespace {

void encode_source(const Address& source, peer::Source& message) {
  message.set_ip(source.ip.data(), source.ip.size());
  message.set_port(source.port);
}

std::string encode_header(const std::optional<frame::Header>& header) {
  if (!header) return {};
  std::array<std::uint8_t, frame::kHeaderBytes> bytes;
  header->write(bytes.data());
  return std::string(as_text(bytes));
}

std::optional<frame::Header> decode_header(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  require_well_formed(bytes.size() == frame::kHeaderBytes);
  return frame::Header::read(as_bytes(bytes).data());
}

frame::Verdict decode_verdict(std::uint32_t number) {
  require_well_formed(number < frame::kVerdictNames.size());
  return static_cast<frame::Verdict>(number);
}

}  // namespace

void require_well_formed(bool holds) {
  if (!holds) throw Error(Fault::unavailable, "another replica sent a malformed message");
}

Address decode_address(std::string_view ip, std::uint32_t port) {
  Address address{.port = static_cast<std::uint16_t>(port)};
  copy_bytes(as_bytes(ip.substr(0, address.ip.size())), address.ip.data());
  return address;
}

void encode(const pipeline::Refusal& refusal, peer::Refusal& message) {
  message.set_verdict(static_cast<std::uint32_t>(refusal.verdict));
  message.set_at_us(to_micros(refusal.at));
  message.set_header(encode_header(refusal.header));
  encode_source(refusal.source, *message.mutable_source());
  message.set_count(refusal.count);
  if (refusal.group) message.set_group(*refusal.group);
}

pipeline::Refusal decode(const peer::Refusal& message) {
  pipeline::Refusal refusal{decode_verdict(message.verdict()), from_micros(message.at_us()),
                            decode_header(message.header()),
                            decode_address(message.source().ip(), message.source().port()),
                            message.count()};
  if (message.has_group()) refusal.group = static_cast<keystore::GroupNumber>(message.group());
  return refusal;
}

void encode(const pipeline::Activity& activity, peer::Activity& message) {
  if (activity.last_refusal) encode(*activity.last_refusal, *message.mutable_last_refusal());
  if (const auto& at = activity.last_successful_call)
    message.set_last_successful_call_us(to_micros(*at));
  if (const auto& call = activity.last_failed_call) {
    message.set_last_failed_call_us(to_micros(call->at));
    message.set_last_failed_status(static_cast<std::uint32_t>(call->status));
  }
  if (!activity.highest_counter) return;
  message.set_highest_counter(*activity.highest_counter);
  message.set_last_seen_us(to_micros(activity.last_seen));
  message.set_missed(activity.gaps.missed);
  message.set_jumps(activity.gaps.jumps);
  message.set_has_listened(activity.has_listened);
  encode_source(activity.source, *message.mutable_source());
}

pipeline::Activity decode(const peer::Activity& message) {
  pipeline::Activity activity{
      .last_seen = from_micros(message.last_seen_us()),
      .source = decode_address(message.source().ip(), message.source().port()),
      .gaps = {message.missed(), message.jumps()},
      .has_listened = message.has_listened()};
  if (message.has_highest_counter()) activity.highest_counter = message.highest_counter();
  if (message.has_last_refusal()) activity.last_refusal = decode(message.last_refusal());
  if (message.has_last_successful_call_us()) {
    activity.last_successful_call = from_micros(message.last_successful_call_us());
  }
  if (message.has_last_failed_call_us()) {
    activity.last_failed_call = {static_cast<pipeline::ItemStatus>(message.last_failed_status()),
                                 from_micros(message.last_failed_call_us())};
  }
  return activity;
}

void encode(const pipeline::Inspection& inspection, peer::Inspection& message) {
  message.set_verdict(static_cast<std::uint32_t>(inspection.verdict));
  message.set_explanation(inspection.explanation);
  message.set_header(encode_header(inspection.header));
}

pipeline::Inspection decode(const peer::Inspection& message) {
  return {decode_verdict(message.verdict()), message.explanation(),
          decode_header(message.header())};
}

void encode(const pipeline::ReplicaStats& stats, peer::Status& message) {
  message.set_host(stats.host);
  if (stats.unready_reason) message.set_unready_reason(*stats.unready_reason);
  message.mutable_frames()->Add(stats.frames.begin(), stats.frames.end());
  message.mutable_frames_per_second()->Add(stats.frames_per_second.begin(),
                                           stats.frames_per_second.end());
  message.set_udp_kernel_drops(stats.udp_kernel_drops);
  message.set_resident_bytes(stats.resident_bytes);
  message.set_cpu_seconds(stats.cpu_seconds);
  message.mutable_group_messages()->insert(stats.group_messages.begin(),
                                           stats.group_messages.end());
}

// A later release may have more verdicts.
pipeline::ReplicaStats decode(const peer::Status& message) {
  pipeline::ReplicaStats stats{};
  stats.has_answered = true;
  stats.host = message.host();
  if (message.has_unready_reason()) stats.unready_reason = message.unready_reason();
  const int verdicts = std::min({static_cast<int>(stats.frames.size()), message.frames_size(),
                                 message.frames_per_second_size()});
  std::copy_n(message.frames().begin(), verdicts, stats.frames.begin());
  std::copy_n(message.frames_per_second().begin(), verdicts, stats.frames_per_second.begin());
  stats.udp_kernel_drops = message.udp_kernel_drops();
  stats.resident_bytes = message.resident_bytes();
  stats.cpu_seconds = message.cpu_seconds();
  for (const auto& [group, count] : message.group_messages()) {
    stats.group_messages[static_cast<keystore::GroupNumber>(group)] = count;
  }
  return stats;
}

}  // namespace slicegate::cluster
