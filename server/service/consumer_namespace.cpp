#include "server/service/consumer_namespace.h"

#include <fmt/format.h>

#include "util/text.h"

namespace slicegate::service {
namespace {

using journal::Sequence;

// A longer list of groups is replaced by its hash, since stored names are short.
constexpr std::size_t kMaxNamespaceBytes = 48, kHashBytes = 16;

std::string prefix_of(const keystore::Groups& groups, const keystore::Scope& scope) {
  if (!scope.is_limited()) return {};
  const std::string names = fmt::to_string(fmt::join(groups.names_of(scope), "+"));
  if (names.size() <= kMaxNamespaceBytes) return names + '/';
  const Digest hash = digest(as_bytes(names));
  return "+" + to_hex(ByteView(hash).first(kHashBytes)) + '/';
}

}  // namespace

std::vector<ConsumerStats> select_consumers(std::vector<ConsumerStats> all,
                                            const keystore::Groups& groups,
                                            const keystore::Scope& scope) {
  if (!scope.is_limited()) return all;
  const std::string prefix = prefix_of(groups, scope);
  std::vector<ConsumerStats> own;
  for (const ConsumerStats& each : all) {
    if (each.name.starts_with(prefix))
      own.push_back({each.name.substr(prefix.size()), each.position});
  }
  return own;
}

ConsumerNamespace::ConsumerNamespace(keystore::Keystore& keystore, journal::Feed& feed,
                                     const keystore::Actor& actor)
    : audit_(keystore.audit),
      feed_(feed),
      actor_(actor),
      prefix_(prefix_of(*keystore.groups.all(), actor.scope)) {
  feed_.refresh();
  all_ = feed_.consumers();
}

std::optional<Sequence> ConsumerNamespace::find(const std::string& name) const {
  const auto found = all_.find(prefix_ + name);
  if (found == all_.end()) return std::nullopt;
  return found->second;
}

// An absent optional compares as less than any position, so one missing shard rules out its count.
std::optional<Sequence> ConsumerNamespace::find_under_other_count(const std::string& name,
                                                                  Shard shard) const {
  std::optional<Sequence> furthest;
  for (std::uint32_t count = 1; count <= Shard::kMaxCount; ++count) {
    if (count == shard.count()) continue;
    std::optional<Sequence> slowest = ~Sequence{0};
    for (std::uint32_t index = 0; slowest && index < count; ++index)
      slowest = std::min(slowest, find(Shard(index, count).consumer_name(name)));
    furthest = std::max(furthest, slowest);
  }
  return furthest;
}

// The audit entry comes first, so that a failure cannot leave the move without one.
void ConsumerNamespace::set(const std::string& name, Sequence position,
                            const journal::Cursors& cursors) {
  if (const std::optional<Sequence> known = find(name); !known) {
    require_room();
  } else if (position < *known) {
    audit_.record(actor_.name, "move consumer back",
                  fmt::format("{}{}: from {} to {}", prefix_, name, cursors.text(*known),
                              cursors.text(position)),
                  actor_.scope);
  }
  feed_.set_consumer(prefix_ + name, position);
}

void ConsumerNamespace::remove(const std::string& name) {
  constexpr std::size_t kMaxShownBytes = 128;
  if (!find(name)) {
    throw Error(Fault::not_found, "there is no consumer \"{}\"",
                printable(name.substr(0, kMaxShownBytes)));
  }
  feed_.set_consumer(prefix_ + name, std::nullopt);
  audit_.record(actor_.name, "delete consumer", prefix_ + name, actor_.scope);
}

void ConsumerNamespace::require_room() const {
  const auto is_own = [&](const auto& entry) { return entry.first.starts_with(prefix_); };
  if (prefix_.empty() || std::cmp_less(std::ranges::count_if(all_, is_own), kMaxLimitedConsumers))
    return;
  throw Error(
      Fault::over_limit,
      "the tokens for these groups have {} consumers already; delete one that is not in use",
      kMaxLimitedConsumers);
}

}  // namespace slicegate::service
