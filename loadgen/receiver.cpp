#include "loadgen/receiver.h"

#include "proto/frame/downlink.h"

namespace slicegate::loadgen {

std::span<const Serial> Receiver::receive(std::span<const std::span<std::uint8_t>> downlinks) {
  serials_.clear();
  std::array<std::vector<std::size_t>, crypto::kAllCipherCount> by_cipher;
  for (const ByteView downlink : downlinks) {
    const Serial serial = serials_.emplace_back(answered_serial(downlink));
    if (serial == kNoSerial) continue;
    const crypto::Cipher cipher = run_.fleet[serial % run_.fleet.size()].cipher;
    by_cipher[static_cast<std::size_t>(cipher)].push_back(serials_.size() - 1);
  }
  for (const crypto::Cipher cipher : crypto::kAllCiphers)
    open(cipher, downlinks, by_cipher[static_cast<std::size_t>(cipher)]);
  counts_.not_authentic += std::ranges::count(serials_, kNoSerial);
  return serials_;
}

Serial Receiver::answered_serial(ByteView downlink) const {
  if (downlink.empty() || frame::first_frame_bytes(downlink) != downlink.size()) return kNoSerial;
  const frame::Header header = frame::Header::read(downlink.data());
  const Slot slot = run_.fleet.slot_of(header.device_id);
  if (!frame::is_downlink(header) || slot == kNoSlot || run_.listeners.find(slot) == nullptr)
    return kNoSerial;
  const Serial serial = run_.listeners.serial_of(slot, header.key_version, header.counter);
  return serial < run_.tracker.end() ? serial : kNoSerial;
}

// Opens the downlinks at `indexes`, whose devices all have that cipher, as one batch.
void Receiver::open(crypto::Cipher cipher, std::span<const std::span<std::uint8_t>> downlinks,
                    std::span<const std::size_t> indexes) {
  if (indexes.empty()) return;
  derivations_.clear();
  for (const std::size_t i : indexes) {
    const frame::Header header = frame::Header::read(downlinks[i].data());
    derivations_.push_back({cipher, header.key_version, frame::segment_of(header.counter),
                            header.device_id,
                            &run_.listeners.root_key(*listener_of(serials_[i]), header.key_version),
                            frame::downlink_id_of(downlinks[i].data())});
  }
  jobs_.clear();
  for (const frame::TrafficKey& key : deriver_.derive(executor_, derivations_)) {
    std::uint8_t* bytes = downlinks[indexes[jobs_.size()]].data();
    jobs_.push_back(
        frame::downlink_job(frame::KeyParts::of(key), frame::Header::read(bytes), bytes));
  }
  crypto::aead_open(executor_, cipher, jobs_);
  for (std::size_t n = 0; n < jobs_.size(); ++n) {
    Serial& serial = serials_[indexes[n]];
    if (jobs_[n].authentic) {
      act_on(serial, derivations_[n].downlink_id, jobs_[n].data);
    } else {
      serial = kNoSerial;
    }
  }
}

void Receiver::note_progress(Serial serial) {
  Listener* listener = listener_of(serial);
  if (listener == nullptr) return;
  const std::uint64_t round = serial / run_.fleet.size();
  if (listener->confirmed < listener->received && listener->reports_handled_in(round)) {
    confirmed_ += listener->received - listener->confirmed;
    listener->confirmed = listener->received;
  }
  if (!listener->is_acknowledged_under_new_key &&
      run_.pattern.counter_of(listener->slot, round) >= listener->renewed_at) {
    listener->is_acknowledged_under_new_key = true;
    last_renewed_at_ = run_.tracker.stopwatch.now();
    ++renewed_;
  }
}

void Receiver::act_on(Serial serial, std::uint32_t id, ByteView text) {
  note_progress(serial);
  const frame::DownlinkType type{text.front()};
  if (type == frame::DownlinkType::data) {
    take_data(serial, id, text.subspan(1));
  } else if (type == frame::DownlinkType::key) {
    take_key(serial, text.subspan(1));
  } else {
    ++counts_.unexpected;
  }
}

// Returns false if the radio loses the downlink, or the device has sent its next frame by now.
bool Receiver::is_heard(Serial serial) {
  if (falls_within(mix(++random_state_), run_.options.faults.lost)) {
    ++counts_.lost_by_radio;
    return false;
  }
  const bool is_pending = serial + run_.fleet.size() >= run_.tracker.end();
  if (!is_pending) ++counts_.late;
  return is_pending;
}

void Receiver::take_data(Serial serial, std::uint32_t id, ByteView data) {
  Listener& listener = *listener_of(serial);
  const std::optional<std::size_t> position = queue_.position_of(listener, id, data);
  if (!position) ++counts_.unexpected;
  if (!is_heard(serial)) return;
  if (id == listener.handled) {
    // A repeat is right only if the uplink was sealed before the device had the downlink.
    const bool was_reported = listener.reports_handled_in(serial / run_.fleet.size());
    ++(was_reported ? counts_.out_of_order : counts_.repeated);
    return;
  }
  listener.handled = id;
  if (!position) return;
  if (*position == listener.received) {
    ++listener.received;
    ++counts_.received;
  } else {
    ++counts_.out_of_order;
  }
}

// A device takes one key in a trial.
void Receiver::take_key(Serial serial, ByteView data) {
  Listener& listener = *listener_of(serial);
  const Device& device = run_.fleet[listener.slot];
  if (data.size() != 1 + crypto::key_bytes(device.cipher) || data.front() <= device.version) {
    ++counts_.unexpected;
    return;
  }
  const crypto::Key root = crypto::make_key(device.cipher, data.subspan(1));
  if (listener.new_version != 0 &&
      (data.front() != listener.new_version || root.bytes != listener.new_root.bytes)) {
    ++counts_.unexpected;
    return;
  }
  if (!is_heard(serial)) return;
  if (listener.new_version != 0) {
    ++counts_.repeated;
    return;
  }
  listener.new_root = root;
  listener.new_version = data.front();
  ++counts_.keys;
}

}  // namespace slicegate::loadgen
