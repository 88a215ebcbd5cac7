// The layout of a frame, version 1. docs/protocol.md has the whole protocol.
//
//   0     1        2             4         8           16           then
//   kind  version  body length   counter   device id   ciphertext   tag
#pragma once

#include <cstdint>
#include <span>

#include "crypto/bytes.h"
#include "crypto/cipher.h"

namespace slicegate::frame {

using DeviceId = std::uint64_t;

enum class Kind : std::uint8_t {
  uplink = 0x10,
  confirmed = 0x11,
  acknowledgement = 0x12,
  listening = 0x13,
  downlink = 0x14
};

inline constexpr std::size_t kHeaderBytes = 16;
inline constexpr std::size_t kTagBytes = 8;
inline constexpr std::size_t kEmptyFrameBytes = kHeaderBytes + kTagBytes;
inline constexpr std::size_t kMaxPayloadBytes = 1024;
inline constexpr std::size_t kMaxDatagramBytes = 9000;

// A listening uplink's plaintext starts with these fields, and its payload follows.
struct Listening {
  static constexpr std::size_t kBytes = 5;

  static Listening read(const std::uint8_t* text) {
    return {crypto::big_endian(crypto::read_word<std::uint32_t>(text)), text[4]};
  }
  void write(std::uint8_t* text) const {
    crypto::write_word(text, crypto::big_endian(handled));
    text[4] = room;
  }

  std::uint32_t handled;  // the id of the last data downlink that the device handled, or 0
  std::uint8_t room;      // the most bytes of downlink data that the device can take
};

// A segment is a run of 4096 counters. A device has a different traffic key for each segment.
constexpr std::uint32_t segment_of(std::uint32_t counter) { return counter >> 12; }
constexpr std::uint32_t first_counter_of(std::uint32_t segment) { return segment << 12; }

struct Header {
  Kind kind;
  std::uint8_t key_version;
  std::uint16_t payload_bytes;
  std::uint32_t counter;
  DeviceId device_id;

  // Parses a header. `first_frame_bytes` must have accepted the bytes, since this checks nothing.
  static Header read(const std::uint8_t* bytes) {
    using crypto::big_endian, crypto::read_word;
    return {Kind{bytes[0]}, bytes[1],
            static_cast<std::uint16_t>(big_endian(read_word<std::uint16_t>(bytes + 2)) - kTagBytes),
            big_endian(read_word<std::uint32_t>(bytes + 4)), big_endian(read_word(bytes + 8))};
  }

  void write(std::uint8_t* bytes) const {
    crypto::write_word(bytes, nonce_tail());
    crypto::write_word(bytes + 8, crypto::big_endian(device_id));
  }

  // Returns the header's first eight bytes. The nonce is made of these and the device id.
  [[nodiscard]] crypto::Block nonce_tail() const {
    return crypto::big_endian(std::uint64_t{static_cast<std::uint8_t>(kind)} << 56 |
                              std::uint64_t{key_version} << 48 | (payload_bytes + kTagBytes) << 32 |
                              counter);
  }

  [[nodiscard]] bool is_uplink() const {
    return kind == Kind::uplink || kind == Kind::confirmed ||
           (kind == Kind::listening && payload_bytes >= Listening::kBytes);
  }
  [[nodiscard]] bool wants_reply() const {
    return kind == Kind::confirmed || kind == Kind::listening;
  }
  [[nodiscard]] std::size_t frame_bytes() const { return kEmptyFrameBytes + payload_bytes; }
  // Returns the header of the acknowledgement of this frame.
  [[nodiscard]] Header acknowledgement() const {
    return {Kind::acknowledgement, key_version, 0, counter, device_id};
  }
};

inline crypto::Block tag_of(const std::uint8_t* frame, const Header& header) {
  return crypto::read_word(frame + kHeaderBytes + header.payload_bytes);
}

// Returns the size of the frame at the start of `bytes`, or 0 if its length field is out of range
// or exceeds `bytes`.
inline std::size_t first_frame_bytes(std::span<const std::uint8_t> bytes) {
  if (bytes.size() < kEmptyFrameBytes) return 0;
  const std::size_t size = kHeaderBytes + (std::size_t{bytes[2]} << 8 | bytes[3]);
  const bool in_range = size >= kEmptyFrameBytes && size <= kEmptyFrameBytes + kMaxPayloadBytes;
  return in_range && size <= bytes.size() ? size : 0;
}

// Calls visit(bytes, is_uplink) for each frame of a datagram. A malformed remainder is visited
// once, with is_uplink false, so that it still gets a verdict.
template <class Visit>
void for_each_frame(std::span<const std::uint8_t> bytes, Visit visit) {
  do {
    const std::size_t size = first_frame_bytes(bytes);
    if (size == 0) return visit(bytes, false);
    visit(bytes.first(size), Header::read(bytes.data()).is_uplink());
    bytes = bytes.subspan(size);
  } while (!bytes.empty());
}

// Returns whether any frame of the datagram asks for an acknowledgement.
inline bool has_confirmed_frame(std::span<const std::uint8_t> bytes) {
  for (std::size_t size = 0; (size = first_frame_bytes(bytes)) > 0; bytes = bytes.subspan(size)) {
    if (Header{Kind{bytes.front()}}.wants_reply()) return true;
  }
  return false;
}

}  // namespace slicegate::frame
