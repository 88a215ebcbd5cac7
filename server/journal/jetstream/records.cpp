#include "server/journal/jetstream/records.h"

namespace slicegate::journal {
namespace {

struct RecordHead {
  Sequence first;
  std::uint64_t count;
  std::int64_t time;
  std::uint64_t keys, weight;
};

constexpr std::uint64_t kRecordWeight = 1 << 10;
constexpr int kMaxFenceAttempts = 1000;

}  // namespace

Tail put_record(const Store& store, const std::string& subject, const Tail& tail,
                const RecordView& record) {
  const RecordHead head{tail.end, record.count, to_micros(record.time), tail.keys,
                        tail.weight + kRecordWeight + record.entries.size()};
  const Revision revision =
      store.journal.put(subject, view_of(head), record.entries, tail.revision,
                        {.headers = {{kEntriesHeader, std::to_string(record.count)}}});
  return {revision, head.first + head.count, head.keys, head.weight};
}

SubjectRecord open_record(const Store& store, nats::Stored& stored) {
  Unpacker text(store.journal.open(stored));
  const auto head = text.take<RecordHead>();
  return {{head.first, static_cast<std::uint32_t>(head.count), from_micros(head.time), text.rest()},
          {stored.revision, head.first + head.count, head.keys, head.weight}};
}

Tail read_tail(const Store& store, const std::string& subject) {
  std::optional<nats::Stored> last = store.journal->last(subject);
  return last ? open_record(store, *last).tail : Tail{};
}

// A busy owner of the partition may win every race, but its own records soon carry the new version.
void fence(const Store& store, const std::string& subject, std::uint64_t keys) {
  for (int attempt = 1;; ++attempt) {
    Tail tail = read_tail(store, subject);
    if (tail.keys >= keys) return;
    tail.keys = keys;
    try {
      put_record(store, subject, tail, {.time = system_time()});
      return;
    } catch (const Error& error) {
      if (error.fault() != Fault::conflict || attempt == kMaxFenceAttempts) throw;
    }
  }
}

Checkpoint Checkpoint::from(const KvEntry& entry) {
  if (entry.revision == 0) return {};
  Unpacker text(entry.text);
  return {text.take<Tail>(), text.take_list<Revision>()};
}

void Checkpoint::add(const Store& store, const std::string& subject, std::uint32_t count,
                     ByteView entries) {
  store.bulk.add_piece(name_of(subject), view_of(count), entries, pieces);
}

Sequence read_checkpoint(const Store& store, KvStore& kv, const std::string& subject,
                         const VisitRecord& visit) {
  const std::string name = Checkpoint::name_of(subject);
  const KvEntry entry = kv.get(name);
  const Checkpoint checkpoint = Checkpoint::from(entry);
  try {
    for (const Revision revision : checkpoint.pieces) {
      const Bytes piece = store.bulk.get(name, revision);
      Unpacker text(piece);
      visit({.count = text.take<std::uint32_t>(), .entries = text.rest()});
    }
  } catch (const Error& error) {
    kv.rethrow(error, name, entry.revision);
  }
  return checkpoint.covers.end;
}

}  // namespace slicegate::journal
