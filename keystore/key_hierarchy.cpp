#include "keystore/key_hierarchy.h"

#include "crypto/bytes.h"
#include "util/error.h"

namespace slicegate::keystore {

constexpr std::string_view kDataKeyLabel = "slicegate data key 1";

KeyHierarchy KeyHierarchy::open(Bytes sealed_data_key, const SecretKey& sealing_key,
                                std::string_view owner) {
  if (!sealing_key.open(sealed_data_key, as_bytes(kDataKeyLabel))) {
    throw Error(Fault::conflict,
                "wrong sealing key: it does not open {}; give the key that this data was sealed "
                "with, in --sealing-key-file or --sealing-key-command",
                owner);
  }
  const SecretKey data_key(SecretKey::text_of(sealed_data_key));
  crypto::wipe(sealed_data_key.data(), sealed_data_key.size());
  return {data_key};
}

Bytes KeyHierarchy::seal(const SecretKey& sealing_key) const {
  Bytes box(SecretKey::kBytes + SecretKey::kOverheadBytes);
  copy_bytes(data.bytes(), SecretKey::text_of(box).data());
  sealing_key.seal(box, as_bytes(kDataKeyLabel));
  return box;
}

}  // namespace slicegate::keystore
