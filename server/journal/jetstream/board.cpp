#include "server/journal/jetstream/board.h"

namespace slicegate::journal {

// A value that is replaced meanwhile moves to the stream's end, so it is not missed.
void Board::sync() {
  while (std::optional<nats::Stored> stored = state_->next(">", seen_ + 1)) {
    const bool is_notice = stored->subject != Streams::kCharter;
    const ByteView text = is_notice ? state_.open(*stored) : ByteView();
    const std::lock_guard lock(mutex_);
    if (stored->revision <= seen_) continue;  // another thread was quicker
    if (is_notice) notices_[stored->subject] = {stored->revision, {text.begin(), text.end()}};
    seen_ = stored->revision;
  }
}

void Board::post(const std::string& name, ByteView text, std::optional<Revision> guard) {
  const Revision revision = state_.put(name, text, {}, guard);
  sync();
  if (seen_ < revision) throw Error(Fault::unavailable, "NATS is changing its leader");
}

void Board::take_down(const std::string& name, Revision revision) {
  state_->purge(name, revision + 1);
  const std::lock_guard lock(mutex_);
  const auto notice = notices_.find(name);
  if (notice != notices_.end() && notice->second.revision <= revision) notices_.erase(notice);
}

void Board::forget(const std::string& name) {
  const std::lock_guard lock(mutex_);
  notices_.erase(name);
}

void Board::rethrow(const Error& error, const std::string& name, Revision revision) {
  if (error.fault() != Fault::not_found) throw error;
  sync();
  if (get(name).revision != revision) throw Error(Fault::unavailable, "{}", error.what());
  throw Error(Fault::damaged, "{}; see \"Damage\" in docs/cluster.md", error.what());
}

Notice Board::get(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto notice = notices_.find(name);
  return notice == notices_.end() ? Notice{} : notice->second;
}

std::map<std::string, Notice> Board::list(const std::string& prefix) const {
  std::map<std::string, Notice> found;
  const std::lock_guard lock(mutex_);
  for (auto at = notices_.lower_bound(prefix);
       at != notices_.end() && at->first.starts_with(prefix); ++at) {
    found.emplace_hint(found.end(), at->first.substr(prefix.size()), at->second);
  }
  return found;
}

}  // namespace slicegate::journal
