// What passes between the stages: datagrams as they arrived, and what is known of their frames.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "proto/frame/frame.h"
#include "proto/frame/verdict.h"
#include "server/pipeline/entry.h"
#include "util/address.h"
#include "util/clock.h"
#include "util/hex.h"
#include "util/id_index.h"

namespace slicegate::pipeline {

using frame::Verdict;

// Where a datagram came from, and what an adapter needs to reply to it. The pipeline reads only
// `source`, `token` and `token_wants_downlinks`.
struct Route {
  Address source;
  std::array<std::uint8_t, 16> local_ip;
  std::uint32_t interface;
  std::uint32_t ticket;  // the adapter's own number for the datagram
  // The token that submitted the datagram, or null for UDP. It must stay alive until the reply.
  const keystore::Actor* token;
  bool token_wants_downlinks;

  bool operator==(const Route&) const = default;
};

// A UDP datagram, or a part of an Ingest request. With no bytes, it counts as one malformed frame.
struct Datagram {
  ByteView bytes;
  Route route;
};

// The answer to one datagram.
struct Outcome {
  const Route* route;
  std::span<const Verdict> verdicts;
  // One frame for each acknowledged frame that wants a reply, in order.
  ByteView acknowledgements;
  bool has_downlinks = false;  // whether some of those are downlinks
};

// Receives the answers to an adapter's datagrams. It must stay alive until all have been answered.
class ReplySink {
 public:
  virtual ~ReplySink() = default;
  // Is called from any thread, in any order. It should not throw, since no outcome comes twice.
  virtual void reply(std::span<const Outcome> outcomes) = 0;
  // If this is false, the sink gets only the outcomes that have acknowledgements.
  [[nodiscard]] virtual bool wants_verdicts() const = 0;
};

struct QueuedDatagram {
  ReplySink* sink;
  Time received_at;
  Route route;
  std::uint32_t offset, size_bytes;
  std::uint32_t end_frame;  // its frames start where those of the previous datagram end
};

struct Frame {
  crypto::Block acknowledgement_tag;
  std::uint32_t offset;
  Slot slot;
  keystore::GroupNumber group;           // the group of the key in `slot`
  bool authentic;                        // the tag is right and the counter is above the floor
  bool new_segment;                      // its segment is later than the cached traffic key's
  bool starts_grace, has_other_version;  // see HotKey
};

// A listening uplink that has been accepted, or is a duplicate that came by gRPC.
struct Listener {
  std::uint32_t frame;
  // Whether the frame has the highest counter under the newest version that its device has used.
  bool is_latest;
  bool has_pending_key;
};

class Batch {
 public:
  static constexpr std::size_t kBytes = 256 << 10;
  static constexpr std::size_t kMaxDatagrams = 8192;
  // Each datagram may end in one malformed frame of any size.
  static constexpr std::size_t kMaxFrames = kBytes / frame::kEmptyFrameBytes + kMaxDatagrams;

  [[nodiscard]] bool has_room(const Datagram& datagram) const {
    return size_bytes_ + datagram.bytes.size() <= kBytes && datagrams.size() < kMaxDatagrams;
  }

  void add(const Datagram& datagram, ReplySink* sink, Time now) {
    const auto size = static_cast<std::uint32_t>(datagram.bytes.size());
    if (size > 0) std::memcpy(&bytes_[size_bytes_], datagram.bytes.data(), size);
    datagrams.push_back({sink, now, datagram.route, size_bytes_, size});
    size_bytes_ += size;
  }

  void clear() {
    datagrams.clear();
    frames.clear();
    verdicts.clear();
    listeners.clear();
    abandoned = false;
    size_bytes_ = 0;
  }

  // Gives up on a batch that could not be opened. Its frames will be answered as `overloaded`.
  void abandon() {
    frames.clear();
    verdicts.clear();
    for (QueuedDatagram& datagram : datagrams) datagram.end_frame = 0;
    abandoned = true;
  }

  [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }
  // Returns the most bytes that the batch's frames can take in the journal.
  [[nodiscard]] std::size_t entry_bytes() const {
    return max_entry_bytes(size_bytes_, datagrams.size());
  }
  [[nodiscard]] std::uint8_t* at(std::uint32_t offset) const { return bytes_.get() + offset; }
  // The frame must not be malformed.
  [[nodiscard]] frame::Header header(std::size_t index) const {
    return frame::Header::read(at(frames[index].offset));
  }

  // Calls visit(datagram, index) for each frame, in order.
  template <class Visit>
  void for_each_frame(Visit visit) const {
    std::size_t index = 0;
    for (const QueuedDatagram& datagram : datagrams) {
      for (; index < datagram.end_frame; ++index) visit(datagram, index);
    }
  }

  // Treats the devices outside a token's scope as unknown. Call it after keys have been looked up.
  void hide_devices_outside_scope() {
    for (std::size_t begin = 0; const QueuedDatagram& datagram : datagrams) {
      const keystore::Actor* token = datagram.route.token;
      const std::size_t first = std::exchange(begin, datagram.end_frame);
      if (token == nullptr || !token->scope.is_limited()) continue;
      for (std::size_t i = first; i < datagram.end_frame; ++i) {
        if (frames[i].slot == kNoSlot || token->scope.includes(frames[i].group)) continue;
        frames[i] = {.offset = frames[i].offset, .slot = kNoSlot};
        verdicts[i] = Verdict::unknown_device;
      }
    }
  }

  std::vector<QueuedDatagram> datagrams;
  std::vector<Frame> frames;
  std::vector<Verdict> verdicts;    // one for each frame
  std::vector<Listener> listeners;  // in order; the committer fills it
  std::uint64_t epoch = 0;          // the key table's epoch when the frames were opened
  bool abandoned = false;

 private:
  std::unique_ptr<std::uint8_t[]> bytes_ = std::make_unique_for_overwrite<std::uint8_t[]>(kBytes);
  std::uint32_t size_bytes_ = 0;
};

}  // namespace slicegate::pipeline
