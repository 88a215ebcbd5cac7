// Finds the listening uplinks of a batch that need more than an acknowledgement, and passes their
// datagrams to the DownlinkSender. Not thread-safe; each Replier has its own.
#pragma once

#include "server/pipeline/downlink_sender.h"

namespace slicegate::pipeline {

class DownlinkFinder {
 public:
  DownlinkFinder(const keystore::KeyTable& table, DownlinkSender& sender)
      : table_(table), sender_(sender) {}

  // Looks at a batch that has been committed. If memory runs out, it finds nothing.
  void find(const Batch& batch);
  // Call it for each of that batch's datagrams, in order. Returns whether the sender will reply.
  bool defer(const Batch& batch, const QueuedDatagram& datagram, const Outcome& outcome) {
    return next_ < found_.size() && found_[next_].frame < datagram.end_frame &&
           hand_over(batch, datagram, outcome);
  }

 private:
  struct Found : Listener {
    bool concerns_queue;
  };

  bool hand_over(const Batch& batch, const QueuedDatagram& datagram, const Outcome& outcome);
  // Returns false if the key has been revoked since the frame was accepted.
  bool copy_keys(const Found& found, DrawingUplink& uplink) const;

  const keystore::KeyTable& table_;
  DownlinkSender& sender_;
  std::vector<Found> found_;
  std::size_t next_ = 0;
};

}  // namespace slicegate::pipeline
