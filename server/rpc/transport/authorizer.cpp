#include "server/rpc/transport/authorizer.h"

#include <algorithm>

#include "util/text.h"

namespace slicegate::rpc {
namespace {

grpc::Status unauthenticated() {
  return {grpc::UNAUTHENTICATED,
          "the token is missing, wrong or revoked; send \"authorization: Bearer TOKEN\""};
}

grpc::Status expired(const keystore::Token& token) {
  return {grpc::UNAUTHENTICATED, "the token expired at " + format_time(*token.expires_at)};
}

grpc::Status cut_off() {
  return {grpc::UNAVAILABLE, "this replica is out of touch with NATS; call again, or another"};
}

// Returns an empty view if the header has another scheme.
std::string_view bearer_secret(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  if (!std::ranges::equal(authorization.substr(0, kScheme.size()), kScheme, {}, lower)) return {};
  return trim(authorization.substr(kScheme.size()));
}

}  // namespace

std::shared_ptr<const keystore::Token> Authorizer::authorize(const Method& method,
                                                             std::string_view path,
                                                             std::string_view authorization,
                                                             const Address& peer) {
  const std::string_view secret = bearer_secret(authorization);
  std::shared_ptr<const keystore::Token> token =
      secret.empty() ? nullptr : tokens_.authenticate(secret);
  const Time now = system_time();
  const bool has_expired = token && token->has_expired(now);
  if (method.is_public) return has_expired ? nullptr : token;
  if (has_expired) {
    refusals_.write("refused {} from {}: the token {} has expired", path, describe_peer(peer),
                    token->name);
    throw StatusException{expired(*token)};
  }
  if (!token) {
    // It may be one that this replica has not heard of yet.
    if (!monitor_.is_current()) throw StatusException{cut_off()};
    refusals_.write("refused {} from {}: {}", path, describe_peer(peer),
                    secret.empty() ? "it has no bearer token" : "its token is wrong or revoked");
    throw StatusException{unauthenticated()};
  }
  try {
    if (method.role) service::Principal(*token).require(*method.role);
  } catch (const Error& error) {
    refusals_.write("refused {} from {}: {}", path, describe_peer(peer), error.what());
    throw StatusException{status_of_exception()};
  }
  token->note_use(now);
  return token;
}

grpc::Status Authorizer::check(const Method& method, const keystore::Token* token) const {
  if (token != nullptr) {
    const Time now = system_time();
    if (token->revoked) return unauthenticated();
    if (token->has_expired(now)) return expired(*token);
    token->note_use(now);
  }
  if (stopping_) return {grpc::UNAVAILABLE, "the daemon is stopping; call again"};
  if (method.staleness == Staleness::refused && !monitor_.is_current()) return cut_off();
  return grpc::Status::OK;
}

std::string describe_peer(const Address& peer) {
  return peer.port == 0 ? "the local socket" : peer.text();
}

}  // namespace slicegate::rpc
