#include "server/cluster/partition_server.h"

#include "server/cluster/peer_messages.h"

namespace slicegate::cluster {
namespace {

void answer_raw(peer::RawItems& request, pipeline::Shard& shard, peer::Response& response) {
  std::vector<pipeline::RawItem> items;
  for (peer::RawItems::Item& message : *request.mutable_items()) {
    require_well_formed(message.mode() <= crypto::kModes.size() && message.counter_order() <= 1);
    std::string& data = *message.mutable_data();
    const std::size_t size = data.size();
    if (request.encrypt()) data.resize(size + pipeline::RawItem::kMaxGrowth);
    items.push_back({.id = message.device_id(),
                     .mode = static_cast<pipeline::Mode>(message.mode()),
                     .pkcs7 = message.pkcs7(),
                     .counter_order = std::nullopt,
                     .iv = as_bytes(message.iv()),
                     .associated = as_bytes(message.associated_data()),
                     .data = {reinterpret_cast<std::uint8_t*>(data.data()), size}});
    if (message.has_key_version()) items.back().version = message.key_version();
    if (message.has_tag_bytes())
      items.back().tag_bytes = static_cast<std::uint8_t>(message.tag_bytes());
    if (message.has_counter_order()) {
      items.back().counter_order = static_cast<crypto::CounterOrder>(message.counter_order());
    }
  }
  shard.run_raw(request.encrypt() ? crypto::Direction::encrypt : crypto::Direction::decrypt, items,
                keystore::Scope::decode(request.scope()));
  for (const pipeline::RawItem& item : items) {
    peer::RawResult& result = *response.add_raw();
    result.set_status(static_cast<std::uint32_t>(item.status));
    result.set_cipher(static_cast<std::uint32_t>(item.cipher));
    if (item.version) result.set_key_version(*item.version);
    result.mutable_data()->assign(as_text(item.data));
  }
}

void answer_activity(const peer::Keys& request, pipeline::Shard& shard, peer::Response& response) {
  require_well_formed(request.device_ids_size() == request.key_versions_size());
  std::vector<keystore::VersionId> keys(request.device_ids().size());
  for (int i = 0; i < request.device_ids_size(); ++i) {
    keys[i] = {request.device_ids(i), static_cast<std::uint8_t>(request.key_versions(i))};
  }
  for (const pipeline::Activity& each : shard.activity(keys))
    encode(each, *response.add_activity());
}

void answer_count(const peer::SilenceLimits& request, pipeline::Shard& shard,
                  peer::Response& response) {
  pipeline::SilenceLimits limits;
  for (const auto& [group, micros] : request.times_us()) {
    limits[static_cast<keystore::GroupNumber>(group)] = from_micros(micros);
  }
  for (const auto& [group, counts] : shard.count_devices(limits)) {
    peer::GroupDevices& message = *response.add_count_devices();
    message.set_group(group);
    message.set_devices(counts.devices);
    message.set_silent(counts.silent);
  }
}

}  // namespace

peer::Response answer(peer::Request& request, pipeline::Shard& shard) {
  peer::Response response;
  if (request.has_raw()) {
    answer_raw(*request.mutable_raw(), shard, response);
  } else if (request.has_activity()) {
    answer_activity(request.activity(), shard, response);
  } else if (request.has_inspect()) {
    for (const auto& each : shard.inspect(as_bytes(request.inspect())))
      encode(each, *response.add_inspect());
  } else if (request.has_refusals()) {
    for (const auto& each : shard.refusals()) encode(each, *response.add_refusals());
  } else if (request.has_count_devices()) {
    answer_count(request.count_devices(), shard, response);
  } else {
    throw Error(Fault::invalid, "this release does not know the request");
  }
  return response;
}

}  // namespace slicegate::cluster
