#include "keystore/new_key.h"

#include "util/error.h"
#include "util/text.h"

namespace slicegate::keystore {

std::string block_order_problem(crypto::BlockOrder order, crypto::Cipher cipher, Usage usage) {
  if (order == crypto::BlockOrder::standard) return {};
  if (crypto::block_bytes(cipher) != crypto::kBlockBytes) {
    return fmt::format("block_order reversed is only for ciphers with 64-bit blocks, not for {}",
                       crypto::name(cipher));
  }
  if (usage == Usage::raw) return {};
  return "block_order reversed is only for raw devices; give it the usage raw";
}

void validate_name(std::string_view device_name) {
  if (device_name.size() > kMaxNameBytes || !is_utf8(device_name)) {
    throw Error(Fault::invalid, "a name is at most {} bytes of UTF-8", kMaxNameBytes);
  }
}

void validate(const NewKey& key, bool rotate) {
  if (!rotate && !key.cipher) {
    throw Error(Fault::invalid, "no cipher is given, in a cipher column or by --cipher");
  }
  if (!rotate && key.key_bytes == 0) throw Error(Fault::invalid, "no key is given");
  validate_name(key.name);
  if (!key.group.empty()) require_simple_name("group", key.group);
  if (key.cipher && key.key_bytes != 0 && key.key_bytes != crypto::key_bytes(*key.cipher)) {
    throw Error(Fault::invalid, "wrong key length: the key has {} bytes, and {} takes {}",
                key.key_bytes, crypto::name(*key.cipher), crypto::key_bytes(*key.cipher));
  }
  // A rotation may take its cipher and usage from the stored key, so it is checked later.
  if (rotate || !key.block_order) return;
  const std::string problem =
      block_order_problem(*key.block_order, *key.cipher, key.usage.value_or(Usage::framed));
  if (!problem.empty()) throw Error(Fault::invalid, "{}", problem);
}

std::string cipher_names() {
  std::string names;
  for (const crypto::Cipher cipher : crypto::kAllCiphers) {
    names.append(names.empty() ? "" : ", ").append(crypto::name(cipher));
  }
  return names;
}

}  // namespace slicegate::keystore
