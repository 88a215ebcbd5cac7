// Generates the traffic pattern's frames, and seals them in batches with the devices' keys.
#pragma once

#include "loadgen/listeners.h"

namespace slicegate::loadgen {

struct SealedFrame {
  ByteView bytes;
  Serial serial;
  crypto::Block acknowledgement_tag;  // set only for a confirmed or listening frame
};

class Sealer {
 public:
  // Derives every device's traffic key up front, so that little derivation happens under load.
  Sealer(const Fleet& fleet, const TrafficPattern& pattern, Listeners& listeners,
         const crypto::Planner& planner);

  // Returns the next frame, which is valid until the next call. Throws Error if a device has run
  // out of counters.
  const SealedFrame& next() {
    if (next_ == frames_.size()) refill();
    return frames_[next_++];
  }

  // Returns how many rounds have begun.
  [[nodiscard]] std::uint64_t rounds() const { return round_ + 1; }

 private:
  struct alignas(64) HotKey {
    crypto::Key key;
    crypto::AeadContext context;
    std::uint32_t segment;
  };

  void refill();
  void make_listening(Listener& listener, frame::Header& header, std::uint8_t* text);
  void request_key(std::size_t slot, std::uint8_t version, const crypto::Key& root,
                   std::uint32_t segment);
  void derive();
  void seal(crypto::Cipher cipher);

  const Fleet& fleet_;
  const TrafficPattern& pattern_;
  Listeners& listeners_;
  const std::size_t frames_per_batch_;
  crypto::Executor executor_;
  frame::Deriver deriver_;
  PagedArray<HotKey> keys_;
  PagedArray<crypto::RoundKeys> round_keys_;

  std::uint64_t round_ = 0;
  std::size_t slot_ = 0, next_ = 0;
  Bytes bytes_;
  std::vector<SealedFrame> frames_;
  std::vector<frame::Derivation> derivations_;
  std::vector<std::size_t> derived_slots_;
  struct Planned {
    std::size_t frame, slot;
  };
  std::array<std::vector<Planned>, crypto::kAllCipherCount> planned_;
  std::vector<crypto::AeadJob> jobs_, acknowledgements_;
};

}  // namespace slicegate::loadgen
