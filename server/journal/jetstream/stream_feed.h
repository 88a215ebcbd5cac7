// The feed of a cluster: every partition's records, in the order of the stream that they share.
#pragma once

#include "server/journal/expiry.h"
#include "server/journal/feed.h"
#include "server/journal/jetstream/offset_tracker.h"

namespace slicegate::journal {

class StreamFeed final : public Feed {
 public:
  // The caller must have synced `kv`.
  StreamFeed(const Store& store, KvStore& kv, const Retention& retention,
             CheckedClock clock = CheckedClock::system())
      : store_(store),
        kv_(kv),
        retention_(retention),
        clock_(std::move(clock)),
        offsets_(store, kv) {}

  void refresh() override;
  [[nodiscard]] Extent extent() const override;
  [[nodiscard]] std::unique_ptr<Reader> read_from(Sequence position) const override;
  bool wait_past(Sequence position, Duration timeout) const override {
    return offsets_.wait([&](const IndexPoint& end) { return end.end > position; }, timeout);
  }
  [[nodiscard]] Sequence position_before(Time time) const override;

  [[nodiscard]] Consumers consumers() const override;
  void set_consumer(const std::string& name, std::optional<Sequence> position) override;

  // Works out which records have expired. Every replica calls it about once a second.
  void review();
  // Returns the last revision that had expired at the latest review, or 0.
  [[nodiscard]] Revision expired() const { return expired_; }
  // put_index_point stores an index point if one is due, and trim purges the expired records that
  // every checkpoint covers. One replica calls them after `review`, though more would do no harm.
  void put_index_point();
  void trim(std::size_t partitions);

  // Returns the last index point that every partition's checkpoint is past.
  [[nodiscard]] IndexPoint checkpointed(std::size_t partitions) const;

 private:
  class StreamReader;

  [[nodiscard]] IndexPoint begin() const { return kv_.get(IndexPoint::kBegin).as<IndexPoint>(); }

  // Returns the index in `points` of the last one before which everything is past the retention
  // age.
  std::size_t last_expired_point(std::span<const IndexPoint> points);

  const Store& store_;
  KvStore& kv_;
  const Retention retention_;
  const CheckedClock clock_;
  std::atomic<Revision> expired_ = 0;
  Revision purged_ = 0;
  std::map<Revision, AgeBoundary> point_ages_;  // empty until the first review
  OffsetTracker offsets_;
};

// Stores a consumer's position, or deletes the consumer if `position` is nullopt.
void put_consumer(KvStore& kv, const std::string& name, std::optional<Sequence> position);

}  // namespace slicegate::journal
