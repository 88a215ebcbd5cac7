// Large imports, which are staged. A hook between their transactions plays the other callers.
#include "keystore/loading.h"
#include "tests/support/errors.h"
#include "tests/support/store.h"
#include "util/error.h"

namespace slicegate::test {
namespace {

using namespace keystore;

constexpr DeviceId kFleet = Importer::kMaxUnstagedRows + 10'000;

std::vector<NewKey> fleet(DeviceId count, std::uint8_t version = 0) {
  std::vector<NewKey> keys;
  for (DeviceId id = 1; id <= count; ++id) {
    keys.push_back({.id = id,
                    .line = static_cast<std::uint32_t>(id),
                    .key_bytes = 10,
                    .cipher = crypto::Cipher::present_80,
                    .version = version});
    crypto::write_word(keys.back().key.bytes.data(), id << 8 | version);
  }
  return keys;
}

class ImporterTest : public testing::Test, public Store {
 protected:
  void SetUp() override {
    keystore->changes.subscribe([this](const ChangeScope&) {
      const auto staged_rows = [&] {
        return count("keys WHERE import_number = (SELECT number FROM last_import)");
      };
      if (when_staged && phase() == ImportPhase::staging && staged_rows() >= rows_to_stage) {
        std::exchange(when_staged, nullptr)();
      }
    });
  }

  // Runs `action` once all of the import's rows are staged, and before it commits.
  ImportReport import_and(const std::vector<NewKey>& keys, std::function<void()> action) {
    rows_to_stage = std::ssize(keys);
    when_staged = std::move(action);
    const ImportReport report = import(keys);
    EXPECT_FALSE(when_staged) << "the import was not staged";
    return report;
  }

  ImportPhase phase() { return LastImport::read(file().read().database()).phase; }
  std::int64_t count(const std::string& rows) {
    return file().read().database().query_number(("SELECT count(*) FROM " + rows).c_str());
  }
  void finish_clean_up() {
    while (phase() != ImportPhase::finished) stores().importer.clean_up();
  }
  Search search(DeviceId id, std::uint32_t version) {
    return table().find(id, version, Usage::framed).outcome;
  }

  std::function<void()> when_staged;
  std::int64_t rows_to_stage = 0;
};

TEST_F(ImporterTest, NothingShowsUntilItCommits) {
  import(fleet(1));
  std::vector<NewKey> keys = fleet(kFleet);
  keys[0].name = "renamed";
  const ImportReport report = import_and(keys, [&] {
    EXPECT_THAT(devices().list(0, 10, {}), ElementsAre(testing::Field(&Device::name, "")));
    KeyTable loaded;
    load_keys(file(), [&](DeviceId) { return &loaded; });
    EXPECT_EQ(loaded.devices(), 1);
  });
  EXPECT_EQ(report.added, kFleet - 1);
  EXPECT_EQ(report.updated, 1);
  EXPECT_EQ(devices().get(1, {})->name, "renamed");
  EXPECT_EQ(table().devices(), kFleet);
  finish_clean_up();
  EXPECT_EQ(count("replaced_keys"), 0);
  reopen();
  EXPECT_EQ(table().devices(), kFleet);
}

TEST_F(ImporterTest, ADeviceThatIsDisabledOrDeletedMeanwhileIsDecidedAgain) {
  import(fleet(kFleet));
  const ImportReport report = import_and(fleet(kFleet, 1), [&] {
    devices().set_disabled(std::array<DeviceId, 1>{1}, true, {"test"});
    EXPECT_EQ(search(1, 0), Search::disabled);
    devices().remove(std::array<DeviceId, 1>{2}, {"test"});
  });
  EXPECT_EQ(report.added, kFleet);
  EXPECT_THAT(report.warnings,
              ElementsAre(testing::Field(&Finding::text, HasSubstr("had been deleted"))));
  for (int start = 0; start < 2; ++start, reopen()) {
    EXPECT_EQ(search(1, 1), Search::disabled);
    EXPECT_EQ(search(2, 0), Search::unknown_version);
    EXPECT_EQ(search(2, 1), Search::found);
    EXPECT_EQ(search(3, 1), Search::found);
  }
}

TEST_F(ImporterTest, TheTableGetsWhatWasStored) {
  std::vector<NewKey> keys = fleet(kFleet, 3);
  keys[4].last_counter = 99;
  keys[5].usage = Usage::raw;
  import(keys);
  KeyTable loaded;
  load_keys(file(), [&](DeviceId) { return &loaded; });
  const auto describe = [](const KeyTable& keys_in, DeviceId id) {
    const Slot slot = keys_in.slot_of(id, 3);
    const HotKey& hot = keys_in.hot(slot);
    const ColdKey& cold = keys_in.cold(slot);
    return std::tuple(cold.root.bytes, cold.first_counter, hot.cipher, hot.usage, hot.live,
                      hot.disabled);
  };
  for (DeviceId id = 1; id <= kFleet; ++id) ASSERT_EQ(describe(table(), id), describe(loaded, id));
}

// A large import reaches the table in pieces, and must not undo a change that comes between them.
TEST_F(ImporterTest, ADeviceThatIsDisabledJustAfterTheCommitStaysDisabled) {
  const std::array<DeviceId, 1> last{40'000};
  bool is_disabled = false;
  keystore->changes.subscribe([&](const ChangeScope&) {
    if (phase() != ImportPhase::committed || std::exchange(is_disabled, true)) return;
    EXPECT_EQ(search(last[0], 0), Search::unknown_device);
    devices().set_disabled(last, true, {"test"});
  });
  import(fleet(last[0]));
  EXPECT_EQ(search(last[0], 0), Search::disabled);
  EXPECT_EQ(search(last[0] - 1, 0), Search::found);
}

TEST_F(ImporterTest, ACrashBeforeItCommitsLeavesNoTrace) {
  import(fleet(1));
  std::vector<NewKey> keys = fleet(kFleet);
  keys[0].last_counter = 99;
  const Path at_crash = folder / "at-crash.db";
  import_and(keys, [&] { std::filesystem::copy_file(path, at_crash); });
  path = at_crash;
  reopen();
  EXPECT_EQ(table().devices(), 1);
  finish_clean_up();
  EXPECT_EQ(count("keys") + count("fingerprints") + count("replaced_keys"), 2);
  reopen();
  EXPECT_FALSE(devices().get(1, {})->versions[0].floor);
  EXPECT_EQ(import(keys).added, kFleet - 1);
}

TEST_F(ImporterTest, AConflictInTheLastCheckUndoesEverything) {
  const Meter raw{.id = kFleet + 1};
  import({raw.new_key(Usage::raw)});
  std::vector<NewKey> keys = fleet(kFleet);
  keys.back().key = raw.new_key().key;
  for (const bool dry_run : {true, false}) {
    const ImportReport report = import(keys, {.dry_run = dry_run});
    EXPECT_FALSE(report.applied);
    EXPECT_EQ(report.added, kFleet - 1);
    EXPECT_THAT(report.conflicts,
                ElementsAre(testing::Field(&Finding::text, HasSubstr("both usages"))));
    EXPECT_THAT(devices().list(0, 10, {}), SizeIs(1));
  }
  // The keys of the refused import are free to have the other usage.
  keys.pop_back();
  for (NewKey& key : keys) key.usage = Usage::raw;
  EXPECT_TRUE(import(keys).applied);
}

// A change log whose other replicas do not confirm, as when NATS has just become unreachable.
class UnconfirmedLog final : public ChangeLog {
 public:
  explicit UnconfirmedLog(ChangeLog& local) : local_(local) {}
  [[nodiscard]] bool is_replicated() const override { return true; }

  bool fails = true;
  int waits = 0;

 private:
  bool store(const Change& change) override {
    const bool is_kept = local_.commit(change);
    notify(change.scope);
    return is_kept;
  }
  void await_replicas(const Change&) override {
    ++waits;
    if (fails) throw Error(Fault::unavailable, "call again");
  }

  ChangeLog& local_;
};

TEST(ChangeLog, TokenCallsSurviveAFailedWait) {
  Store store;
  store.stores().tokens.create({"root", {Role::admin}}, {"test"});
  UnconfirmedLog changes(store.keystore->changes);
  Keystore replica(store.file(), changes);

  const std::string secret = replica.tokens.create({"app", {Role::read}}, {"test"});
  EXPECT_TRUE(replica.tokens.find(secret));
  EXPECT_THAT(error_of([&] { replica.tokens.revoke("app", {"test"}); }), HasSubstr("call again"));
  changes.fails = false;
  replica.tokens.revoke("app", {"test"});
  EXPECT_EQ(changes.waits, 3);
  EXPECT_FALSE(replica.tokens.find(secret));
  EXPECT_THAT(error_of([&] { replica.tokens.revoke("never", {"test"}); }),
              HasSubstr("no token named"));
}

}  // namespace
}  // namespace slicegate::test
