// Decides whether a call may start, and whether it may go on. The services check roles too, but
// this refuses a call before its request is read. Safe to use from any thread.
#pragma once

#include "server/rpc/transport/method.h"
#include "server/rpc/transport/status.h"
#include "server/service/services.h"
#include "util/limited_log.h"

namespace slicegate::rpc {

class Authorizer {
 public:
  explicit Authorizer(const service::Services& services)
      : tokens_(services.tokens), monitor_(services.monitor) {}

  // Returns the token in the authorization header, which is null only for a public method. Throws
  // StatusException, and logs the refusal.
  std::shared_ptr<const keystore::Token> authorize(const Method& method, std::string_view path,
                                                   std::string_view authorization,
                                                   const Address& peer);

  // Returns OK unless the token has been revoked or has expired, the daemon is stopping, or this
  // replica is cut off.
  [[nodiscard]] grpc::Status check(const Method& method, const keystore::Token* token) const;

  void set_stopping() { stopping_ = true; }

 private:
  const service::TokenService& tokens_;
  const service::Monitor& monitor_;
  std::atomic<bool> stopping_ = false;
  LimitedLog refusals_{Level::warning, 5};
};

// Returns the address as the log shows it.
std::string describe_peer(const Address& peer);

}  // namespace slicegate::rpc
