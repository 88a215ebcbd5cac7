#include "server/pipeline/entry.h"

#include "util/packing.h"

namespace slicegate::pipeline {
namespace {

constexpr std::size_t kPortBytes = sizeof Address::port;
// An Address holds IPv4 in its last 4 bytes, after this prefix.
constexpr Address kAnyV4{.ip = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

Gateway make_marker(PartType type, ByteView head, ByteView body, Gateway::Buffer& buffer) {
  const std::size_t size = head.size() + body.size();
  check_invariant(kMarkerHeadBytes + size <= buffer.size(), "a gateway's name is short");
  crypto::write_word(buffer.data(), static_cast<std::uint32_t>(size));
  buffer[kAgeBytes] = static_cast<std::uint8_t>(type);
  return {{buffer.data(), copy_bytes(body, copy_bytes(head, &buffer[kMarkerHeadBytes]))}};
}

}  // namespace

Gateway Gateway::of_token(std::string_view name, Buffer& buffer) {
  return make_marker(PartType::token, {}, as_bytes(name), buffer);
}

Gateway Gateway::of_source(const Address& source, Buffer& buffer) {
  const ByteView ip = source.is_v4() ? ByteView(source.ip).last(4) : source.ip;
  return make_marker(PartType::udp_source, view_of(source.port), ip, buffer);
}

std::optional<Address> Gateway::source() const {
  if (marker.empty() || PartType{marker[kAgeBytes]} != PartType::udp_source) return std::nullopt;
  Address address = kAnyV4;
  address.port = crypto::read_word<std::uint16_t>(&marker[kMarkerHeadBytes]);
  const ByteView ip = marker.subspan(kMarkerHeadBytes + kPortBytes);
  std::ranges::copy_backward(ip, address.ip.end());
  return address;
}

std::string Gateway::text() const {
  if (const std::optional<Address> address = source()) return address->text();
  return marker.empty() ? "" : std::string(as_text(marker.subspan(kMarkerHeadBytes)));
}

// An unknown gateway after a known one is written as a token with no name.
void EntryWriter::set_gateway(Gateway gateway) {
  if (gateway == gateway_) return;
  Gateway::Buffer buffer;
  if (gateway.marker.empty()) gateway = Gateway::of_token("", buffer);
  std::uint8_t* part = record_.add(gateway.marker.size(), 0);
  gateway_ = {{part, copy_bytes(gateway.marker, part)}};
}

}  // namespace slicegate::pipeline
