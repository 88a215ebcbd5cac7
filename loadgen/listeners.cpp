#include "loadgen/listeners.h"

namespace slicegate::loadgen {
namespace {

// The margin keeps a product such as 0.07 * 100 from being rounded up to 8.
std::size_t share_of(double share, std::size_t devices) {
  return static_cast<std::size_t>(std::ceil(share * static_cast<double>(devices) * (1 - 1e-12)));
}

}  // namespace

Listeners::Listeners(double share, const Fleet& fleet, const TrafficPattern& pattern)
    : fleet_(fleet),
      pattern_(pattern),
      listeners_(share_of(share, fleet.size())),
      places_(listeners_.empty() ? 0 : fleet.size(), kNoSlot) {
  for (std::size_t place = 0; place < listeners_.size(); ++place) {
    listeners_[place].slot = static_cast<Slot>(place * fleet.size() / listeners_.size());
    places_[listeners_[place].slot] = static_cast<Slot>(place);
  }
}

Serial Listeners::serial_of(const Listener& listener, std::uint32_t version,
                            std::uint32_t counter) const {
  const std::uint32_t renewed_at = listener.renewed_at;
  if (version == fleet_[listener.slot].version)
    return counter < renewed_at ? pattern_.serial_of(listener.slot, counter) : kNoSerial;
  if (version != listener.new_version || counter >= Listener::kNever - renewed_at) return kNoSerial;
  return pattern_.serial_of(listener.slot, renewed_at + counter);
}

void Listeners::keep_new_keys(Fleet& fleet) const {
  for (const Listener& listener : listeners_) {
    if (listener.renewed_at == Listener::kNever) continue;
    fleet.replace_key(listener.slot, listener.new_version, listener.new_root);
    fleet[listener.slot].first_counter -= listener.renewed_at;
  }
}

}  // namespace slicegate::loadgen
