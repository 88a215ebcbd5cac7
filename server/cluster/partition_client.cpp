#include "server/cluster/partition_client.h"

#include <thread>

#include "server/cluster/peer_messages.h"
#include "server/cluster/retry_queue.h"

namespace slicegate::cluster {
namespace {

template <class Message>
const Message& element_at(const google::protobuf::RepeatedPtrField<Message>& list, int index) {
  require_well_formed(index < list.size());
  return list[index];
}

}  // namespace

PartitionClient::Responses PartitionClient::call_all(Requests requests) {
  const Steady::time_point deadline = Steady::now() + RetryQueue::kLongestHold;
  Responses responses;
  for (std::size_t failed_attempts = 0; !requests.empty(); ++failed_attempts) {
    if (Steady::now() > deadline) {
      throw Error(Fault::unavailable, "no replica answers for partition {} just now; call again",
                  requests.begin()->first);
    }
    std::this_thread::sleep_for(RetryQueue::backoff(failed_attempts));
    try_all(requests, responses, failed_attempts);
  }
  return responses;
}

PartitionClient::Responses PartitionClient::call_every_partition(const peer::Request& request) {
  Requests requests;
  for (std::size_t i = 0; i < partitions_; ++i) requests[static_cast<Partition>(i)] = request;
  return call_all(std::move(requests));
}

void PartitionClient::try_all(Requests& requests, Responses& responses,
                              std::size_t failed_attempts) {
  std::map<Partition, Peers::FutureResponse> pending;
  for (auto& [partition, request] : requests) {
    request.set_partition(partition);
    pending[partition] = peers_.call(choose_server_(partition, failed_attempts), request);
  }
  for (auto& [partition, future] : pending) {
    std::optional<peer::Response> response = future.get();
    if (!response) continue;
    responses[partition] = std::move(*response);
    requests.erase(partition);
  }
}

void PartitionClient::run_raw(crypto::Direction direction, std::span<pipeline::RawItem> items,
                              const keystore::Scope& scope) {
  const bool encrypts = direction == crypto::Direction::encrypt;
  Requests requests;
  for (const pipeline::RawItem& item : items) {
    peer::RawItems& raw = *requests[partition(item.id)].mutable_raw();
    raw.set_encrypt(encrypts);
    peer::RawItems::Item& message = *raw.add_items();
    message.set_device_id(item.id);
    if (item.version) message.set_key_version(*item.version);
    message.set_mode(static_cast<std::uint32_t>(item.mode));
    message.set_pkcs7(item.pkcs7);
    if (item.tag_bytes) message.set_tag_bytes(*item.tag_bytes);
    if (item.counter_order)
      message.set_counter_order(static_cast<std::uint32_t>(*item.counter_order));
    message.set_iv(item.iv.data(), item.iv.size());
    if (!item.associated.empty())
      message.set_associated_data(item.associated.data(), item.associated.size());
    message.set_data(item.data.data(), item.data.size());
  }
  for (auto& [each, request] : requests) request.mutable_raw()->set_scope(scope.encode());
  Responses responses = call_all(std::move(requests));
  std::vector<int> next(partitions_);
  for (pipeline::RawItem& item : items) {
    const Partition own = partition(item.id);
    const peer::RawResult& result = element_at(responses[own].raw(), next[own]++);
    require_well_formed(result.data().size() <=
                        item.data.size() + (encrypts ? pipeline::RawItem::kMaxGrowth : 0));
    require_well_formed(result.cipher() < crypto::kAllCipherCount);
    item.status = static_cast<pipeline::ItemStatus>(result.status());
    item.cipher = static_cast<crypto::Cipher>(result.cipher());
    if (item.status != pipeline::ItemStatus::ok) item.refused_bytes = item.data.size();
    if (result.has_key_version()) item.version = result.key_version();
    item.data = {item.data.data(), copy_bytes(as_bytes(result.data()), item.data.data())};
  }
}

std::vector<pipeline::Activity> PartitionClient::activity(
    std::span<const keystore::VersionId> keys) {
  Requests requests;
  for (const auto& [id, version] : keys) {
    peer::Keys& message = *requests[partition(id)].mutable_activity();
    message.add_device_ids(id);
    message.add_key_versions(version);
  }
  Responses responses = call_all(std::move(requests));
  std::vector<int> next(partitions_);
  std::vector<pipeline::Activity> found;
  for (const keystore::VersionId& key : keys) {
    const Partition own = partition(key.device);
    found.push_back(decode(element_at(responses[own].activity(), next[own]++)));
  }
  return found;
}

// Each partition concerned inspects the whole datagram, and its result counts for its own frames.
std::vector<pipeline::Inspection> PartitionClient::inspect(ByteView datagram) {
  std::vector<Partition> partitions;
  frame::for_each_frame(datagram, [&](ByteView frame, bool is_uplink) {
    partitions.push_back(is_uplink ? partition(frame::Header::read(frame.data()).device_id) : 0);
  });
  if (datagram.size() > frame::kMaxDatagramBytes) partitions.resize(1);
  Requests requests;
  for (const Partition each : partitions)
    requests[each].set_inspect(datagram.data(), datagram.size());
  Responses responses = call_all(std::move(requests));
  std::vector<pipeline::Inspection> inspections;
  inspections.reserve(partitions.size());
  for (const Partition each : partitions) {
    inspections.push_back(
        decode(element_at(responses[each].inspect(), static_cast<int>(inspections.size()))));
  }
  return inspections;
}

std::vector<pipeline::Refusal> PartitionClient::refusals() {
  peer::Request request;
  request.mutable_refusals();
  std::list<pipeline::Refusal> all;  // its sort keeps refusals of the same moment in order
  for (const auto& [partition, response] : call_every_partition(request)) {
    for (const peer::Refusal& message : response.refusals()) all.push_back(decode(message));
  }
  std::ranges::move(own_refusals_.recent(), std::back_inserter(all));
  all.sort([](const auto& one, const auto& other) { return one.at > other.at; });
  all.resize(std::min(all.size(), pipeline::Refusals::kMaxRecent));
  return {all.begin(), all.end()};
}

pipeline::GroupDevices PartitionClient::count_devices(const pipeline::SilenceLimits& limits) {
  peer::Request request;
  auto& times = *request.mutable_count_devices()->mutable_times_us();
  for (const auto& [group, time] : limits) times[group] = to_micros(time);
  pipeline::GroupDevices counts;
  for (const auto& [partition, response] : call_every_partition(request)) {
    for (const peer::GroupDevices& message : response.count_devices()) {
      pipeline::DeviceCounts& sum = counts[static_cast<keystore::GroupNumber>(message.group())];
      sum.devices += message.devices();
      sum.silent += message.silent();
    }
  }
  return counts;
}

}  // namespace slicegate::cluster
