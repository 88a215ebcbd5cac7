// Passes raw calls and diagnosis to the replicas that serve the devices' partitions.
#pragma once

#include "server/cluster/peers.h"
#include "server/pipeline/interfaces.h"

namespace slicegate::cluster {

class PartitionClient final : public pipeline::RawCipher, public pipeline::Diagnosis {
 public:
  // `own_refusals` are those of malformed frames, which reach no partition.
  PartitionClient(Peers& peers, std::size_t partitions, ChooseServer choose_server,
                  const pipeline::Refusals& own_refusals)
      : peers_(peers),
        partitions_(partitions),
        choose_server_(std::move(choose_server)),
        own_refusals_(own_refusals) {}

  void run_raw(crypto::Direction direction, std::span<pipeline::RawItem> items,
               const keystore::Scope& scope) override;
  std::vector<pipeline::Activity> activity(std::span<const keystore::VersionId> keys) override;
  std::vector<pipeline::Inspection> inspect(ByteView datagram) override;
  std::vector<pipeline::Refusal> refusals() override;
  pipeline::GroupDevices count_devices(const pipeline::SilenceLimits& limits) override;

 private:
  using Requests = std::map<Partition, peer::Request>;
  using Responses = std::map<Partition, peer::Response>;

  // Sends the requests in parallel, and waits for all. One that fails goes to its partition's next
  // replica. Throws Error if one keeps failing.
  Responses call_all(Requests requests);
  Responses call_every_partition(const peer::Request& request);
  // Moves each request that gets an answer from `requests` to `responses`.
  void try_all(Requests& requests, Responses& responses, std::size_t failed_attempts);
  [[nodiscard]] Partition partition(std::uint64_t id) const {
    return partition_of(id, partitions_);
  }

  Peers& peers_;
  const std::size_t partitions_;
  const ChooseServer choose_server_;
  const pipeline::Refusals& own_refusals_;
};

}  // namespace slicegate::cluster
