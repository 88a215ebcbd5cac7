#include "server/cluster/migration.h"

#include "server/cluster/keystore_pieces.h"
#include "server/cluster/partitions.h"
#include "server/journal/jetstream/records.h"
#include "server/journal/jetstream/stream_feed.h"
#include "server/pipeline/entry.h"
#include "server/pipeline/window.h"

namespace slicegate::cluster {
namespace {

using journal::KvStore, journal::IndexPoint;

// The windows reflect these messages already, so no partition reads them, and they keep their
// order.
constexpr const char* kHistory = "history";
constexpr Duration kMarkInterval = std::chrono::hours(1);

void copy_windows(const journal::Store& store, KvStore& kv, const journal::Journal& log,
                  std::size_t partitions) {
  using pipeline::Window;
  std::vector<journal::Checkpoint> checkpoints(partitions);
  std::vector<Bytes> pieces(partitions);
  const auto flush = [&](std::size_t i) {
    const Bytes piece = std::exchange(pieces[i], {});
    const auto count = static_cast<std::uint32_t>(piece.size() / pipeline::kStoredWindowBytes);
    if (count > 0) checkpoints[i].add(store, subject_of(i), count, piece);
  };
  std::vector<Window> windows;
  log.read_checkpoint([&](const journal::RecordView& record) {
    pipeline::decode_windows(record, windows);
    for (const Window& window : windows) {
      const Partition partition = partition_of(window.id, partitions);
      Bytes& piece = pieces[partition];
      if (piece.size() + pipeline::kStoredWindowBytes > nats::kMaxDataBytes) flush(partition);
      piece.resize(piece.size() + pipeline::kStoredWindowBytes);
      encode_window(window, &piece[piece.size() - pipeline::kStoredWindowBytes]);
    }
  });
  for (std::size_t i = 0; i < partitions; ++i) {
    flush(i);
    kv.put(journal::Checkpoint::name_of(subject_of(i)), checkpoints[i].text(), 0);
  }
}

// Packs entries into records as large as NATS takes, each entry keeping its time.
class History {
 public:
  History(const journal::Store& store, KvStore& kv, journal::Sequence begin)
      : store_(store), kv_(kv), point_{.end = begin}, stored_point_(point_) {
    kv.put(IndexPoint::kBegin, view_of(point_), 0);
  }

  void add(const pipeline::MessageEntry& entry) {
    const Duration age = record_.time() - entry.received_at;
    if (record_.count() == 0 || age < Duration::zero() || age > kMarkInterval ||
        record_.entries().size() + pipeline::max_entry_bytes(entry.frame.size(), 1) >
            nats::kMaxDataBytes) {
      flush();
      // An entry's time is stored as its age in the record, so that is dated ahead.
      writer_.start(entry.received_at + kMarkInterval / 2);
    }
    writer_.set_gateway(entry.gateway);
    writer_.add(entry.frame, entry.received_at, entry.group);
  }

  void flush() {
    if (record_.count() == 0) return;
    tail_ = put_record(store_, kHistory, tail_,
                       {0, record_.count(), record_.time(), record_.entries()});
    point_ = {tail_.revision, point_.end + record_.count(), point_.bytes + record_.entries().size(),
              std::max(point_.time, to_micros(record_.time()))};
    writer_.start({});
    if (point_.bytes - stored_point_.bytes >= IndexPoint::kBytesApart ||
        Duration(point_.time - stored_point_.time) >= kMarkInterval) {
      kv_.put(point_.name(), view_of(stored_point_ = point_));
    }
  }

 private:
  const journal::Store& store_;
  KvStore& kv_;
  pipeline::EntryWriter writer_;
  const journal::Record& record_ = writer_.record();
  journal::Tail tail_{};
  IndexPoint point_, stored_point_;
};

void copy_messages(const journal::Store& store, KvStore& kv, const journal::Feed& log) {
  const journal::Extent extent = log.extent();
  History history(store, kv, extent.begin);
  for (const auto reader = log.read_from(extent.begin); reader->position() < extent.end;) {
    reader->read([&](const journal::RecordView& record) {
      pipeline::for_each_message(record, extent.begin,
                                 [&](const auto& entry) { history.add(entry); });
    });
  }
  history.flush();
  for (const auto& [name, position] : log.consumers()) journal::put_consumer(kv, name, position);
}

}  // namespace

std::optional<std::uint64_t> Migration::journal_id() const {
  const std::optional<ClusterMetadata> metadata = ClusterMetadata::read(streams_);
  return metadata && metadata->is_open ? std::optional(metadata->journal_id) : std::nullopt;
}

void Migration::require_no_cluster() const {
  if (!journal_id()) return;
  throw Error(Fault::conflict,
              "the cluster {} exists already, and data moves only into a new one; give another "
              "--cluster-name, and start no replica until this is done",
              settings_.name);
}

void Migration::copy(keystore::KeystoreFile& file, const SecretKey& sealing_key,
                     const journal::FileJournal& journal) {
  require_no_cluster();
  // The metadata's stream is deleted last, so that what is left always shows as unfinished.
  if (const auto left = ClusterMetadata::read(streams_); left && !left->is_open) {
    for (nats::Stream* stream : streams_.all()) stream->destroy();
  }
  create_streams(streams_, settings_);
  metadata_ = {settings_.partitions, file.journal_id(), file.keys().seal(sealing_key), false};
  metadata_.write(streams_);

  const journal::Store store(streams_, file.keys().cluster);
  KvStore kv(store);
  kv.put(KeystoreHead::kName, view_of(put_snapshot(store, {.version = 1}, file)), 0);
  copy_windows(store, kv, journal, settings_.partitions);
  copy_messages(store, kv, journal);
}

void Migration::open() {
  metadata_.is_open = true;
  metadata_.write(streams_);
}

}  // namespace slicegate::cluster
