#include "server/journal/file_journal.h"

#include "server/journal/layout.h"
#include "util/error.h"
#include "util/invariant.h"

namespace slicegate::journal {
namespace {

// A checkpoint bounds the time to restart. These limits keep the cost of checkpoints small compared
// with the cost of appends.
constexpr std::uint64_t kMinTailBytes = 64 << 20;
constexpr std::uint64_t kTailPerCheckpoint = 4;
constexpr auto kCheckpointInterval = std::chrono::minutes(10);

constexpr std::uint64_t kConsumersFileBytes = 132 << 10;

}  // namespace

FileJournal::FileJournal(Disk& disk, const SecretKey& key, const Retention& retention,
                         CheckedClock clock)
    : key_(key),
      clock_(std::move(clock)),
      checkpoint_(disk, kCheckpointFile, FileKind::checkpoint, key_),
      covered_(checkpoint_.exists() ? checkpoint_.first_sequence() : 0),
      checkpointed_at_(clock_.read().monotonic),
      segments_(disk, key_, retention, clock_, covered_),
      consumers_file_(disk, kConsumersFile, FileKind::consumers, key_) {
  if (segments_.extent().begin > covered_) {
    throw Error(Fault::damaged,
                "{} is missing or too old, or a segment after it is missing; see \"Damage\" in "
                "docs/storage.md",
                disk.path_of(checkpoint_.name()));
  }
  if (consumers_file_.exists()) {
    consumers_file_.read([&](const RecordView& record) { decode(record, consumers_); });
  }
}

void FileJournal::write_checkpoint(Sequence covers, const std::function<void(Record&)>& fill) {
  const std::lock_guard lock(checkpoint_mutex_);
  check_invariant(covers >= segments_.extent().begin,
                  "a new checkpoint covers all that retention has removed");
  checkpoint_.write(covers, clock_(), fill);
  covered_ = covers;
  checkpointed_at_ = clock_.read().monotonic;
}

Sequence FileJournal::read_checkpoint(const VisitRecord& visit) const {
  const std::lock_guard lock(checkpoint_mutex_);
  if (checkpoint_.exists()) checkpoint_.read(visit);
  return covered_;
}

bool FileJournal::wants_checkpoint(std::uint64_t size_bytes) const {
  const std::lock_guard lock(checkpoint_mutex_);
  if (segments_.extent().end == covered_) return false;
  return segments_.expired_until() > covered_ ||
         clock_.read().monotonic - checkpointed_at_ > kCheckpointInterval ||
         segments_.bytes_after(covered_) > std::max(kMinTailBytes, kTailPerCheckpoint * size_bytes);
}

void FileJournal::maintain(std::uint64_t checkpoint_bytes) {
  {
    const std::lock_guard lock(checkpoint_mutex_);
    segments_.trim(covered_);
    check_invariant(segments_.extent().begin <= covered_,
                    "retention removes only what the checkpoint covers");
    // The margin is for the records' own headers.
    checkpoint_.reserve(checkpoint_bytes + checkpoint_bytes / 64 + 4096);
  }
  segments_.recover();
  const std::lock_guard lock(consumers_mutex_);
  consumers_file_.reserve(kConsumersFileBytes);
}

Consumers FileJournal::consumers() const {
  const std::lock_guard lock(consumers_mutex_);
  return consumers_;
}

void FileJournal::set_consumer(const std::string& name, std::optional<Sequence> position) {
  const std::lock_guard lock(consumers_mutex_);
  Consumers changed = with_consumer(consumers_, name, position);
  if (changed == consumers_) return;
  bool written = false;
  consumers_file_.write(0, clock_(), [&](Record& record) {
    if (!std::exchange(written, true)) encode(changed, record);
  });
  consumers_ = std::move(changed);
}

// The segments are frozen last, so that they contain every position that the other files refer to.
std::vector<FrozenFile> FileJournal::freeze() const {
  const std::scoped_lock lock(checkpoint_mutex_, consumers_mutex_);
  std::vector<FrozenFile> files;
  for (const AtomicFile* file : {&checkpoint_, &consumers_file_}) {
    if (file->exists()) files.push_back(file->freeze());
  }
  std::ranges::move(segments_.freeze(), std::back_inserter(files));
  return files;
}

}  // namespace slicegate::journal
