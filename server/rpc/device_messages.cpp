#include "server/rpc/device_messages.h"

#include "keystore/key_file/values.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::rpc {
namespace {

void add_findings(std::span<const keystore::Finding> findings,
                  google::protobuf::RepeatedPtrField<v1::Finding>& messages) {
  for (const auto& [line, text] : findings) {
    v1::Finding& message = *messages.Add();
    message.set_line(line);
    message.set_text(text);
  }
}

void describe(const keystore::Version& version, const pipeline::Activity& activity,
              v1::KeyVersion& message) {
  message.set_key_version(version.number);
  message.set_cipher(std::string(crypto::name(version.cipher)));
  message.set_key_check(version.check.data(), version.check.size());
  message.set_created_at_us(to_micros(version.created_at));
  message.set_block_order(version.block_order == crypto::BlockOrder::reversed
                              ? v1::BLOCK_ORDER_REVERSED
                              : v1::BLOCK_ORDER_STANDARD);
  message.set_pending(version.over_the_air && !activity.highest_counter);
  if (version.floor) message.set_floor(*version.floor);
  if (version.retires_at) message.set_retires_at_us(to_micros(*version.retires_at));
  if (!activity.highest_counter) return;
  message.set_last_counter(*activity.highest_counter);
  message.set_last_seen_us(to_micros(activity.last_seen));
  if (activity.source.port != 0) message.set_last_source(activity.source.text());
}

// Keeps the latest of each event, over the device's key versions.
void add_last_events(const pipeline::Activity& activity, v1::Device& message) {
  if (const auto& refusal = activity.last_refusal;
      refusal && to_micros(refusal->at) >= message.last_refusal().at_us()) {
    message.mutable_last_refusal()->set_verdict(to_message(refusal->verdict));
    message.mutable_last_refusal()->set_at_us(to_micros(refusal->at));
  }
  if (const auto& at = activity.last_successful_call) {
    message.set_last_successful_call_us(
        std::max(to_micros(*at), message.last_successful_call_us()));
  }
  if (const auto& call = activity.last_failed_call;
      call && to_micros(call->at) >= message.last_failed_call().at_us()) {
    message.mutable_last_failed_call()->set_status(static_cast<v1::ItemStatus>(call->status));
    message.mutable_last_failed_call()->set_at_us(to_micros(call->at));
  }
}

void fill_byte_orders(const v1::NewKey& message, keystore::NewKey& key) {
  if (!v1::KeyOrder_IsValid(message.key_order()) ||
      !v1::BlockOrder_IsValid(message.block_order())) {
    throw Error(Fault::invalid, "there is no such byte order");
  }
  if (message.key_order() != v1::KEY_ORDER_UNSPECIFIED) {
    keystore::reorder_key(key, static_cast<keystore::KeyOrder>(message.key_order() - 1));
  }
  if (message.block_order() != v1::BLOCK_ORDER_UNSPECIFIED) {
    key.block_order = static_cast<crypto::BlockOrder>(message.block_order() - 1);
  }
}

void fill(const v1::NewKey& message, keystore::NewKey& key) {
  if (message.key().size() > key.key.bytes.size()) {
    throw Error(Fault::invalid,
                "the key has {} bytes, a length that no cipher takes; give bytes, not hex",
                message.key().size());
  }
  if (message.key_version() > 255) throw Error(Fault::invalid, "a key version is at most 255");
  if (!v1::Usage_IsValid(message.usage())) throw Error(Fault::invalid, "there is no such usage");
  std::ranges::copy(message.key(), key.key.bytes.begin());
  key.key_bytes = static_cast<std::uint8_t>(message.key().size());
  fill_byte_orders(message, key);
  if (!message.cipher().empty()) key.cipher = keystore::parse_cipher(message.cipher());
  if (message.has_key_version()) key.version = static_cast<std::uint8_t>(message.key_version());
  if (message.has_last_counter()) key.last_counter = message.last_counter();
  if (message.usage() != v1::USAGE_UNSPECIFIED) {
    key.usage = message.usage() == v1::USAGE_RAW ? keystore::Usage::raw : keystore::Usage::framed;
  }
  // Enough of it to be refused, and no more to hold in memory.
  key.name = message.name().substr(0, keystore::kMaxNameBytes + 1);
  if (!message.group().empty()) require_simple_name("group", message.group());
  key.group = message.group();
}

}  // namespace

keystore::NewKey from_message(const v1::NewKey& message, std::size_t position) {
  keystore::NewKey key{
      .id = message.device_id(),
      .line = message.line() != 0 ? message.line() : static_cast<std::uint32_t>(position)};
  try {
    fill(message, key);
  } catch (const Error& error) {
    throw Error(Fault::invalid, "line {}: {}", key.line, error.what());
  }
  return key;
}

void to_message(const keystore::ImportReport& report, v1::ImportReport& message) {
  message.set_applied(report.applied);
  message.set_added(report.added);
  message.set_updated(report.updated);
  message.set_unchanged(report.unchanged);
  message.set_conflicting(report.conflicting);
  add_findings(report.conflicts, *message.mutable_conflicts());
  add_findings(report.warnings, *message.mutable_warnings());
  for (std::uint32_t version = 0; version < report.rows_by_version.size(); ++version) {
    if (report.rows_by_version[version] == 0) continue;
    v1::KeyVersionCount& count = *message.add_key_versions();
    count.set_key_version(version);
    count.set_devices(report.rows_by_version[version]);
  }
}

void to_message(const frame::Header& header, v1::FrameHeader& message) {
  message.set_kind(static_cast<std::uint32_t>(header.kind));
  message.set_key_version(header.key_version);
  message.set_counter(header.counter);
  message.set_device_id(header.device_id);
  message.set_payload_bytes(header.payload_bytes);
}

v1::Verdict to_message(frame::Verdict verdict) {
  static_assert(static_cast<int>(frame::Verdict::accepted) + 1 == v1::VERDICT_ACCEPTED);
  return static_cast<v1::Verdict>(static_cast<int>(verdict) + 1);
}

void to_message(const service::DeviceStatus& status, v1::Device& message) {
  const keystore::Device& device = status.device;
  message.set_device_id(device.id);
  message.set_name(device.name);
  message.set_group(status.group);
  message.mutable_labels()->insert(device.labels.begin(), device.labels.end());
  message.set_usage(device.usage == keystore::Usage::raw ? v1::USAGE_RAW : v1::USAGE_FRAMED);
  message.set_state(device.disabled ? v1::DEVICE_STATE_DISABLED : v1::DEVICE_STATE_ACTIVE);
  for (std::size_t i = 0; i < device.versions.size(); ++i) {
    describe(device.versions[i], status.activity[i], *message.add_versions());
    add_last_events(status.activity[i], message);
    if (status.activity[i].has_listened) message.set_listens(true);
    message.set_frames_missed(message.frames_missed() + status.activity[i].gaps.missed);
    message.set_counter_jumps(message.counter_jumps() + status.activity[i].gaps.jumps);
  }
}

}  // namespace slicegate::rpc
