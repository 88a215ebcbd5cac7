#include "server/service/token_service.h"

#include "util/text.h"

namespace slicegate::service {

std::string TokenService::create(const Principal& caller, keystore::NewToken wanted) {
  const keystore::Actor& actor = caller.require(Role::admin);
  const std::optional<Time> latest = caller.expires_at();
  if (!wanted.expires_at) wanted.expires_at = latest;
  if (latest && wanted.expires_at > latest) {
    throw Error(Fault::denied, "the token {} expires at {}, and cannot make one that outlives it",
                actor.name, format_time(*latest));
  }
  return keystore_.tokens.create(wanted, actor);
}

void TokenService::revoke(const Principal& caller, const std::string& name) {
  keystore_.tokens.revoke(name, caller.require(Role::admin));
}

std::vector<TokenStatus> TokenService::list(const Principal& caller) const {
  const Scope& scope = caller.require(Role::admin).scope;
  const std::vector<TokenPointer> tokens = keystore_.tokens.list();
  const std::shared_ptr<const keystore::Groups> groups = keystore_.groups.all();
  std::vector<TokenStatus> visible;
  for (const TokenPointer& token : tokens) {
    if (scope.includes(token->scope)) visible.push_back({token, groups->names_of(token->scope)});
  }
  return visible;
}

}  // namespace slicegate::service
