#include <algorithm>

#include "server/journal/jetstream/records.h"
#include "server/journal/jetstream/stream_feed.h"

namespace slicegate::journal {

class StreamFeed::StreamReader final : public Reader {
 public:
  StreamReader(const StreamFeed& feed, Sequence position) : feed_(feed), position_(position) {
    const std::vector<IndexPoint> points = index_points_in(feed.kv_);
    at_ = *(
        std::ranges::upper_bound(points.begin() + 1, points.end(), position, {}, &IndexPoint::end) -
        1);
    if (const IndexPoint end = feed.offsets_.end(); end.end == position) at_ = end;
  }

  void read(const VisitRecord& visit) override {
    const IndexPoint begin = feed_.begin();
    if (position_ < begin.end || position_ >= feed_.offsets_.end().end) return;
    if (at_.revision < begin.revision) {
      at_ = begin;
      ends_.clear();
    }
    const Store& store = feed_.store_;
    std::vector<nats::Stored> found = store.journal->read(
        "*", at_.revision + 1, kRecordsPerRead, at_.revision + 1, nats::LinkKind::subscribers);
    if (found.empty() || found.front().revision != at_.revision + 1) return check_gap();
    for (nats::Stored& stored : found) {
      if (stored.revision != at_.revision + 1) return;
      auto [view, tail] = open_record(store, stored);
      Sequence& subject_end = ends_.try_emplace(stored.subject, view.first).first->second;
      if (view.first != subject_end)
        store.journal.report_damage(stored.revision, "is out of order");
      view.first = at_.end;
      if (view.first + view.count > position_) visit(view);
      subject_end = tail.end;
      at_ = {stored.revision, view.first + view.count};
      position_ = std::max(position_, at_.end);
    }
  }

  [[nodiscard]] Sequence position() const override { return position_; }

  std::uint64_t skip_dropped() override {
    const Sequence begin = std::max(position_, feed_.begin().end);
    return begin - std::exchange(position_, begin);
  }

 private:
  static constexpr std::size_t kRecordsPerRead = 1024;

  // Throws if the next record is unavailable or lost, and returns if it has appeared or expired.
  // Only a later message at the leader proves a gap, since two servers may both lead for a moment.
  void check_gap() const {
    const SealedStream& stream = feed_.store_.journal;
    const std::optional<nats::Stored> next =
        stream->next("*", at_.revision + 1, nats::LinkKind::subscribers);
    if (!next) throw Error(Fault::unavailable, "NATS is changing its leader; call again");
    if (next->revision == at_.revision + 1) return;
    feed_.kv_.sync();
    if (feed_.begin().revision <= at_.revision)
      stream.report_damage(at_.revision + 1, "is missing");
  }

  const StreamFeed& feed_;
  Sequence position_;
  IndexPoint at_{};                       // at or before `position_`, unless that has expired
  std::map<std::string, Sequence> ends_;  // the end of each subject so far
};

std::unique_ptr<Reader> StreamFeed::read_from(Sequence position) const {
  return std::make_unique<StreamReader>(*this, position);
}

}  // namespace slicegate::journal
