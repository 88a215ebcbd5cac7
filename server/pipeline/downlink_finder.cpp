#include "server/pipeline/downlink_finder.h"

#include <set>

namespace slicegate::pipeline {
namespace {

frame::Listening listening_of(const Batch& batch, std::size_t index) {
  return frame::Listening::read(batch.at(batch.frames[index].offset) + frame::kHeaderBytes);
}

}  // namespace

void DownlinkFinder::find(const Batch& batch) {
  found_.clear();
  next_ = 0;
  if (batch.listeners.empty()) return;
  const keystore::DownlinkIndex& index = sender_.index();
  const auto lock = index.read_lock();
  try {
    for (const Listener& listener : batch.listeners) {
      const bool concerns_queue = index.concerns(batch.header(listener.frame).device_id,
                                                 listening_of(batch, listener.frame).handled);
      if (concerns_queue || (listener.has_pending_key && listener.is_latest))
        found_.push_back({listener, concerns_queue});
    }
  } catch (const std::bad_alloc&) {
    found_.clear();
  }
}

bool DownlinkFinder::hand_over(const Batch& batch, const QueuedDatagram& datagram,
                               const Outcome& outcome) {
  const std::size_t first = next_;
  while (next_ < found_.size() && found_[next_].frame < datagram.end_frame) ++next_;
  const bool wants_downlinks =
      datagram.route.token == nullptr || datagram.route.token_wants_downlinks;
  try {
    DeferredReply reply{datagram.sink,
                        datagram.route,
                        {outcome.verdicts.begin(), outcome.verdicts.end()},
                        {outcome.acknowledgements.begin(), outcome.acknowledgements.end()}};
    reply.uplinks.reserve(next_ - first);
    std::size_t frame = datagram.end_frame - outcome.verdicts.size(), acknowledgements = 0;
    std::set<std::pair<Slot, std::uint32_t>> seen;
    for (const Found& found : std::span(found_).subspan(first, next_ - first)) {
      // Otherwise a call full of copies of one frame would cost a query and a downlink for each.
      if (datagram.route.token != nullptr &&
          !seen.emplace(batch.frames[found.frame].slot, batch.header(found.frame).counter).second)
        continue;
      for (; frame < found.frame; ++frame) {
        if (frame::is_acknowledged(batch.verdicts[frame]) && batch.header(frame).wants_reply())
          ++acknowledgements;
      }
      DrawingUplink& uplink = reply.uplinks.emplace_back();
      uplink.header = batch.header(frame);
      uplink.listening = listening_of(batch, frame);
      uplink.acknowledgement = acknowledgements;
      uplink.concerns_queue = found.concerns_queue;
      uplink.may_draw = wants_downlinks && found.is_latest && copy_keys(found, uplink);
    }
    return sender_.defer(std::move(reply));
  } catch (const std::bad_alloc&) {
    return false;
  }
}

bool DownlinkFinder::copy_keys(const Found& found, DrawingUplink& uplink) const {
  const frame::DeviceId id = uplink.header.device_id;
  const auto lock = table_.read_lock();
  const auto [outcome, slot] = table_.find(id, uplink.header.key_version, keystore::Usage::framed);
  if (outcome != keystore::Search::found) return false;
  uplink.cipher = table_.hot(slot).cipher;
  uplink.root = table_.cold(slot).root;
  if (!found.has_pending_key) return true;
  const Slot newest = table_.find(id, std::nullopt, keystore::Usage::framed).slot;
  if (newest != slot && table_.hot(newest).over_the_air) {
    uplink.next_version = table_.hot(newest).version;
    uplink.next_root = table_.cold(newest).root;
  }
  return true;
}

}  // namespace slicegate::pipeline
