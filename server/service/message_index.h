// Reads the journal once for all subscribers that want only some groups, and indexes its messages
// by group. Each of them then pays only for its own messages. Safe to use from any thread.
#pragma once

#include <condition_variable>
#include <list>
#include <set>

#include "server/journal/feed.h"
#include "server/pipeline/entry.h"

namespace slicegate::service {

// A copy of consecutive records. It does not change once it is shared.
class IndexedRecords {
 public:
  explicit IndexedRecords(journal::Sequence begin) : begin_(begin), end_(begin) {}

  // Add the records in order, and then call `finish`. Throws Error at a damaged entry.
  void add(const journal::RecordView& record);
  void finish();

  [[nodiscard]] journal::Sequence begin() const { return begin_; }
  [[nodiscard]] journal::Sequence end() const { return end_; }
  [[nodiscard]] std::size_t size_bytes() const;

  // Replaces `found` with the positions of the scope's messages from `from` on, in order.
  void find(const keystore::Scope& scope, journal::Sequence from,
            std::vector<journal::Sequence>& found) const;
  [[nodiscard]] pipeline::MessageEntry at(journal::Sequence position) const {
    const Message& message = messages_[position - begin_];
    const Record& record = records_[message.record];
    return pipeline::MessageEntry::read(
        &record.entries[message.offset], position + 1, record.time, message.group,
        {ByteView(record.entries).subspan(message.gateway_offset, message.gateway_bytes)});
  }

 private:
  struct Record {
    Time time;
    Bytes entries;
  };
  struct Message {
    std::uint32_t record, offset, gateway_offset;
    std::uint16_t gateway_bytes;
    keystore::GroupNumber group;
  };

  const journal::Sequence begin_;
  journal::Sequence end_;
  std::vector<Record> records_;
  std::vector<Message> messages_;
  // `by_group_` has the indexes of `messages_`, sorted by group. Group g's are at the positions
  // from group_starts_[g] up to group_starts_[g + 1].
  std::vector<std::uint32_t> group_starts_, by_group_;
};

class MessageIndex {
 public:
  using Pointer = std::shared_ptr<const IndexedRecords>;

  explicit MessageIndex(const journal::Feed& feed) : feed_(feed) {}

  // Returns the records that contain the position, if they are in memory.
  Pointer find(journal::Sequence position);
  // As `find`, but reads them if need be. Returns null if the feed has no such message. Throws
  // Error.
  Pointer load(journal::Sequence position);

 private:
  struct Cached {
    Pointer records;
    // A reader at the end of `records`. The next load takes it, since a new one would have to seek.
    std::unique_ptr<journal::Reader> reader;
  };
  using Cache = std::list<Cached>;

  // These need the lock.
  Pointer find_cached(journal::Sequence position);
  std::unique_ptr<journal::Reader> take_reader(journal::Sequence position);
  void insert(Cached cached);

  Cached read(journal::Sequence position, std::unique_ptr<journal::Reader> reader) const;

  const journal::Feed& feed_;
  std::mutex mutex_;
  std::condition_variable loaded_;
  std::set<journal::Sequence> loading_;
  Cache cache_;  // the most recently used first
  std::size_t size_bytes_ = 0;
};

}  // namespace slicegate::service
