// The entries of the journal. An entry is a message, after up to two markers. Each of these parts
// starts with a little-endian number and its type:
//
//   group:4  0x01                  the messages from here on are in that group
//   size:4   0x02  name            ... were brought by the token with that name
//   size:4   0x03  port:2  ip      ... came by UDP from there; the ip has 4 or 16 bytes
//   age:4    frame                 a message, whose type is the first byte of its frame
//
// A record starts in the default group, and with no gateway. The age is the number of microseconds
// by which the message preceded its record. The frame's payload is decrypted.
#pragma once

#include <algorithm>
#include <optional>
#include <utility>

#include "keystore/scope.h"
#include "proto/frame/frame.h"
#include "server/journal/record.h"
#include "util/address.h"
#include "util/error.h"

namespace slicegate::pipeline {

// A new type needs a new version of the journal's format, since a reader cannot skip unknown ones.
enum class PartType : std::uint8_t {
  group = 1,
  token = 2,
  udp_source = 3,
  message = static_cast<std::uint8_t>(frame::Kind::uplink),
  confirmed_message = static_cast<std::uint8_t>(frame::Kind::confirmed),
  listening_message = static_cast<std::uint8_t>(frame::Kind::listening),
};

inline constexpr std::size_t kAgeBytes = sizeof(std::uint32_t), kMarkerHeadBytes = kAgeBytes + 1;

// The token or UDP source that brought a message, as a view of its marker. It is empty if unknown.
struct Gateway {
  static constexpr std::size_t kMaxBytes = kMarkerHeadBytes + 64;
  using Buffer = std::array<std::uint8_t, kMaxBytes>;

  // These build the marker in `buffer`.
  static Gateway of_token(std::string_view name, Buffer& buffer);
  static Gateway of_source(const Address& source, Buffer& buffer);

  // Returns nothing unless the message came by UDP.
  [[nodiscard]] std::optional<Address> source() const;
  // Returns the token's name, the UDP source, or an empty string.
  [[nodiscard]] std::string text() const;

  bool operator==(const Gateway& other) const { return as_text(marker) == as_text(other.marker); }

  ByteView marker;
};

// An accepted frame. The views point into the record.
struct MessageEntry {
  // `part` must be a whole message.
  static MessageEntry read(const std::uint8_t* part, journal::Sequence after, Time record_time,
                           keystore::GroupNumber group, Gateway gateway) {
    const std::uint8_t* frame = part + kAgeBytes;
    const Duration age(crypto::read_word<std::uint32_t>(part));
    // The header is read straight into its place, since copying its narrow fields would stall.
    MessageEntry entry{after, record_time - age, frame::Header::read(frame)};
    entry.payload = {frame + frame::kHeaderBytes, entry.header.payload_bytes};
    if (entry.header.kind == frame::Kind::listening)
      entry.payload = entry.payload.subspan(frame::Listening::kBytes);
    entry.tag = frame::tag_of(frame, entry.header);
    entry.frame = {frame, entry.header.frame_bytes()};
    entry.group = group;
    entry.gateway = gateway;
    return entry;
  }

  journal::Sequence after;  // the position just past this entry
  Time received_at;
  frame::Header header;
  ByteView payload;
  crypto::Block tag;
  ByteView frame;
  keystore::GroupNumber group;  // the device's group when the frame was accepted
  Gateway gateway;
};

// Returns the most bytes of entries that `frame_bytes` of frames need, with that many gateway
// markers.
constexpr std::size_t max_entry_bytes(std::size_t frame_bytes, std::size_t gateways) {
  return frame_bytes + frame_bytes / frame::kEmptyFrameBytes * (kAgeBytes + kMarkerHeadBytes) +
         gateways * Gateway::kMaxBytes;
}

// Fills a record with messages, and writes a marker only where something changes.
class EntryWriter {
 public:
  void start(Time time) {
    record_.start(time);
    group_ = keystore::kDefaultGroup;
    gateway_ = {};
  }

  // Sets the gateway of the messages that are added next. One message must follow.
  void set_gateway(Gateway gateway);

  void add(ByteView frame, Time received_at, keystore::GroupNumber group) {
    if (group != group_) add_head(group_ = group, PartType::group);
    const std::int64_t age = (record_.time() - received_at).count();
    std::uint8_t* part = record_.add(kAgeBytes + frame.size());
    crypto::write_word(part, static_cast<std::uint32_t>(std::clamp<std::int64_t>(age, 0, ~0U)));
    copy_bytes(frame, part + kAgeBytes);
  }

  [[nodiscard]] const journal::Record& record() const { return record_; }

 private:
  void add_head(std::uint32_t number, PartType type) {
    std::uint8_t* part = record_.add(kMarkerHeadBytes, 0);
    crypto::write_word(part, number);
    part[kAgeBytes] = static_cast<std::uint8_t>(type);
  }

  journal::Record record_;
  keystore::GroupNumber group_ = keystore::kDefaultGroup;
  Gateway gateway_;  // points into `record_`
};

// Returns the size of the part that starts `bytes`, or 0 if it is cut short or makes no sense.
inline std::size_t first_part_bytes(ByteView bytes) {
  if (bytes.size() < kMarkerHeadBytes) return 0;
  const std::size_t number = crypto::read_word<std::uint32_t>(bytes.data());
  const std::size_t marker_bytes = kMarkerHeadBytes + number;
  switch (PartType{bytes[kAgeBytes]}) {
    case PartType::group:
      return std::in_range<keystore::GroupNumber>(number) ? kMarkerHeadBytes : 0;
    case PartType::token:
      return marker_bytes <= std::min(bytes.size(), Gateway::kMaxBytes) ? marker_bytes : 0;
    case PartType::udp_source:
      return (number == 2 + 4 || number == 2 + 16) && marker_bytes <= bytes.size() ? marker_bytes
                                                                                   : 0;
    case PartType::message:
    case PartType::confirmed_message:
    case PartType::listening_message:
      const std::size_t frame_bytes = frame::first_frame_bytes(bytes.subspan(kAgeBytes));
      return frame_bytes == 0 || !frame::Header::read(&bytes[kAgeBytes]).is_uplink()
                 ? 0
                 : kAgeBytes + frame_bytes;
  }
  return 0;
}

// Calls visit(message) for each message from the position `from` on. Throws Error (Fault::damaged)
// at an entry that cannot be read.
template <class Visit>
void for_each_message(const journal::RecordView& record, journal::Sequence from, Visit visit) {
  ByteView rest = record.entries;
  keystore::GroupNumber group = keystore::kDefaultGroup;
  Gateway gateway;
  for (journal::Sequence at = record.first; at < record.first + record.count;) {
    const std::size_t size = first_part_bytes(rest);
    if (size == 0) throw Error(Fault::damaged, "the journal's message {} makes no sense", at);
    const PartType type{rest[kAgeBytes]};
    if (type == PartType::group) {
      group = crypto::read_word<keystore::GroupNumber>(rest.data());
    } else if (type == PartType::token || type == PartType::udp_source) {
      gateway = {rest.first(size)};
    } else if (at++ >= from) {
      const MessageEntry entry = MessageEntry::read(rest.data(), at, record.time, group, gateway);
      visit(entry);
    }
    rest = rest.subspan(size);
  }
}

}  // namespace slicegate::pipeline
