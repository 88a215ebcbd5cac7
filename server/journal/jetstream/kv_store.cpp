#include "server/journal/jetstream/kv_store.h"

namespace slicegate::journal {

// A value that is replaced meanwhile moves to the stream's end, so it is not missed.
void KvStore::sync() {
  while (std::optional<nats::Stored> stored = state_->next(">", synced_revision_ + 1)) {
    const bool is_sealed = stored->subject != Streams::kMetadata;
    const ByteView text = is_sealed ? state_.open(*stored) : ByteView();
    const std::lock_guard lock(mutex_);
    if (stored->revision <= synced_revision_) continue;  // another thread was quicker
    if (is_sealed) entries_[stored->subject] = {stored->revision, {text.begin(), text.end()}};
    synced_revision_ = stored->revision;
  }
}

void KvStore::put(const std::string& name, ByteView text, std::optional<Revision> guard) {
  sync_to(state_.put(name, text, {}, guard));
}

void KvStore::put_own(const std::string& name, ByteView text) {
  sync_to(state_.put(name, text, {}, std::nullopt, {.is_repeatable = true}));
}

void KvStore::sync_to(Revision revision) {
  sync();
  if (synced_revision_ < revision) throw Error(Fault::unavailable, "NATS is changing its leader");
}

void KvStore::remove(const std::string& name, Revision revision) {
  state_->purge(name, revision + 1);
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(name);
  if (entry != entries_.end() && entry->second.revision <= revision) entries_.erase(entry);
}

void KvStore::forget(const std::string& name) {
  const std::lock_guard lock(mutex_);
  entries_.erase(name);
}

void KvStore::rethrow(const Error& error, const std::string& name, Revision revision) {
  if (error.fault() != Fault::not_found) throw error;
  sync();
  if (get(name).revision != revision) throw Error(Fault::unavailable, "{}", error.what());
  throw Error(Fault::damaged, "{}; see \"Damage\" in docs/cluster.md", error.what());
}

KvEntry KvStore::get(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.find(name);
  return entry == entries_.end() ? KvEntry{} : entry->second;
}

std::map<std::string, KvEntry> KvStore::list(const std::string& prefix) const {
  std::map<std::string, KvEntry> found;
  const std::lock_guard lock(mutex_);
  for (auto at = entries_.lower_bound(prefix);
       at != entries_.end() && at->first.starts_with(prefix); ++at) {
    found.emplace_hint(found.end(), at->first.substr(prefix.size()), at->second);
  }
  return found;
}

}  // namespace slicegate::journal
