#include "server/cluster/partitions.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace slicegate::cluster {

// Rendezvous hashing, with a bound on each member's share.
std::vector<MemberId> assign(std::size_t partitions, std::span<const MemberId> members) {
  std::vector<MemberId> owners(partitions, kNoMember);
  if (members.empty()) return owners;
  std::vector<std::tuple<std::uint64_t, std::size_t, MemberId>> bids;
  for (const MemberId member : members) {
    for (std::size_t i = 0; i < partitions; ++i) bids.emplace_back(mix(member + mix(i)), i, member);
  }
  std::ranges::sort(bids);
  std::map<MemberId, std::size_t> shares;
  const std::size_t even = partitions / members.size();
  for (const std::size_t most : {even, even + 1}) {
    for (const auto& [rank, partition, member] : bids) {
      if (owners[partition] != kNoMember || shares[member] >= most) continue;
      owners[partition] = member;
      ++shares[member];
    }
  }
  return owners;
}

}  // namespace slicegate::cluster
