// What a replica needs before it can read anything else of its cluster. Everything throws Error.
#pragma once

#include "server/cluster/settings.h"
#include "server/journal/jetstream/store.h"

namespace slicegate::cluster {

struct Charter {
  std::size_t partitions;
  std::uint64_t journal_id;
  Bytes sealed_data_key;
  bool is_open;  // false while a daemon's data is being moved in
  std::uint64_t token_salt = random_number();
  nats::Revision revision = 0;

  // Nothing if there is no such cluster.
  static std::optional<Charter> read(const journal::Streams& streams);
  // Throws Error (Fault::conflict) if it has changed since it was read.
  void write(journal::Streams& streams);

  // Of the cluster, which is made, empty, if there is none.
  static Charter obtain(journal::Streams& streams, const Settings& settings,
                        const SecretKey& sealing_key);
};

// Those that are missing. Refuses to go on with what is left of another cluster.
void create_streams(journal::Streams& streams, std::size_t copies);

// Seals all that goes through NATS.
inline SecretKey cluster_key(const SecretKey& data_key) { return data_key.derive(5); }

}  // namespace slicegate::cluster
