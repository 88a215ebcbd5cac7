#include "server/journal/jetstream/stream_feed.h"

#include <algorithm>

#include "server/journal/jetstream/records.h"

namespace slicegate::journal {
namespace {

// A consumer's key is this prefix and its name in hex, since dots are special in a subject. An
// empty value means that the consumer was deleted.
constexpr const char* kConsumerPrefix = "consumer.";

// Retention removes the span between two index points at a time, so each span is at most this
// fraction of the retention limits.
constexpr int kMinIndexPoints = 8;

}  // namespace

void StreamFeed::refresh() {
  kv_.sync();
  const Revision last = store_.journal->last_revision();
  if (offsets_.wait([&](const IndexPoint& end) { return end.revision >= last; },
                    3 * nats::kRequestTimeout))
    return;
  throw Error(Fault::unavailable, "this replica is behind the journal; call again");
}

Extent StreamFeed::extent() const {
  const IndexPoint first = begin(),
                   last = std::ranges::max(first, offsets_.end(), {}, &IndexPoint::revision);
  return {first.end, last.end, last.bytes - first.bytes};
}

Sequence StreamFeed::position_before(Time time) const {
  const std::vector<IndexPoint> points = index_points_in(kv_);
  const auto is_earlier = [&](const IndexPoint& point) { return point.time < to_micros(time); };
  return std::find_if(points.rbegin(), points.rend() - 1, is_earlier)->end;
}

Consumers StreamFeed::consumers() const {
  Consumers consumers;
  for (const auto& [name, entry] : kv_.list(kConsumerPrefix)) {
    if (!entry.text.empty()) consumers.emplace(as_text(*from_hex(name)), entry.as<Sequence>());
  }
  return consumers;
}

void StreamFeed::set_consumer(const std::string& name, std::optional<Sequence> position) {
  const Consumers before = consumers();
  if (with_consumer(before, name, position) != before) put_consumer(kv_, name, position);
}

void put_consumer(KvStore& kv, const std::string& name, std::optional<Sequence> position) {
  kv.put(kConsumerPrefix + to_hex(as_bytes(name)), position ? view_of(*position) : ByteView());
}

std::size_t StreamFeed::last_expired_point(std::span<const IndexPoint> points) {
  const ClockReading now = clock_.read();
  const auto first_seen = point_ages_.empty() ? AgeBoundary::stored : AgeBoundary::fresh;
  point_ages_.erase(point_ages_.begin(), point_ages_.lower_bound(points.front().revision));
  std::vector<AgeBoundary> boundaries;
  boundaries.reserve(points.size());
  for (const IndexPoint& point : points) {
    AgeBoundary& boundary =
        point_ages_.try_emplace(point.revision, first_seen(from_micros(point.time), now))
            .first->second;
    boundary.confirm(now);
    boundaries.push_back(boundary);
  }
  return last_expired(boundaries, retention_.age, now);
}

void StreamFeed::review() {
  const std::vector<IndexPoint> points = index_points_in(kv_);
  const std::uint64_t end_bytes = std::max(offsets_.end().bytes, points.back().bytes);
  const std::size_t too_old = last_expired_point(points);
  std::size_t kept = 0;
  while (kept + 1 < points.size() &&
         (end_bytes - points[kept].bytes > retention_.bytes || kept < too_old)) {
    ++kept;
  }
  expired_ = kept == 0 ? 0 : points[kept].revision;
  for (const auto& [name, entry] : kv_.list(IndexPoint::kPrefix)) {
    if (entry.as<IndexPoint>().revision > points.front().revision) break;
    kv_.forget(IndexPoint::kPrefix + name);
  }
}

void StreamFeed::put_index_point() {
  const IndexPoint last = index_points_in(kv_).back();
  IndexPoint point = offsets_.end();
  point.time = to_micros(clock_.read().latest);
  if (point.revision <= last.revision) return;
  // The last index point may be dated in the future, and must not delay the next.
  const Duration apart = std::chrono::abs(Duration(point.time - last.time));
  if (point.bytes - last.bytes >=
          std::min(IndexPoint::kBytesApart, retention_.bytes / kMinIndexPoints) ||
      point.revision - last.revision >= IndexPoint::kRecordsApart ||
      (point.end > last.end && apart > retention_.age / kMinIndexPoints)) {
    kv_.put(point.name(), view_of(point));
  }
}

IndexPoint StreamFeed::checkpointed(std::size_t partitions) const {
  const std::vector<IndexPoint> points = index_points_in(kv_);
  const auto checkpoints = kv_.list(Checkpoint::kPrefix);
  Revision least = checkpoints.size() < partitions ? 0 : ~Revision{0};
  for (const auto& [name, entry] : checkpoints) least = std::min(least, entry.as<Tail>().revision);
  return *(
      std::ranges::lower_bound(points.begin() + 1, points.end(), least, {}, &IndexPoint::revision) -
      1);
}

// The new beginning is stored before the purge, so that readers can treat any other missing message
// as damage.
void StreamFeed::trim(std::size_t partitions) {
  const KvEntry old_begin = kv_.get(IndexPoint::kBegin);
  const Revision limit = std::min(expired(), checkpointed(partitions).revision);
  if (limit > old_begin.as<IndexPoint>().revision) {
    const KvEntry point = kv_.get(IndexPoint{limit}.name());
    if (point.revision == 0) return;  // another replica has gone further
    kv_.put(IndexPoint::kBegin, point.text, old_begin.revision);
    store_.state->purge(std::string(IndexPoint::kPrefix) + "*", point.revision);
  }
  if (const Revision first = begin().revision; first > purged_) {
    store_.journal->purge(">", first + 1);
    purged_ = first;
  }
}

}  // namespace slicegate::journal
