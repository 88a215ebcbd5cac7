#include "server/journal/segments.h"

#include <algorithm>

#include "server/journal/layout.h"
#include "util/error.h"
#include "util/invariant.h"
#include "util/log.h"

namespace slicegate::journal {
namespace {

constexpr const char* kTemporaryName = "segment.draft";
// Retention removes whole segments, so each is a small part of what is kept.
constexpr int kSegmentsKept = 8;
constexpr std::size_t kPreallocatedBytes = 128 << 10;
// The trial write in `recover` covers a record's overhead and the preallocated zeros, so that an
// append succeeds whenever that write has.
constexpr std::size_t kProbeBytes = kPreallocatedBytes + 4096;

}  // namespace

Segments::Segments(Disk& disk, const SecretKey& key, const Retention& retention, CheckedClock clock,
                   Sequence known_end)
    : disk_(disk),
      key_(key),
      retention_(retention),
      clock_(std::move(clock)),
      spares_(disk, clock_) {
  std::vector<std::string> names = disk.list();
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (!name.ends_with(kSegmentSuffix)) continue;
    SealedFile file(disk, name, Disk::Access::read, FileKind::segment, key);
    if (name != segment_file(file.start().sequence)) file.report_damage(0);
    segments_.push_back({file.start().sequence, file.file().size(),
                         AgeBoundary::stored(file.created_at(), clock_.read())});
  }
  if (!segments_.empty()) {
    open_tail(known_end);
  } else if (known_end == 0) {
    start_segment();
  } else {
    throw Error(Fault::damaged, "{} has lost its segments; see \"Damage\" in docs/storage.md",
                disk.path_of(""));
  }
}

// Only the last record can be torn, since each is synced before the next is written.
void Segments::open_tail(Sequence known_end) {
  Segment& segment = segments_.back();
  const std::string name = segment_file(segment.first);
  tail_.emplace(disk_, name, Disk::Access::write, FileKind::segment, key_);
  end_ = tail_->start();
  while (tail_->read(end_, segment.size_bytes, 0, [](const RecordView&) {})) {
  }
  if (end_.sequence < known_end || tail_->has_record_after(end_)) {
    tail_->report_damage(end_.offset);
  }
  File& file = tail_->file();
  // Without a record's header, any further bytes are preallocated or left from an earlier use.
  if (tail_->has_header_at(end_)) {
    log(Level::warning, "{} ends in a record that no write finished; cutting it off",
        disk_.path_of(name));
  }
  if (end_.offset < segment.size_bytes) file.truncate(segment.size_bytes = end_.offset);
  allocated_bytes_ = end_.offset;
  // The last record is about to count as durable, and may never have been synced. It is written
  // again because a sync that failed leaves its pages marked clean.
  if (end_.sequence > known_end) {
    Bytes last(std::min<std::uint64_t>(end_.offset, Record::kMaxBytes + kProbeBytes));
    file.read(end_.offset - last.size(), last);
    file.write(end_.offset - last.size(), last);
  }
  file.sync();
  disk_.sync();
}

void Segments::start_segment() {
  const ClockReading now = clock_.read();
  const std::string name = segment_file(end_.sequence);
  allocated_bytes_ = end_.offset;
  if (tail_) tail_->truncate_after(end_.offset);
  {
    SealedFile draft(disk_, kTemporaryName, FileKind::segment, key_, end_.sequence, now.latest);
    draft.file().sync();
  }
  must_roll_ = true;
  disk_.rename(kTemporaryName, name);
  disk_.sync();
  tail_ = SealedFile(disk_, name, Disk::Access::write, FileKind::segment, key_);
  allocated_bytes_ = tail_->file().size();
  must_roll_ = false;
  const std::lock_guard lock(mutex_);
  end_ = tail_->start();
  // An empty segment of an earlier format had the same name, and has been replaced.
  if (!segments_.empty() && segments_.back().first == end_.sequence) segments_.pop_back();
  segments_.push_back({end_.sequence, end_.offset, AgeBoundary::fresh(now.latest, now)});
}

std::uint64_t Segments::full_segment_bytes() const {
  return std::min(kMaxSegmentBytes, retention_.bytes / kSegmentsKept);
}

void Segments::roll_if_due() {
  const bool is_full =
      end_.offset >= full_segment_bytes() && end_.sequence > tail_->start().sequence;
  if (!is_full && tail_->has_current_format()) return;
  spares_.reuse_as(kTemporaryName);
  start_segment();
}

// A sync costs more if the file has grown, since its size and blocks must be stored too. So the
// file is grown with zeros, once for many small records.
std::size_t Segments::zeros_after(const Record& record) const {
  const std::size_t size = RecordCipher::kOverheadBytes + record.entries().size();
  const std::uint64_t end = end_.offset + size;
  if (end <= allocated_bytes_ || size > kPreallocatedBytes / 4 || end >= full_segment_bytes())
    return 0;
  return std::min(kPreallocatedBytes, full_segment_bytes() - end);
}

// A tail that is dated in the future also counts as old, so that a segment with a correct date
// follows it.
bool Segments::is_tail_old(const ClockReading& now) const {
  const Duration limit = retention_.age / kSegmentsKept;
  const std::lock_guard lock(mutex_);
  return now.monotonic - segments_.back().start.seen_at > limit ||
         (now.confirmed && std::chrono::abs(now.wall - tail_->created_at()) > limit);
}

// Undoes a failed write. Its bytes may have reached the disk, but were never acknowledged.
void Segments::repair() {
  if (dirty_) {
    allocated_bytes_ = end_.offset;
    tail_->file().truncate(end_.offset);
    tail_->file().sync();
    dirty_ = false;
  }
  if (must_roll_) start_segment();
}

template <class Write>
void Segments::write_to_tail(std::size_t size_bytes, Write write) {
  const std::lock_guard lock(tail_mutex_);
  try {
    repair();
    write();
  } catch (const Error& error) {
    failed_bytes_ = std::max(failed_bytes_, size_bytes);
    if (writable_.exchange(false)) {
      log(Level::error, "{}; frames get storage_failed until the journal can be written",
          error.what());
    }
    throw;
  }
}

void Segments::append(const Record& record) {
  write_to_tail(record.entries().size(), [&] {
    roll_if_due();
    check_invariant(!dirty_ && !must_roll_, "an append starts at the end of the log");
    dirty_ = true;
    const std::size_t zeros = zeros_after(record);
    const FilePosition end = tail_->write_end(end_, record, zeros);
    check_invariant(end.sequence == end_.sequence + record.count() && end.offset > end_.offset,
                    "an append advances the log by its record's count");
    tail_->file().sync();
    dirty_ = false;
    allocated_bytes_ = std::max(allocated_bytes_, end.offset + zeros);
    recent_.add(record.view_at(end_.sequence), tail_->start().sequence, end);
    const std::lock_guard lock(mutex_);
    end_ = end;
    segments_.back().size_bytes = end.offset;
  });
  grown_.notify_all();
}

void Segments::recover() {
  if (writable_) return;
  write_to_tail(0, [&] {
    roll_if_due();
    dirty_ = true;
    tail_->file().write_end(end_.offset, {}, failed_bytes_ + kProbeBytes);
    tail_->file().sync();
    repair();
    failed_bytes_ = 0;
    writable_ = true;
    log(Level::info, "the journal can be written again");
  });
}

Extent Segments::extent() const {
  const std::lock_guard lock(mutex_);
  Extent extent{segments_.front().first, end_.sequence, 0};
  for (const Segment& segment : segments_) extent.bytes += segment.size_bytes;
  return extent;
}

Sequence Segments::position_before(Time time) const {
  const std::lock_guard lock(mutex_);
  const auto is_earlier = [&](const Segment& segment) { return segment.start.dated < time; };
  return std::find_if(segments_.rbegin(), segments_.rend() - 1, is_earlier)->first;
}

bool Segments::wait_past(Sequence position, Duration timeout) const {
  std::unique_lock lock(mutex_);
  return grown_.wait_for(lock, timeout, [&] { return end_.sequence > position; });
}

std::deque<Segments::Segment>::const_iterator Segments::segment_containing(
    Sequence position) const {
  const auto after = std::ranges::upper_bound(segments_, position, {}, &Segment::first);
  return after == segments_.begin() ? after : after - 1;
}

std::uint64_t Segments::bytes_after(Sequence position) const {
  const std::lock_guard lock(mutex_);
  std::uint64_t bytes = 0;
  for (auto next = segment_containing(position) + 1; next != segments_.end(); ++next) {
    bytes += next->size_bytes;
  }
  return bytes;
}

Sequence Segments::expired_until() const {
  std::uint64_t bytes = extent().bytes;
  const ClockReading now = clock_.read();
  const std::lock_guard lock(mutex_);
  std::vector<AgeBoundary> starts;
  starts.reserve(segments_.size());
  for (const Segment& segment : segments_) starts.push_back(segment.start);
  const std::size_t too_old = last_expired(starts, retention_.age, now);
  std::size_t kept = 0;
  while (kept + 1 < segments_.size() && (bytes > retention_.bytes || kept < too_old)) {
    bytes -= std::min(bytes, segments_[kept++].size_bytes);
  }
  return segments_[kept].first;
}

bool Segments::remove_oldest(Sequence limit) {
  // Freeing a large file is slow. Holding it open delays that until the lock has been released.
  std::unique_ptr<File> held;
  const std::lock_guard lock(mutex_);
  if (segments_.size() < 2 || segments_[1].first > limit) return false;
  const std::string name = segment_file(segments_.front().first);
  if (segments_.front().pin.is_held_elsewhere() || !writable_) {
    held = disk_.open(name, Disk::Access::read);
    disk_.remove(name);
  } else {
    spares_.add(name);
  }
  segments_.pop_front();
  recent_.drop_until(segments_.front().first);
  return true;
}

void Segments::trim(Sequence limit) {
  spares_.free_older_than(writable_ ? Spares::kLifetime : Duration::zero());
  const ClockReading now = clock_.read();
  {
    const std::lock_guard lock(mutex_);
    for (Segment& segment : segments_) segment.start.confirm(now);
  }
  limit = std::min(limit, expired_until());
  // Each removal is durable before the next, so that a crash leaves no gap.
  for (bool more = extent().begin < limit; more; more = remove_oldest(limit)) {
    disk_.sync();
    spares_.allow_reuse();
  }
  // A quiet log's last segment must close too, or its entries would never expire.
  const std::lock_guard lock(tail_mutex_);
  if (writable_ && !dirty_ && end_.sequence > tail_->start().sequence && is_tail_old(now)) {
    start_segment();
  }
}

std::vector<FrozenFile> Segments::freeze() const {
  const std::lock_guard lock(mutex_);
  std::vector<FrozenFile> files;
  for (const Segment& segment : segments_) {
    const std::string name = segment_file(segment.first);
    files.push_back({name, disk_.open(name, Disk::Access::read), segment.size_bytes, segment.pin});
  }
  return files;
}

}  // namespace slicegate::journal
