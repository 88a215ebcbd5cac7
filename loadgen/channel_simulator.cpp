#include "loadgen/channel_simulator.h"

namespace slicegate::loadgen {

Serial ChannelSimulator::append_next(std::string& bytes, Duration due) {
  if (happens(faults_.invalid)) {
    append_invalid(bytes);
    return kNoSerial;
  }
  if (copies_ready_ > 0) {
    --copies_ready_;
    const Serial serial = copies_.front().serial;
    bytes += copies_.front().bytes;
    copies_.pop_front();
    return serial;
  }
  // A delayed frame is sent after its device's next frame.
  while (delayed_.empty() || delayed_.front().serial + devices_ > newest_) {
    const SealedFrame& frame = sealer_.next();
    newest_ = frame.serial;
    if (happens(faults_.lost)) {
      ++lost_;
      continue;
    }
    if (!happens(faults_.reordered)) return append_first(frame, bytes, due);
    delayed_.push_back(
        {std::string(as_text(frame.bytes)), frame.serial, frame.acknowledgement_tag});
  }
  const HeldFrame late = std::move(delayed_.front());
  delayed_.pop_front();
  return append_first({as_bytes(late.bytes), late.serial, late.acknowledgement_tag}, bytes, due);
}

Serial ChannelSimulator::append_first(const SealedFrame& frame, std::string& bytes, Duration due) {
  tracker_.expect(frame.serial, due, frame.acknowledgement_tag);
  bytes += as_text(frame.bytes);
  if (happens(faults_.duplicates))
    copies_.push_back({std::string(as_text(frame.bytes)), frame.serial});
  return frame.serial;
}

// Appends a valid frame with one byte corrupted. The intact frame is never sent.
void ChannelSimulator::append_invalid(std::string& bytes) {
  const std::size_t start = bytes.size();
  bytes += as_text(sealer_.next().bytes);
  const std::uint64_t choice = random();
  // The byte is in the kind, the key version, the counter's segment, the id or the tag.
  const std::array<std::size_t, 5> places{start, start + 1, start + 4, start + 8, bytes.size() - 1};
  char& byte = bytes[places[choice % places.size()]];
  byte = static_cast<char>(static_cast<std::uint8_t>(byte) ^ (0x40 | choice >> 58));
}

}  // namespace slicegate::loadgen
