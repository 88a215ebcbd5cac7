// Tokens. A limited admin sees only those whose groups are all among its own.
#pragma once

#include "keystore/keystore.h"
#include "server/service/principal.h"

namespace slicegate::service {

using TokenPointer = std::shared_ptr<const keystore::Token>;

struct TokenStatus {
  TokenPointer token;
  std::vector<std::string> groups;  // empty for all
};

class TokenService {
 public:
  explicit TokenService(keystore::Keystore& keystore) : keystore_(keystore) {}

  // Returns null if the secret is unknown or revoked. The token may have expired.
  [[nodiscard]] TokenPointer authenticate(std::string_view secret) const {
    return keystore_.tokens.find(secret);
  }

  // Returns the new token's secret. By default the token has the caller's groups and expiry. It can
  // have no other group, and cannot expire later.
  std::string create(const Principal& caller, keystore::NewToken wanted);
  void revoke(const Principal& caller, const std::string& name);
  [[nodiscard]] std::vector<TokenStatus> list(const Principal& caller) const;

 private:
  keystore::Keystore& keystore_;
};

}  // namespace slicegate::service
