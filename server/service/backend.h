// What the services work on: the parts of a single daemon, or those of a replica.
#pragma once

#include "keystore/keystore.h"
#include "server/journal/feed.h"
#include "server/pipeline/downlink_sender.h"
#include "server/pipeline/interfaces.h"
#include "util/data_files.h"

namespace slicegate::service {

// The operations that depend on whether the data is in a folder or in NATS.
class Storage {
 public:
  virtual ~Storage() = default;

  // Returns whether the daemon keeps the key in a file of its own, which it has updated.
  virtual bool change_sealing_key(const SecretKey& key, std::string_view actor) = 0;
  virtual void back_up(const data_files::SendPiece& send) = 0;
};

struct Backend {
  keystore::Keystore& keystore;
  journal::Feed& feed;
  std::uint64_t journal_id;
  pipeline::Ingest& ingest;
  pipeline::RawCipher& raw_cipher;
  pipeline::Diagnosis& diagnosis;
  const pipeline::Health& health;
  const pipeline::DownlinkSender& downlinks;
  Storage& storage;
  pipeline::ReplicaDirectory* replicas = nullptr;  // only in a cluster
};

}  // namespace slicegate::service
