#include "loadgen/downlink_queue.h"

#include <numeric>

#include "slicegate/v1/downlink.grpc.pb.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::loadgen {
namespace {

using DownlinkStub = v1::DownlinkService::Stub;

// These are the daemon's limits.
constexpr std::size_t kDownlinksPerCall = 10'000, kDownlinksPerDevice = 64;

// The data is text, so that a person can recognise it, and its length varies up to the room.
std::string data_of(std::size_t number) {
  std::string data = fmt::format("load {}", number);
  data.resize(data.size() + mix(number) % (kDownlinkRoom + 1 - data.size()), '.');
  return data;
}

}  // namespace

DownlinkQueue::DownlinkQueue(const RunContext& run)
    : run_(run), listeners_(run.listeners.all()), ids_(run.options.downlinks) {
  if (size() > kDownlinksPerDevice * listeners_.size()) {
    throw Error(Fault::invalid, "with {}, --downlinks is at most {}",
                count_of(listeners_.size(), "listening device"),
                kDownlinksPerDevice * listeners_.size());
  }
  // They are queued in order of device id, so that the daemon touches each database page once.
  std::vector<std::size_t> numbers(size());
  std::iota(numbers.begin(), numbers.end(), 0);
  std::ranges::sort(numbers, {},
                    [&](std::size_t number) { return std::pair(device_of(number), number); });
  for (std::size_t at = 0; at < size(); at += kDownlinksPerCall)
    queue(std::span(numbers).subspan(at, std::min(kDownlinksPerCall, size() - at)));
}

void DownlinkQueue::queue(std::span<const std::size_t> numbers) {
  v1::QueueRequest request;
  for (const std::size_t number : numbers) {
    v1::NewDownlink& downlink = *request.add_downlinks();
    downlink.set_device_id(device_of(number));
    downlink.set_payload(data_of(number));
  }
  const v1::QueueResponse response = run_.connection.call(&DownlinkStub::Queue, request);
  if (std::cmp_not_equal(response.results_size(), numbers.size()))
    throw Error(Fault::damaged, "the daemon did not give a result for each downlink");
  const v1::QueueResult* refused = nullptr;
  for (auto number = numbers.begin(); const v1::QueueResult& result : response.results()) {
    ids_[*number++] = result.downlink_id();
    if (result.status() != v1::QUEUE_STATUS_QUEUED) refused = &result;
  }
  if (refused == nullptr) return;
  cancel_all_but(std::vector<bool>(size()));
  throw Error(Fault::conflict, "cannot queue the downlinks: {}", printable(refused->error()));
}

frame::DeviceId DownlinkQueue::device_of(std::size_t number) const {
  return run_.fleet[listeners_[number % listeners_.size()].slot].id;
}

std::optional<std::size_t> DownlinkQueue::number_of(const Listener& listener,
                                                    std::uint32_t id) const {
  for (auto number = static_cast<std::size_t>(&listener - listeners_.data()); number < size();
       number += listeners_.size()) {
    if (ids_[number] == id) return number;
  }
  return std::nullopt;
}

std::optional<std::size_t> DownlinkQueue::position_of(const Listener& listener, std::uint32_t id,
                                                      ByteView data) const {
  const std::optional<std::size_t> number = number_of(listener, id);
  if (!number || as_text(data) != data_of(*number)) return std::nullopt;
  return *number / listeners_.size();
}

std::vector<bool> DownlinkQueue::fetch_delivered() const {
  std::vector<bool> is_delivered(size());
  if (ids_.empty()) return is_delivered;
  v1::ListDownlinksRequest request;
  request.set_page_size(kDownlinksPerCall);
  do {
    const v1::ListDownlinksResponse page =
        run_.connection.call(&DownlinkStub::ListDownlinks, request);
    for (const v1::Downlink& listed : page.downlinks()) {
      const Slot slot = run_.fleet.slot_of(listed.device_id());
      const Listener* listener = slot == kNoSlot ? nullptr : run_.listeners.find(slot);
      if (listener == nullptr) continue;
      if (const std::optional<std::size_t> number = number_of(*listener, listed.downlink_id()))
        is_delivered[*number] = listed.state() == v1::DOWNLINK_STATE_DELIVERED;
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return is_delivered;
}

// A downlink that was received, and not confirmed, may or may not be `delivered`: an uplink that
// reported it may have arrived without its acknowledgement coming back.
void DownlinkQueue::settle(DownlinkCounts& counts) const {
  const std::vector<bool> is_delivered = fetch_delivered();
  counts.queued = size();
  for (std::size_t number = 0; number < size(); ++number) {
    const Listener& listener = listeners_[number % listeners_.size()];
    const std::size_t position = number / listeners_.size();
    if (is_delivered[number]) ++counts.delivered;
    if (is_delivered[number] ? position >= listener.received : position < listener.confirmed)
      ++counts.misreported;
  }
  cancel_all_but(is_delivered);
}

void DownlinkQueue::cancel_all_but(const std::vector<bool>& is_delivered) const {
  for (std::size_t number = 0; number < size();) {
    v1::CancelRequest request;
    for (; number < size() && std::cmp_less(request.downlinks_size(), kDownlinksPerCall);
         ++number) {
      if (is_delivered[number] || ids_[number] == 0) continue;
      v1::DownlinkName& name = *request.add_downlinks();
      name.set_device_id(device_of(number));
      name.set_downlink_id(ids_[number]);
    }
    if (!request.downlinks().empty()) run_.connection.call(&DownlinkStub::Cancel, request);
  }
}

}  // namespace slicegate::loadgen
