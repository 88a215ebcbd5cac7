#include "server/rpc/subscribe_response.h"

#include "slicegate/v1/message.pb.h"

namespace slicegate::rpc {
namespace {

using journal::Cursors, v1::SubscribeResponse, wire::put_bytes, wire::put_fixed64, wire::put_number;

// Puts the fields up to the cursor's text, which must follow.
template <class Out>
void put_message(const pipeline::MessageEntry& message, Out& out) {
  const auto received_at = static_cast<std::uint64_t>(to_micros(message.received_at));
  put_fixed64(v1::Message::kDeviceIdFieldNumber, message.header.device_id, out);
  put_number(v1::Message::kKeyVersionFieldNumber, message.header.key_version, out);
  put_number(v1::Message::kCounterFieldNumber, message.header.counter, out);
  put_bytes(v1::Message::kPayloadFieldNumber, message.payload, out);
  put_fixed64(v1::Message::kReceivedAtUsFieldNumber, received_at, out);
  out.put(wire::tag(v1::Message::kCursorFieldNumber, wire::with_length));
  out.put(Cursors::kLength);
}

template <class Out>
void put_label(std::string_view key, std::string_view value, Out& out) {
  put_bytes(1, as_bytes(key), out);
  put_bytes(2, as_bytes(value), out);
}

template <class Out>
[[gnu::noinline]] void put_details(const keystore::Row& device, Out& out) {
  put_bytes(v1::Message::kNameFieldNumber, as_bytes(device.name), out);
  for (const auto& [key, value] : keystore::decode_labels(device.labels)) {
    wire::Measurer label;
    put_label(key, value, label);
    out.put(wire::tag(v1::Message::kLabelsFieldNumber, wire::with_length));
    out.put(label.size_bytes);
    put_label(key, value, out);
  }
}

// Puts the fields that follow the cursor.
template <class Out>
void put_origin(const service::Delivery& delivery, std::string_view gateway, Out& out) {
  put_bytes(v1::Message::kGroupFieldNumber, as_bytes(delivery.group), out);
  put_bytes(v1::Message::kGatewayFieldNumber, as_bytes(gateway), out);
  if (delivery.device != nullptr) put_details(*delivery.device, out);
}

}  // namespace

[[gnu::flatten]] void SubscribeResponseWriter::add(const service::Delivery& delivery) {
  check_invariant(!is_full(), "a response fits its buffer");
  const pipeline::MessageEntry& message = delivery.message;
  if (as_text(message.gateway.marker) != gateway_marker_) {
    gateway_text_ = message.gateway.text();
    gateway_marker_ = as_text(message.gateway.marker);
  }
  wire::Measurer measured{Cursors::kLength};
  put_message(message, measured);
  put_origin(delivery, gateway_text_, measured);
  wire::Writer out{&bytes_[size_bytes_]};
  out.put(wire::tag(SubscribeResponse::kMessagesFieldNumber, wire::with_length));
  out.put(measured.size_bytes);
  put_message(message, out);
  out.at = cursors_.write(message.after, out.at);
  put_origin(delivery, gateway_text_, out);
  size_bytes_ = static_cast<std::size_t>(out.at - bytes_.get());
}

ByteView SubscribeResponseWriter::finish(journal::Sequence position) {
  wire::Writer out{&bytes_[std::exchange(size_bytes_, 0)]};
  put_bytes(SubscribeResponse::kCursorFieldNumber, as_bytes(cursors_.text(position)), out);
  put_number(SubscribeResponse::kDroppedFieldNumber, std::exchange(dropped_, 0), out);
  return {bytes_.get(), out.at};
}

}  // namespace slicegate::rpc
