#include "loadgen/sealer.h"

#include "util/error.h"

namespace slicegate::loadgen {
namespace {

// A batch is small, because frames that are due wait while it is sealed.
constexpr std::size_t kFramesPerBatch = crypto::kMaxLanes;

// A listening device's frame is sealed late in the round, so that it can reflect the reply to the
// one before. No device then has two frames in a batch, so its key can change between any two.
std::size_t frames_per_batch(const Fleet& fleet, const Listeners& listeners) {
  if (listeners.all().empty()) return kFramesPerBatch;
  return std::clamp<std::size_t>(fleet.size() / 4, 1, kFramesPerBatch);
}

}  // namespace

Sealer::Sealer(const Fleet& fleet, const TrafficPattern& pattern, Listeners& listeners,
               const crypto::Planner& planner)
    : fleet_(fleet),
      pattern_(pattern),
      listeners_(listeners),
      frames_per_batch_(frames_per_batch(fleet, listeners)),
      executor_(planner),
      bytes_(kFramesPerBatch * (frame::kEmptyFrameBytes + frame::kMaxPayloadBytes)) {
  keys_.grow_to(fleet.size());
  round_keys_.grow_to(fleet.size());
  for (std::size_t slot = 0; slot < fleet.size(); ++slot) {
    request_key(slot, fleet[slot].version, fleet.root_key(slot),
                frame::segment_of(fleet[slot].first_counter));
    if (derivations_.size() == frame::Deriver::kBatch) derive();
  }
  derive();
}

void Sealer::request_key(std::size_t slot, std::uint8_t version, const crypto::Key& root,
                         std::uint32_t segment) {
  const Device& device = fleet_[slot];
  keys_[slot].segment = segment;
  derivations_.push_back({device.cipher, version, segment, device.id, &root});
  derived_slots_.push_back(slot);
}

void Sealer::derive() {
  auto slot = derived_slots_.begin();
  for (const frame::TrafficKey& key : deriver_.derive(executor_, derivations_)) {
    keys_[*slot].key = key.key;
    keys_[*slot].context = key.context;
    if (crypto::has_round_keys(fleet_[*slot].cipher)) round_keys_[*slot] = key.round_keys;
    ++slot;
  }
  derivations_.clear();
  derived_slots_.clear();
}

void Sealer::refill() {
  frames_.clear();
  next_ = 0;
  for (std::uint8_t* at = bytes_.data(); frames_.size() < frames_per_batch_;) {
    const Device& device = fleet_[slot_];
    const std::uint64_t counter = pattern_.counter_of(slot_, round_);
    if (counter >= ~0U) {
      throw Error(Fault::over_limit, "device {} has run out of counters; use another --seed",
                  to_hex(device.id));
    }
    const Serial serial = round_ * fleet_.size() + slot_;
    frame::Header header{
        pattern_.is_confirmed(serial) ? frame::Kind::confirmed : frame::Kind::uplink,
        device.version, static_cast<std::uint16_t>(pattern_.payload_bytes(serial)),
        static_cast<std::uint32_t>(counter), device.id};
    std::span payload(at + frame::kHeaderBytes, header.payload_bytes);
    if (Listener* listener = listeners_.find(slot_)) {
      make_listening(*listener, header, payload.data());
      payload = {payload.data() + frame::Listening::kBytes, payload.size()};
    } else if (frame::segment_of(header.counter) != keys_[slot_].segment) {
      if (frames_.size() >= fleet_.size()) break;  // an earlier frame still needs the old key
      request_key(slot_, device.version, fleet_.root_key(slot_), frame::segment_of(header.counter));
    }
    header.write(at);
    pattern_.write_payload(serial, payload);
    planned_[static_cast<std::size_t>(device.cipher)].push_back({frames_.size(), slot_});
    frames_.push_back({{at, header.frame_bytes()}, serial});
    at += header.frame_bytes();
    if (++slot_ == fleet_.size()) {
      slot_ = 0;
      ++round_;
    }
  }
  derive();
  for (const crypto::Cipher cipher : crypto::kAllCiphers) seal(cipher);
}

// Turns the pattern's frame into a listening one, under the newest key that the device has.
void Sealer::make_listening(Listener& listener, frame::Header& header, std::uint8_t* text) {
  header.kind = frame::Kind::listening;
  header.payload_bytes += frame::Listening::kBytes;
  const std::uint32_t handled = listener.handled;
  frame::Listening{handled, kDownlinkRoom}.write(text);
  if (listener.first_report >> 32 != handled)
    listener.first_report = std::uint64_t{handled} << 32 | round_;

  const std::uint8_t new_version = listener.new_version;
  const bool renews = new_version != 0 && listener.renewed_at == Listener::kNever;
  if (renews) listener.renewed_at = header.counter;
  if (new_version != 0) {
    header.key_version = new_version;
    header.counter -= listener.renewed_at;
  }
  const std::uint32_t segment = frame::segment_of(header.counter);
  if (renews || segment != keys_[slot_].segment)
    request_key(slot_, header.key_version, listeners_.root_key(listener, header.key_version),
                segment);
}

void Sealer::seal(crypto::Cipher cipher) {
  std::vector<Planned>& planned = planned_[static_cast<std::size_t>(cipher)];
  jobs_.clear();
  acknowledgements_.clear();
  for (const auto [index, slot] : planned) {
    std::uint8_t* bytes =
        &bytes_[static_cast<std::size_t>(frames_[index].bytes.data() - bytes_.data())];
    const frame::Header header = frame::Header::read(bytes);
    const frame::KeyParts parts{{&keys_[slot].key, &round_keys_[slot]}, &keys_[slot].context};
    jobs_.push_back(frame::frame_job(parts, header, bytes));
    if (header.wants_reply())
      acknowledgements_.push_back(frame::acknowledgement_job(parts, header));
  }
  crypto::aead_seal(executor_, cipher, jobs_);
  crypto::aead_seal(executor_, cipher, acknowledgements_);
  auto acknowledgement = acknowledgements_.begin();
  for (std::size_t i = 0; i < planned.size(); ++i) {
    crypto::write_word(jobs_[i].data.data() + jobs_[i].data.size(), jobs_[i].tag);
    SealedFrame& frame = frames_[planned[i].frame];
    if (frame::Kind{frame.bytes[0]} != frame::Kind::uplink)
      frame.acknowledgement_tag = acknowledgement++->tag;
  }
  planned.clear();
}

}  // namespace slicegate::loadgen
