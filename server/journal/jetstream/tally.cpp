#include "server/journal/jetstream/tally.h"

#include "server/journal/jetstream/records.h"

namespace slicegate::journal {

using namespace std::chrono_literals;

std::vector<Mark> marks_on(const Board& board) {
  std::vector<Mark> marks{board.get(Mark::kBegin).as<Mark>()};
  for (const auto& [name, notice] : board.list(Mark::kPrefix)) {
    const auto mark = notice.as<Mark>();
    if (mark.revision > marks.front().revision) marks.push_back(mark);
  }
  return marks;
}

Tally::Tally(const Store& store, Board& board)
    : store_(store),
      board_(board),
      end_(marks_on(board).back()),
      following_("tally", 200ms, [this] { follow(); }) {
  following_.wake();
}

// Returns at silence or a gap, to start again.
void Tally::follow() {
  if (const Mark posted = marks_on(board_).back(); posted.revision > end().revision)
    advance(posted);
  Mark at = end();
  nats::Inbox headers = store_.journal->follow_headers(at.revision + 1);
  while (!stopping_) {
    const nats::Message message = headers.next(3 * nats::Stream::kPulse);
    if (!message) return;
    if (!message.header("Status").empty()) {
      if (message.number("Nats-Last-Stream") > at.revision) return;
      continue;
    }
    if (message.stream_sequence() != ++at.revision) {
      board_.sync();
      if (marks_on(board_).back().revision >= at.revision) return;
      store_.journal.report_damage(at.revision, "is missing");
    }
    at.end += message.number(kEntriesHeader);
    at.bytes += message.number("Nats-Msg-Size");
    advance(at);
  }
}

void Tally::advance(const Mark& end) {
  const std::lock_guard lock(mutex_);
  end_ = end;
  grown_.notify_all();
}

Mark Tally::end() const {
  const std::lock_guard lock(mutex_);
  return end_;
}

bool Tally::wait(const std::function<bool(const Mark&)>& holds, Duration patience) const {
  std::unique_lock lock(mutex_);
  return grown_.wait_for(lock, patience, [&] { return holds(end_); });
}

}  // namespace slicegate::journal
