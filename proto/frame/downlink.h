// The layout of a downlink, which answers a listening uplink in place of an acknowledgement.
//
//   0        16            20           then
//   header   downlink id   ciphertext   tag
//
// Its plaintext is a type byte and the data.
#pragma once

#include "proto/frame/traffic_keys.h"

namespace slicegate::frame {

enum class DownlinkType : std::uint8_t { data = 0, key = 1 };

inline constexpr std::size_t kDownlinkIdBytes = 4, kMaxDownlinkDataBytes = 255;
inline constexpr std::size_t kDownlinkTextOffset = kHeaderBytes + kDownlinkIdBytes;

// Returns the header of a downlink with that much data.
inline Header downlink_header(const Header& uplink, std::size_t data_bytes) {
  return {Kind::downlink, uplink.key_version,
          static_cast<std::uint16_t>(kDownlinkIdBytes + 1 + data_bytes), uplink.counter,
          uplink.device_id};
}

inline bool is_downlink(const Header& header) {
  return header.kind == Kind::downlink && header.payload_bytes > kDownlinkIdBytes &&
         header.payload_bytes <= kDownlinkIdBytes + 1 + kMaxDownlinkDataBytes;
}

inline std::uint32_t downlink_id_of(const std::uint8_t* downlink) {
  return crypto::big_endian(crypto::read_word<std::uint32_t>(downlink + kHeaderBytes));
}

// Returns the job that seals or opens the downlink at `bytes` in place, as frame_job does. The key
// must have been derived with the downlink's id.
inline crypto::AeadJob downlink_job(const KeyParts& parts, const Header& header,
                                    std::uint8_t* bytes) {
  crypto::AeadJob job = frame_job(parts, header, bytes);
  job.data = job.data.subspan(kDownlinkIdBytes);
  return job;
}

}  // namespace slicegate::frame
