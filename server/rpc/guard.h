// Stands before every call: checks its token and role, bounds how many run, and turns an Error into
// a status.
#pragma once

#include <functional>

#include "server/pipeline/core.h"
#include "server/rpc/call.h"

namespace slicegate::rpc {

using keystore::Role;
using Handler = std::function<void(Call&)>;

// Whether a replica that is cut off, and may have missed a revocation, still takes the call.
enum class Staleness : std::uint8_t { refused, allowed };

class Guard {
 public:
  // Each call and stream holds a thread. Each role has this many, so that none shuts out another.
  static constexpr int kMaxCallsPerRole = 256;

  Guard(const keystore::Tokens& tokens, const pipeline::Core& core)
      : tokens_(tokens), core_(core) {}

  grpc::Status run(grpc::ServerContext& context, Call::Stream& stream, Role role,
                   Staleness staleness, const Handler& body);

  // Null unless the call bears a live token.
  [[nodiscard]] std::shared_ptr<const keystore::Token> token_of(
      const grpc::ServerContextBase& context) const;

  void set_stopping() { stopping_ = true; }

 private:
  void require_open(Staleness staleness) const;

  const keystore::Tokens& tokens_;
  const pipeline::Core& core_;
  std::atomic<bool> stopping_ = false;
  std::array<std::atomic<int>, keystore::kRoles.size()> running_{};
};

}  // namespace slicegate::rpc
