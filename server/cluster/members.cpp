#include "server/cluster/members.h"

#include "util/log.h"

namespace slicegate::cluster {
namespace {

constexpr const char* kMemberPrefix = "member.";

std::string key_of(MemberId member) { return kMemberPrefix + to_hex(member); }

Bytes encode_heartbeat(const Heartbeat& heartbeat) {
  Packer text;
  text.put(heartbeat.keys, heartbeat.flags).put_list(heartbeat.loaded).put(heartbeat.imported_keys);
  return text.bytes;
}

// The last field is missing from a heartbeat that a replica of format 1 has left behind.
Heartbeat decode_heartbeat(const journal::KvEntry& entry) {
  Unpacker text(entry.text);
  return {text.take<std::uint64_t>(), text.take<std::uint64_t>(),
          text.take_list<Heartbeat::Loaded>(),
          text.rest().empty() ? 0 : text.take<std::uint64_t>()};
}

}  // namespace

Members::Members(journal::KvStore& kv, std::size_t partitions)
    : kv_(kv), view_(std::make_shared<View>(View{{}, std::vector<Placement>(partitions)})) {}

std::shared_ptr<const View> Members::view() const {
  const std::lock_guard lock(mutex_);
  return view_;
}

void Members::send(const Heartbeat& heartbeat) {
  const Steady::time_point sent_at = Steady::now();
  kv_.put_own(key_of(self_), encode_heartbeat(heartbeat));
  if (!is_in_touch()) {
    log(Level::info, "in touch with the cluster, as replica {}", to_hex(self_));
    // NATS was probably unreachable for the others too, so their timeouts start again.
    const std::lock_guard lock(mutex_);
    for (auto& [member, last] : last_heartbeats_) last.seen_at = Steady::now();
  }
  in_touch_until_ = sent_at + Lease::kLength;
  refresh();
}

std::shared_ptr<const View> Members::refresh() {
  const Steady::time_point asked_at = Steady::now();
  kv_.sync();
  std::vector<std::pair<MemberId, nats::Revision>> silent;
  const auto view = std::make_shared<View>(View{{}, {}, true});
  {
    const std::lock_guard lock(mutex_);
    std::map<MemberId, LastHeartbeat> last_heartbeats;
    for (const auto& [name, entry] : kv_.list(kMemberPrefix)) {
      const MemberId member = number_from_hex(name).value();
      LastHeartbeat now{entry.revision, Steady::now(), last_heartbeats_.contains(member)};
      if (now.has_changed && last_heartbeats_[member].revision == now.revision)
        now = last_heartbeats_[member];
      last_heartbeats[member] = now;
      // A replica that is out of touch cannot tell whether the other or it itself is cut off.
      const bool is_silent = is_in_touch() && asked_at - now.seen_at > kFailureTimeout;
      if (is_silent) silent.emplace_back(member, entry.revision);
      if (is_silent || entry.text.empty()) {
        if (view_->members.contains(member)) log(Level::info, "replica {} has gone", name);
        continue;
      }
      view->members[member] = decode_heartbeat(entry);
      view->all_are_alive &= now.has_changed || member == self_;
    }
    last_heartbeats_ = std::move(last_heartbeats);
    view->partitions = place_partitions(*view, *view_);
    view_ = view;
  }
  for (const auto& [member, revision] : silent) kv_.remove(key_of(member), revision);
  return view;
}

void Members::leave() {
  in_touch_until_ = Steady::time_point();
  kv_.put(key_of(self_), {});
}

}  // namespace slicegate::cluster
