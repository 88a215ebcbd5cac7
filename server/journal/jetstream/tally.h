// Numbers the entries of all partitions together, in the stream's order, by following the records'
// headers. So a message has one position, whichever replica delivers it. Safe from any thread.
#pragma once

#include <condition_variable>

#include "server/journal/jetstream/board.h"
#include "server/journal/record.h"
#include "util/chore.h"

namespace slicegate::journal {

// The place after a record. Some are posted on the board, so that no one counts from the start.
struct Mark {
  Revision revision;
  Sequence end;
  std::uint64_t bytes;
  std::int64_t time;  // no record before it is younger

  // A reader starts at the mark before its position, and retention removes from mark to mark.
  static constexpr std::uint64_t kBytesApart = 16 << 20, kRecordsApart = 10'000;

  // The first mark, before which retention has removed everything.
  static constexpr const char* kBegin = "head.journal";
  static constexpr const char* kPrefix = "mark.";
  [[nodiscard]] std::string name() const { return kPrefix + to_hex(revision); }
};

// From the first on.
std::vector<Mark> marks_on(const Board& board);

class Tally {
 public:
  Tally(const Store& store, Board& board);
  ~Tally() { stopping_ = true; }

  [[nodiscard]] Mark end() const;
  // Whether it holds of the end, or came to within that time.
  bool wait(const std::function<bool(const Mark&)>& holds, Duration patience) const;

 private:
  void follow();
  void advance(const Mark& end);

  const Store& store_;
  Board& board_;
  mutable std::mutex mutex_;
  mutable std::condition_variable grown_;
  Mark end_;
  std::atomic<bool> stopping_ = false;
  Chore following_;
};

}  // namespace slicegate::journal
