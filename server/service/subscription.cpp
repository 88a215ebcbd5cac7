#include "server/service/subscription.h"

namespace slicegate::service {

Subscription::Subscription(keystore::Keystore& keystore, const journal::Feed& feed,
                           MessageIndex& index, MessageFilter filter, journal::Sequence start,
                           journal::Sequence end)
    : keystore_(keystore),
      feed_(feed),
      index_(index),
      filter_(std::move(filter)),
      position_(start),
      end_(end) {
  refresh_groups();
  seek(start);
}

void Subscription::refresh_groups() {
  std::shared_ptr<const keystore::Groups> groups = keystore_.groups.all();
  if (groups == groups_) return;
  wanted_ = groups->narrow(filter_.scope, filter_.groups);
  groups_ = std::move(groups);
}

std::uint64_t Subscription::skip_dropped() {
  const std::uint64_t dropped =
      reader_ ? reader_->skip_dropped() : std::max(feed_.extent().begin, position_) - position_;
  position_ += dropped;
  return filter_.scope.is_limited() ? std::min<std::uint64_t>(dropped, 1) : dropped;
}

void Subscription::seek(journal::Sequence position) {
  if (!is_shared()) reader_ = feed_.read_from(position);
  position_ = position;
}

std::size_t Subscription::filter_bytes() const {
  constexpr std::size_t kBytesPerGroup = 160;
  return filter_.devices.capacity() * sizeof(frame::DeviceId) +
         filter_.groups.size() * kBytesPerGroup;
}

std::vector<frame::DeviceId> Subscription::unknown_devices() const {
  if (filter_.devices.empty()) return {};
  return keystore_.devices.find_unknown(filter_.devices, filter_.scope);
}

std::vector<std::string> Subscription::unknown_groups() const {
  std::vector<std::string> unknown;
  std::ranges::copy_if(filter_.groups, std::back_inserter(unknown),
                       [&](const std::string& name) { return !groups_->find(name); });
  return unknown;
}

}  // namespace slicegate::service
