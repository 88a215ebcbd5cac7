// The log of a FileJournal: append-only segment files, each named by its first position. The last
// segment is the tail, and retention removes the oldest. Segments is thread-safe, and throws Error
// on failure.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "server/journal/expiry.h"
#include "server/journal/frozen_file.h"
#include "server/journal/log.h"
#include "server/journal/recent_records.h"
#include "server/journal/sealed_file.h"
#include "server/journal/spares.h"

namespace slicegate::journal {

class Segments {
 public:
  // Opens the segments, and truncates a torn last record. Throws Error (Fault::damaged) if the log
  // would then end before `known_end`, which the checkpoint shows to have been durable.
  Segments(Disk& disk, const SecretKey& key, const Retention& retention, CheckedClock clock,
           Sequence known_end);

  // Writes and syncs the record. After a failure, is_writable returns false until `recover`
  // succeeds.
  void append(const Record& record);
  [[nodiscard]] bool is_writable() const { return writable_; }
  // If an append has failed, tests whether it would work now by writing as many bytes, in a new
  // segment if one is due. Throws Error if it still fails.
  void recover();

  [[nodiscard]] Extent extent() const;
  [[nodiscard]] std::unique_ptr<Reader> read_from(Sequence position) const;
  bool wait_past(Sequence position, Duration timeout) const;
  [[nodiscard]] Sequence position_before(Time time) const;
  // Returns the size of the segments after the one that contains `position`.
  [[nodiscard]] std::uint64_t bytes_after(Sequence position) const;

  // Returns the position before which retention would remove everything, ignoring the checkpoint.
  [[nodiscard]] Sequence expired_until() const;
  // Removes the expired segments that end at or before `limit`, and closes the tail if it is old.
  void trim(Sequence limit);

  // Returns a snapshot of every segment, for a backup.
  [[nodiscard]] std::vector<FrozenFile> freeze() const;

 private:
  class SegmentReader;

  struct Segment {
    Sequence first;
    std::uint64_t size_bytes;
    AgeBoundary start;
    Pin pin;
  };

  void open_tail(Sequence known_end);
  // Removes the oldest segment if it ends at or before `limit`, and returns whether it did.
  bool remove_oldest(Sequence limit);
  // The caller of these five must hold `tail_mutex_`.
  void start_segment();
  void roll_if_due();
  [[nodiscard]] std::size_t zeros_after(const Record& record) const;
  [[nodiscard]] bool is_tail_old(const ClockReading& now) const;
  void repair();
  // Locks `tail_mutex_`, repairs the tail and calls `write`. An Error makes the log unwritable.
  template <class Write>
  void write_to_tail(std::size_t size_bytes, Write write);

  [[nodiscard]] std::uint64_t full_segment_bytes() const;
  // The caller must hold `mutex_`.
  [[nodiscard]] std::deque<Segment>::const_iterator segment_containing(Sequence position) const;

  Disk& disk_;
  const SecretKey& key_;
  const Retention retention_;
  const CheckedClock clock_;
  Spares spares_;
  mutable RecentRecords recent_;

  std::mutex tail_mutex_;  // locked before `mutex_`
  std::optional<SealedFile> tail_;
  FilePosition end_{};                 // changed with both mutexes held
  std::uint64_t allocated_bytes_ = 0;  // the tail's file has at least this size
  bool dirty_ = false;                 // a failed write may have left bytes after `end_`
  bool must_roll_ = false;             // a newer segment may exist, so this one is closed
  std::size_t failed_bytes_ = 0;       // the largest failed record since the last recovery
  std::atomic<bool> writable_ = true;

  mutable std::mutex mutex_;
  mutable std::condition_variable grown_;
  std::deque<Segment> segments_;  // never empty
};

}  // namespace slicegate::journal
