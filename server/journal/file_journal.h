// The journal of a single daemon, in one folder.
#pragma once

#include "server/journal/atomic_file.h"
#include "server/journal/feed.h"
#include "server/journal/journal.h"
#include "server/journal/segments.h"

namespace slicegate::journal {

class FileJournal : public Journal, public Feed {
 public:
  // Opens the journal on `disk`, or creates one if the folder is empty. Throws Error if its files
  // are damaged or inconsistent.
  FileJournal(Disk& disk, const SecretKey& key, const Retention& retention,
              CheckedClock clock = CheckedClock::system());

  // These do nothing, since no other process writes to the folder.
  void find_end() override {}
  void refresh() override {}

  void append(const Record& record) override { segments_.append(record); }
  [[nodiscard]] std::size_t record_bytes() const override { return Record::kMaxBytes; }
  [[nodiscard]] bool is_writable() const override { return segments_.is_writable(); }

  [[nodiscard]] Extent extent() const override { return segments_.extent(); }
  [[nodiscard]] std::unique_ptr<Reader> read_from(Sequence position) const override {
    return segments_.read_from(position);
  }
  bool wait_past(Sequence position, Duration timeout) const override {
    return segments_.wait_past(position, timeout);
  }
  [[nodiscard]] Sequence position_before(Time time) const override {
    return segments_.position_before(time);
  }

  void write_checkpoint(Sequence covers, const std::function<void(Record&)>& fill) override;
  Sequence read_checkpoint(const VisitRecord& visit) const override;
  [[nodiscard]] bool wants_checkpoint(std::uint64_t size_bytes) const override;
  void maintain(std::uint64_t checkpoint_bytes) override;

  [[nodiscard]] Consumers consumers() const override;
  void set_consumer(const std::string& name, std::optional<Sequence> position) override;

  // Returns a consistent snapshot of the journal's files, for a backup.
  [[nodiscard]] std::vector<FrozenFile> freeze() const;

 private:
  const SecretKey key_;
  const CheckedClock clock_;

  mutable std::mutex checkpoint_mutex_;  // also held while segments are trimmed
  AtomicFile checkpoint_;
  // The checkpoint reflects every entry before this position.
  Sequence covered_;
  Duration checkpointed_at_;  // on the monotonic clock

  Segments segments_;

  mutable std::mutex consumers_mutex_;
  AtomicFile consumers_file_;
  Consumers consumers_;
};

}  // namespace slicegate::journal
