// The keys that protect stored data. The operator's sealing key seals only a random data key, from
// which the others are derived. Changing the sealing key therefore rewrites one value.
#pragma once

#include "util/sealing.h"

namespace slicegate::keystore {

struct KeyHierarchy {
  // Throws Error (Fault::conflict) if the sealing key is the wrong one. `owner` names the file or
  // the cluster in that message.
  static KeyHierarchy open(Bytes sealed_data_key, const SecretKey& sealing_key,
                           std::string_view owner);
  // Returns the data key as it is stored.
  [[nodiscard]] Bytes seal(const SecretKey& sealing_key) const;

  SecretKey data = SecretKey::generate();
  SecretKey rows = data.derive(KeyPurpose::keystore_rows);
  SecretKey fingerprints = data.derive(KeyPurpose::key_fingerprints);
  SecretKey checksums = data.derive(KeyPurpose::row_checksums);
  SecretKey downlinks = data.derive(KeyPurpose::downlinks);
  SecretKey downlink_hashes = data.derive(KeyPurpose::downlink_hashes);
  SecretKey rotated_keys = data.derive(KeyPurpose::rotated_keys);
  SecretKey journal = data.derive(KeyPurpose::journal);
  SecretKey cluster = data.derive(KeyPurpose::cluster);  // seals all that goes through NATS
};

}  // namespace slicegate::keystore
