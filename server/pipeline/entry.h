// An accepted message as the journal holds it: how many microseconds before its record it came, in
// four little-endian bytes, and then its frame with the payload decrypted.
#pragma once

#include <algorithm>
#include <cstring>

#include "proto/frame/frame.h"
#include "server/journal/record.h"
#include "util/error.h"

namespace slicegate::pipeline {

struct Entry {
  journal::Sequence after;  // the position just past it
  Time received_at;
  frame::Header header;
  ByteView payload;
  crypto::Block tag;
  ByteView frame;  // the whole of it
};

inline constexpr std::size_t kAgeBytes = sizeof(std::uint32_t);

// This many bytes of frames always fit that many bytes of entries.
constexpr std::size_t max_frame_bytes(std::size_t entry_bytes) {
  return entry_bytes / (frame::kEmptyFrameBytes + kAgeBytes) * frame::kEmptyFrameBytes;
}

inline void add_entry(journal::Record& record, ByteView frame, Time received_at) {
  const std::int64_t age = (record.time() - received_at).count();
  std::uint8_t* entry = record.add(kAgeBytes + frame.size());
  crypto::write_word(entry, static_cast<std::uint32_t>(std::clamp<std::int64_t>(age, 0, ~0U)));
  std::memcpy(entry + kAgeBytes, frame.data(), frame.size());
}

// Calls visit(entry) for those from the position `from` on.
template <class Visit>
void for_each_entry(const journal::RecordView& record, journal::Sequence from, Visit visit) {
  ByteView rest = record.entries;
  for (journal::Sequence at = record.first; at < record.first + record.count; ++at) {
    const std::size_t size =
        rest.size() < kAgeBytes ? 0 : frame::first_frame_bytes(rest.subspan(kAgeBytes));
    if (size == 0) throw Error(Fault::damaged, "the journal's message {} makes no sense", at);
    const std::uint8_t* bytes = &rest[kAgeBytes];
    if (at >= from) {
      const frame::Header header = frame::Header::read(bytes);
      visit(Entry{at + 1, record.time - Duration(crypto::read_word<std::uint32_t>(rest.data())),
                  header, ByteView(bytes + frame::kHeaderBytes, header.payload_bytes),
                  frame::tag_of(bytes, header), ByteView(bytes, size)});
    }
    rest = rest.subspan(kAgeBytes + size);
  }
}

}  // namespace slicegate::pipeline
