// Tests the behaviour that the pipeline and subscribers rely on, against both journals.
#include <future>

#include "server/journal/file_journal.h"
#include "tests/cluster/journals.h"
#include "tests/support/errors.h"

namespace slicegate::test {

using namespace std::chrono_literals;

struct InFiles {
  void open(const journal::Retention& retention, const Clock& clock) {
    opened.reset();
    opened = std::make_unique<journal::FileJournal>(*disk, key, retention, clock);
  }
  [[nodiscard]] journal::Journal& log() const { return *opened; }
  [[nodiscard]] journal::Feed& feed() const { return *opened; }
  void apply_retention() {}

  Folder folder;
  std::unique_ptr<journal::Disk> disk = journal::local_disk(folder / "journal");
  SecretKey key = SecretKey::generate();
  std::unique_ptr<journal::FileJournal> opened;
};

struct InJetStream : JetStream {
  void open(const journal::Retention& retention, const Clock& clock) {
    opened.reset();
    opened = std::make_unique<Opened>(store, retention, clock);
  }
  [[nodiscard]] journal::Journal& log() const { return opened->log; }
  [[nodiscard]] journal::Feed& feed() const { return opened->feed; }
  void apply_retention() const {
    opened->feed.refresh();
    opened->feed.put_index_point();
    opened->feed.review();
    opened->feed.trim(1);
  }

  std::unique_ptr<Opened> opened;
};

namespace {

template <class Kind>
class JournalContract : public testing::Test {
 protected:
  void SetUp() override { reopen(); }
  void reopen() {
    kind.open(retention, [this] { return now; });
  }

  journal::Journal& log() { return kind.log(); }
  journal::Feed& feed() {
    kind.feed().refresh();
    return kind.feed();
  }

  void add(const std::vector<std::string>& entries) {
    log().find_end();
    append(log(), entries, now);
  }
  // Does the maintenance that the daemon does every second.
  void maintain(bool may_checkpoint = true) {
    if (may_checkpoint && log().wants_checkpoint(0)) checkpoint(log());
    log().maintain(0);
    kind.apply_retention();
  }
  std::pair<journal::Sequence, std::vector<std::string>> checkpointed() {
    std::vector<std::string> texts;
    const journal::Sequence covers = log().read_checkpoint(
        [&](const journal::RecordView& record) { texts.emplace_back(as_text(record.entries)); });
    return {covers, texts};
  }

  const journal::Retention retention{.age = 8h, .bytes = 64 << 10};
  Time now = system_time();
  Kind kind;
};

using Kinds = testing::Types<InFiles, InJetStream>;
TYPED_TEST_SUITE(JournalContract, Kinds, );

TYPED_TEST(JournalContract, StartsEmpty) {
  EXPECT_EQ(this->log().extent().end, 0);
  EXPECT_EQ(this->feed().extent().end, 0);
  EXPECT_THAT(this->checkpointed(), testing::Pair(0, IsEmpty()));
  EXPECT_THAT(this->feed().consumers(), IsEmpty());
  EXPECT_TRUE(this->log().is_writable());
}

TYPED_TEST(JournalContract, NumbersEntriesWithoutGapsAndKeepsThemAcrossARestart) {
  this->add({"a", "b"});
  this->add({"c"});
  this->reopen();
  this->add({"d", "e"});
  for (const journal::Log* log : std::array<journal::Log*, 2>{&this->log(), &this->feed()}) {
    EXPECT_EQ(log->extent().end, 5);
    EXPECT_THAT(records_of(*log, 1), ElementsAre("0:ab", "2:c", "3:de"));
    EXPECT_THAT(records_of(*log, 2), ElementsAre("2:c", "3:de"));
    EXPECT_THAT(records_of(*log, 5), IsEmpty());
  }
}

TYPED_TEST(JournalContract, KeepsTheLargestRecordWithItsTime) {
  const std::string entry(this->log().record_bytes(), 'x');
  this->add({entry});
  int visits = 0;
  this->feed().read_from(0)->read([&](const journal::RecordView& record) {
    ++visits;
    EXPECT_TRUE(as_text(record.entries) == entry);
    EXPECT_EQ(to_micros(record.time), to_micros(this->now));
  });
  EXPECT_EQ(visits, 1);
}

TYPED_TEST(JournalContract, AReaderAtTheEndWaitsAndGoesOn) {
  this->add({"a"});
  const journal::Feed& feed = this->feed();
  const auto reader = feed.read_from(1);
  EXPECT_FALSE(feed.wait_past(1, 10ms));
  auto waiting = std::async([&] { return feed.wait_past(1, 60s); });
  this->add({"b"});
  ASSERT_TRUE(waiting.get());
  reader->read([](const journal::RecordView& record) { EXPECT_EQ(as_text(record.entries), "b"); });
  EXPECT_EQ(reader->position(), 2);
}

TYPED_TEST(JournalContract, TheLatestCheckpointAndWhatFollowsItAreKept) {
  const std::string largest(this->log().record_bytes(), 'w');
  for (const char* round : {"first", "second", "third"}) {
    this->add({round});
    checkpoint(this->log(), {round, largest});
  }
  this->add({"after"});
  this->reopen();
  EXPECT_TRUE(this->checkpointed() ==
              std::pair(journal::Sequence{3}, std::vector<std::string>{"third", largest}));
  EXPECT_THAT(records_of(this->log(), 3), ElementsAre("3:after"));
}

TYPED_TEST(JournalContract, ACheckpointThatIsCutOffLeavesTheOldOne) {
  this->add({"a"});
  checkpoint(this->log(), {"old"});
  this->add({"b"});
  bool has_begun = false;
  const auto fail_midway = [&](journal::Record& record) {
    if (std::exchange(has_begun, true)) throw Error(Fault::unavailable, "cut off");
    *record.add(1) = 'n';
  };
  EXPECT_THROW(this->log().write_checkpoint(2, fail_midway), Error);
  this->reopen();
  EXPECT_THAT(this->checkpointed(), testing::Pair(1, ElementsAre("old")));
}

TYPED_TEST(JournalContract, TrimsBySizeButNeverPastTheCheckpoint) {
  const auto slow = this->feed().read_from(0);
  for (int i = 0; i < 100; ++i) {
    this->add({std::string(1000, 'k')});
    this->maintain(false);
  }
  EXPECT_EQ(this->feed().extent().begin, 0);
  ASSERT_TRUE(this->log().wants_checkpoint(0));
  this->maintain();
  const journal::Extent extent = this->feed().extent();
  EXPECT_LE(extent.bytes, this->retention.bytes);
  EXPECT_GT(extent.bytes, this->retention.bytes * 3 / 4);
  EXPECT_EQ(slow->skip_dropped(), extent.begin);
  EXPECT_THAT(records_of(this->feed()), SizeIs(100 - extent.begin));
}

TYPED_TEST(JournalContract, TrimsAQuietLogByAgeAndGoesOnCounting) {
  this->add({"old"});
  for (int hour = 0; hour <= 13; ++hour, this->now += 1h) {
    this->maintain();
    ASSERT_TRUE(hour > 8 || this->feed().extent().begin == 0);
  }
  this->reopen();
  this->add({"new"});
  EXPECT_THAT(records_of(this->feed()), ElementsAre("1:new"));
  EXPECT_EQ(this->checkpointed().first, 1);
}

TYPED_TEST(JournalContract, FindsAPositionShortlyBeforeATime) {
  const Time start = this->now;
  EXPECT_EQ(this->feed().position_before(start), 0);
  for (int i = 0; i < 50; ++i, this->now += 1s) {
    this->add({std::string(1000, 'k')});
    this->maintain();
  }
  this->reopen();
  for (journal::Sequence first = 0; first <= 50; ++first) {
    const journal::Sequence found = this->feed().position_before(start + first * 1s);
    EXPECT_LE(found, first);
    EXPECT_LE(first - found, 10);
  }
  EXPECT_EQ(this->feed().position_before(start - 1h), 0);
}

TYPED_TEST(JournalContract, KeepsConsumers) {
  this->feed().set_consumer("bill.ing", 5);
  this->feed().set_consumer("gone", 1);
  this->feed().set_consumer("gone", std::nullopt);
  this->reopen();
  EXPECT_EQ(this->feed().consumers(), (journal::Consumers{{"bill.ing", 5}}));
  EXPECT_THAT(error_of([&] { this->feed().set_consumer("gone", std::nullopt); }),
              HasSubstr("no consumer"));
}

}  // namespace
}  // namespace slicegate::test
