// The consumers that a scope's tokens share, so that a token can be replaced without losing its
// position, and no token can move the consumer of one with other groups.
//
// The journal knows a limited token's consumer as NAMESPACE/NAME, where the namespace is its groups
// with "+" between them. No name that a caller chooses has either character.
#pragma once

#include "keystore/group_store.h"
#include "server/service/stats.h"

namespace slicegate::service {

class ConsumerNamespace {
 public:
  // So that the tokens of one scope cannot use up all consumers.
  static constexpr std::size_t kMaxLimitedConsumers = 100;

  ConsumerNamespace(const keystore::Groups& groups, const keystore::Scope& scope);

  // Returns the journal's name for the consumer. Throws Error if `name` is invalid.
  [[nodiscard]] std::string stored_name(const std::string& name) const;
  // Throws Error if this namespace has no room for another consumer.
  void require_room(const journal::Consumers& all) const;
  // Returns the consumers as this scope sees them. An unlimited one sees all, by their stored
  // names.
  [[nodiscard]] std::vector<ConsumerStats> select(std::vector<ConsumerStats> all) const;

 private:
  std::string prefix_;  // empty if the scope is not limited
};

}  // namespace slicegate::service
