#include "server/service/consumer_namespace.h"

#include <fmt/format.h>

#include "util/text.h"

namespace slicegate::service {

// A longer list of groups is replaced by its hash, since stored names are short.
constexpr std::size_t kMaxNamespaceBytes = 48, kHashBytes = 16;

ConsumerNamespace::ConsumerNamespace(const keystore::Groups& groups, const keystore::Scope& scope) {
  if (!scope.is_limited()) return;
  prefix_ = fmt::to_string(fmt::join(groups.names_of(scope), "+"));
  if (prefix_.size() > kMaxNamespaceBytes) {
    const Digest hash = digest(as_bytes(prefix_));
    prefix_ = "+" + to_hex(ByteView(hash).first(kHashBytes));
  }
  prefix_ += '/';
}

std::string ConsumerNamespace::stored_name(const std::string& name) const {
  require_simple_name("consumer", name);
  return prefix_ + name;
}

void ConsumerNamespace::require_room(const journal::Consumers& all) const {
  const auto is_own = [&](const auto& entry) { return entry.first.starts_with(prefix_); };
  if (prefix_.empty() || std::cmp_less(std::ranges::count_if(all, is_own), kMaxLimitedConsumers))
    return;
  throw Error(
      Fault::over_limit,
      "the tokens for these groups have {} consumers already; delete one that is not in use",
      kMaxLimitedConsumers);
}

std::vector<ConsumerStats> ConsumerNamespace::select(std::vector<ConsumerStats> all) const {
  if (prefix_.empty()) return all;
  std::vector<ConsumerStats> own;
  for (const ConsumerStats& each : all) {
    if (each.name.starts_with(prefix_))
      own.push_back({each.name.substr(prefix_.size()), each.position});
  }
  return own;
}

}  // namespace slicegate::service
