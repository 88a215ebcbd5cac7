// The consumers that a scope's tokens share, so that a token can be replaced without losing its
// position, and no token can move the consumer of one with other groups.
//
// The journal knows a limited token's consumer as NAMESPACE/NAME, where the namespace is its groups
// with "+" between them. A name may end in ":INDEX/COUNT" for a shard, or in kWatchSuffix. No name
// that a caller chooses has any of these three characters.
#pragma once

#include "keystore/keystore.h"
#include "server/journal/cursor.h"
#include "server/service/shard.h"
#include "server/service/stats.h"

namespace slicegate::service {

// This suffix marks a position among the downlinks' changes of state, and not among the messages.
inline constexpr std::string_view kWatchSuffix = ":downlinks";

// Returns the consumers as a scope sees them. An unlimited one sees all, by their stored names.
std::vector<ConsumerStats> select_consumers(std::vector<ConsumerStats> all,
                                            const keystore::Groups& groups,
                                            const keystore::Scope& scope);

// An object serves one call. Its functions take names as the scope sees them, and throw Error.
class ConsumerNamespace {
 public:
  // So that the tokens of one scope cannot use up all consumers.
  static constexpr std::size_t kMaxLimitedConsumers = 100;

  // Refreshes the feed, and reads its consumers.
  ConsumerNamespace(keystore::Keystore& keystore, journal::Feed& feed,
                    const keystore::Actor& actor);

  [[nodiscard]] std::optional<journal::Sequence> find(const std::string& name) const;
  // Returns the position before which the consumer has read every device under another number of
  // shards, if it has a position for all of those shards.
  [[nodiscard]] std::optional<journal::Sequence> find_under_other_count(const std::string& name,
                                                                        Shard shard) const;
  // Creates or moves a consumer. A move backwards is audited, with the two cursors.
  void set(const std::string& name, journal::Sequence position, const journal::Cursors& cursors);
  void remove(const std::string& name);

 private:
  void require_room() const;

  keystore::AuditLog& audit_;
  journal::Feed& feed_;
  const keystore::Actor& actor_;
  const std::string prefix_;  // empty if the scope is not limited
  journal::Consumers all_;
};

}  // namespace slicegate::service
