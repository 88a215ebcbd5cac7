#include "server/service/message_index.h"

#include <numeric>

namespace slicegate::service {

using journal::Sequence;

// Subscribers share what they read while they are no further apart than this.
constexpr std::size_t kMaxCachedBytes = 32 << 20, kMaxCachedReads = 128;

void IndexedRecords::add(const journal::RecordView& record) {
  const auto number = static_cast<std::uint32_t>(records_.size());
  const auto offset_of = [&](ByteView part) {
    return static_cast<std::uint32_t>(part.empty() ? 0 : part.data() - record.entries.data());
  };
  records_.push_back({record.time, {record.entries.begin(), record.entries.end()}});
  pipeline::for_each_message(record, end_, [&](const pipeline::MessageEntry& entry) {
    messages_.push_back({number, offset_of(entry.frame) - std::uint32_t{pipeline::kAgeBytes},
                         offset_of(entry.gateway.marker),
                         static_cast<std::uint16_t>(entry.gateway.marker.size()), entry.group});
  });
  end_ = begin_ + messages_.size();
}

// This is a counting sort, which keeps each group's messages in order.
void IndexedRecords::finish() {
  for (const Message& message : messages_) {
    if (message.group + 2U > group_starts_.size()) group_starts_.resize(message.group + 2);
    ++group_starts_[message.group];
  }
  std::inclusive_scan(group_starts_.begin(), group_starts_.end(), group_starts_.begin());
  by_group_.resize(messages_.size());
  for (auto i = static_cast<std::uint32_t>(messages_.size()); i-- > 0;) {
    by_group_[--group_starts_[messages_[i].group]] = i;
  }
}

std::size_t IndexedRecords::size_bytes() const {
  std::size_t size = messages_.capacity() * sizeof(Message) +
                     (group_starts_.capacity() + by_group_.capacity()) * sizeof(std::uint32_t);
  for (const Record& record : records_) size += sizeof record + record.entries.size();
  return size;
}

void IndexedRecords::find(const keystore::Scope& scope, Sequence from,
                          std::vector<Sequence>& found) const {
  found.clear();
  for (const std::size_t group : scope.groups()) {
    if (group + 1 >= group_starts_.size()) break;
    for (std::uint32_t i = group_starts_[group]; i < group_starts_[group + 1]; ++i) {
      if (begin_ + by_group_[i] >= from) found.push_back(begin_ + by_group_[i]);
    }
  }
  if (scope.groups().size() > 1) std::ranges::sort(found);
}

MessageIndex::Pointer MessageIndex::find(Sequence position) {
  const std::lock_guard lock(mutex_);
  return find_cached(position);
}

MessageIndex::Pointer MessageIndex::find_cached(Sequence position) {
  const auto found = std::ranges::find_if(cache_, [&](const Cached& each) {
    return each.records->begin() <= position && position < each.records->end();
  });
  if (found == cache_.end()) return nullptr;
  cache_.splice(cache_.begin(), cache_, found);
  return found->records;
}

MessageIndex::Pointer MessageIndex::load(Sequence position) {
  std::unique_lock lock(mutex_);
  loaded_.wait(lock, [&] { return !loading_.contains(position); });
  if (Pointer records = find_cached(position)) return records;
  std::unique_ptr<journal::Reader> reader = take_reader(position);
  loading_.insert(position);
  const auto end_loading = [&] {
    lock.lock();
    loading_.erase(position);
    loaded_.notify_all();
  };
  lock.unlock();
  Cached cached;
  try {
    cached = read(position, std::move(reader));
  } catch (...) {
    end_loading();
    throw;
  }
  end_loading();
  Pointer records = cached.records;
  if (records->end() == position) return nullptr;
  insert(std::move(cached));
  return records;
}

std::unique_ptr<journal::Reader> MessageIndex::take_reader(Sequence position) {
  const auto found = std::ranges::find_if(
      cache_, [&](const Cached& each) { return each.reader && each.records->end() == position; });
  return found == cache_.end() ? nullptr : std::move(found->reader);
}

MessageIndex::Cached MessageIndex::read(Sequence position,
                                        std::unique_ptr<journal::Reader> reader) const {
  if (!reader) reader = feed_.read_from(position);
  const auto records = std::make_shared<IndexedRecords>(position);
  // A new reader may need several reads to reach its position.
  while (records->end() == position && position < feed_.extent().end &&
         reader->skip_dropped() == 0) {
    reader->read([&](const journal::RecordView& record) { records->add(record); });
  }
  records->finish();
  return {records, std::move(reader)};
}

void MessageIndex::insert(Cached cached) {
  size_bytes_ += cache_.emplace_front(std::move(cached)).records->size_bytes();
  while (size_bytes_ > kMaxCachedBytes || cache_.size() > kMaxCachedReads) {
    size_bytes_ -= cache_.back().records->size_bytes();
    cache_.pop_back();
  }
}

}  // namespace slicegate::service
