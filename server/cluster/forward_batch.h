// Datagrams on their way to the partitions. Their frames are sorted by partition, and the results
// are put back into each datagram's order. Not thread-safe, except that different partitions'
// responses may be taken concurrently.
#pragma once

#include "server/cluster/partitions.h"
#include "server/cluster/peer.pb.h"
#include "server/pipeline/counters.h"
#include "server/pipeline/refusals.h"

namespace slicegate::cluster {

class ForwardBatch {
 public:
  explicit ForwardBatch(std::size_t partitions) : shares_(partitions) {}

  void add(const pipeline::Datagram& datagram, pipeline::ReplySink& sink);
  // Returns roughly how much memory the datagram takes here.
  static std::size_t weight_of(const pipeline::Datagram& datagram) {
    return datagram.bytes.size() + sizeof(Origin);
  }
  [[nodiscard]] std::size_t weight() const { return weight_; }
  [[nodiscard]] std::size_t frames_of(std::size_t partition) const {
    return shares_[partition].frame_count;
  }

  [[nodiscard]] peer::Request request_for(std::span<const Partition> partitions) const;
  // Frames that get no valid response are `storage_failed`.
  void take_response(std::span<const Partition> partitions, std::optional<peer::Response> response);
  // Whether some of the partition's frames are `storage_failed` and none is accepted. Sending an
  // accepted frame again would turn its verdict into `duplicate`.
  [[nodiscard]] bool should_retry(Partition partition) const;

  // Counts the verdicts, replies to the sinks, and empties the batch.
  void reply(pipeline::Counters& counters, pipeline::Refusals& refusals);

 private:
  struct Origin {
    pipeline::ReplySink* sink;
    pipeline::Route route;
    std::uint32_t end_frame;
  };

  struct FrameInfo {
    Partition partition;
    bool is_uplink, wants_reply;
  };

  // One partition's frames, and their results.
  struct Share {
    peer::Frames frames;
    Address last_source;
    std::uint32_t last_token = 0;
    std::size_t frame_count = 0;
    peer::FrameResults results;
    std::size_t next_verdict = 0, next_acknowledgement = 0;

    void add(ByteView frame, const Address& source, std::uint32_t token);
  };

  // Returns the position of the route's token in `tokens_`, from 1, or 0 if it has none.
  std::uint32_t number_of(const pipeline::Route& route);
  void gather();

  std::vector<Origin> origins_;
  std::vector<FrameInfo> frames_;  // one for each frame
  std::vector<Share> shares_;
  // The tokens that submitted the frames, each with whether it wants downlinks.
  std::vector<std::pair<const keystore::Actor*, bool>> tokens_;
  std::size_t weight_ = 0;

  std::vector<frame::Verdict> verdicts_;
  Bytes acknowledgements_;
  std::vector<pipeline::Outcome> outcomes_;  // one for each datagram
};

}  // namespace slicegate::cluster
