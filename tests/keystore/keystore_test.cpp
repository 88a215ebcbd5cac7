#include "tests/support/errors.h"
#include "tests/support/store.h"

namespace slicegate::test {
namespace {

using namespace keystore;
using namespace std::chrono_literals;

class KeystoreTest : public testing::Test, public Store {
 protected:
  Search search(DeviceId id, std::optional<std::uint32_t> version = {},
                Usage usage = Usage::framed) {
    return table().find(id, version, usage).outcome;
  }
  std::string conflict_of(const NewKey& key, const ImportOptions& options = {}) {
    const ImportReport report = import({key}, options);
    return report.applied ? "(applied)" : report.conflicts.at(0).text;
  }
  static Meter version_of(DeviceId id, std::uint8_t version) {
    return {.id = id, .version = version, .key_seed = id << 8 | version};
  }

  const std::vector<DeviceId> one{1};
};

TEST_F(KeystoreTest, KeepsDevicesInOrderAcrossARestart) {
  import({Meter{~0ULL}.new_key(), Meter{1, crypto::Cipher::prince}.new_key(Usage::raw),
          Meter{1ULL << 63}.new_key()});
  reopen();
  EXPECT_THAT(devices().list(0, 10, {}),
              ElementsAre(testing::Field(&Device::id, 1), testing::Field(&Device::id, 1ULL << 63),
                          testing::Field(&Device::id, ~0ULL)));
  EXPECT_EQ(search(1), Search::wrong_usage);
  EXPECT_EQ(search(~0ULL, 0), Search::found);
  EXPECT_EQ(search(~0ULL, 1), Search::unknown_version);
  EXPECT_EQ(search(2), Search::unknown_device);
}

TEST_F(KeystoreTest, ImportsAllRowsOrNone) {
  const ImportReport report =
      import({Meter{1}.new_key(), Meter{2}.new_key(), Meter{.id = 2, .key_seed = 9}.new_key()});
  EXPECT_FALSE(report.applied);
  EXPECT_EQ(report.conflicting, 1);
  EXPECT_EQ(import({Meter{1}.new_key()}, {.dry_run = true}).added, 1);
  EXPECT_THAT(devices().list(0, 10, {}), IsEmpty());
  EXPECT_EQ(search(1), Search::unknown_device);
}

TEST_F(KeystoreTest, ImportingAgainChangesNothingAndNeverLowersAFloor) {
  NewKey key = Meter{1}.new_key();
  key.last_counter = 50;
  import({key});
  devices().set_disabled(one, true, {"test"});
  const std::string before = contents(path);
  key.last_counter = 10;
  EXPECT_EQ(import({key}).unchanged, 1);
  EXPECT_EQ(contents(path), before);
  key.last_counter = 60;
  EXPECT_EQ(import({key}).updated, 1);
  EXPECT_EQ(devices().get(1, {})->versions[0].floor, 60);
  EXPECT_EQ(search(1), Search::disabled);
}

TEST_F(KeystoreTest, WarnsOfZeroSharedAndShortKeys) {
  NewKey zero = Meter{1}.new_key();
  zero.key = {};
  const ImportReport report =
      import({zero, Meter{2}.new_key(), Meter{.id = 3, .key_seed = 2}.new_key(),
              Meter{4, crypto::Cipher::led_64}.new_key()});
  const auto says = [](const char* text) {
    return testing::Field(&Finding::text, HasSubstr(text));
  };
  EXPECT_TRUE(report.applied);
  EXPECT_THAT(report.warnings, ElementsAre(says("all zeros"), says("same key"), says("64-bit")));
}

TEST_F(KeystoreTest, NoKeyEverHasBothUsages) {
  import({Meter{1}.new_key()});
  devices().remove(one, {"test"});
  EXPECT_THAT(conflict_of(Meter{.id = 2, .key_seed = 1}.new_key(Usage::raw)),
              HasSubstr("both usages"));
  EXPECT_THAT(conflict_of(Meter{1}.new_key(Usage::raw)), HasSubstr("another usage"));
}

TEST_F(KeystoreTest, HoldsTwoVersionsAtMostAndUsesNoneTwice) {
  import({version_of(1, 0).new_key()});
  EXPECT_THAT(error_of([&] { devices().retire(one, {}, {"test"}); }), HasSubstr("the only one"));
  ASSERT_TRUE(import({{.id = 1}}, {.rotate = true}).applied);
  EXPECT_THAT(conflict_of({.id = 1}, {.rotate = true}), HasSubstr("two live key versions"));
  EXPECT_EQ(devices().retire(one, {}, {"test"}), 1);
  EXPECT_EQ(import({version_of(1, 0).new_key()}).unchanged, 1);
  EXPECT_EQ(search(1, 0), Search::unknown_version);

  ASSERT_TRUE(import({version_of(1, 255).new_key()}, {.rotate = true}).applied);
  devices().retire(one, {}, {"test"});
  EXPECT_THAT(conflict_of({.id = 1}, {.rotate = true}), HasSubstr("no rotation past"));
}

TEST_F(KeystoreTest, ATombstoneTakesTheSameKeyBackAndNoOtherUnderItsVersion) {
  import({Meter{1}.new_key()});
  devices().remove(one, {"test"});
  reopen();
  EXPECT_EQ(search(1), Search::unknown_device);
  EXPECT_THAT(conflict_of(version_of(1, 0).new_key()), HasSubstr("unused key_version"));
  EXPECT_TRUE(import({Meter{1}.new_key()}).applied);
  EXPECT_EQ(search(1, 0), Search::found);
}

TEST_F(KeystoreTest, GraceRunsFromWhenItIsStarted) {
  import({version_of(1, 0).new_key()});
  import({version_of(1, 1).new_key()}, {.rotate = true, .grace = 1h});
  const auto old_key_after = [&](Duration time) {
    pass(time);
    stores().grace.retire_expired();
    return search(1, 0);
  };
  EXPECT_EQ(old_key_after(100h), Search::found);
  stores().grace.note_first_frames(one);
  stores().grace.start_noted();
  reopen();
  EXPECT_EQ(old_key_after(59min), Search::found);
  EXPECT_EQ(old_key_after(2min), Search::unknown_version);
}

TEST_F(KeystoreTest, AnUnknownIdFailsItsWholeCall) {
  import({Meter{1}.new_key()});
  EXPECT_THAT(
      error_of([&] { devices().set_disabled(std::vector<DeviceId>{1, 2}, true, {"test"}); }),
      HasSubstr("no device 0000000000000002"));
  EXPECT_EQ(search(1), Search::found);
}

TEST_F(KeystoreTest, DeletingLeavesNoSealedKeyInTheFile) {
  import({Meter{1}.new_key()});
  std::string sealed;
  {
    auto reader = file().read();
    Statement query(reader.database(), "SELECT sealed_key FROM keys");
    ASSERT_TRUE(query.step());
    sealed = query.text(0);
  }
  ASSERT_NE(contents(path).find(sealed), std::string::npos);
  devices().remove(one, {"test"});
  EXPECT_EQ(contents(path).find(sealed), std::string::npos);
}

TEST_F(KeystoreTest, NoticesARowThatHasChangedOrGone) {
  import({Meter{1}.new_key(), Meter{2}.new_key()});
  stores().tokens.create({"app", {Role::read}}, {"test"});
  for (const char* change : {"UPDATE keys SET sealed_key = (SELECT max(sealed_key) FROM keys)",
                             "UPDATE keys SET version = 1", "UPDATE keys SET usage = 'raw'",
                             "UPDATE keys SET cipher = 'led-80'", "UPDATE keys SET disabled = 1",
                             "UPDATE keys SET first_counter = 1", "UPDATE keys SET name = 'x'",
                             "DELETE FROM keys WHERE device_id = x'0000000000000002'",
                             "UPDATE tokens SET roles = 16", "UPDATE tokens SET revoked_at = 1"}) {
    const Folder scratch;
    const Path copy = scratch / "keystore.db";
    file().copy_to(copy);
    Database(copy).execute(change);
    EXPECT_THAT(error_of([&] { LocalKeystore(copy, sealing_key); }),
                HasSubstr("keystore.db is damaged"))
        << change;
  }
}

TEST_F(KeystoreTest, RefusesAWrongSealingKeyAndANewerFormat) {
  const SecretKey old_key = std::exchange(sealing_key, SecretKey::generate());
  import({Meter{1}.new_key()});
  stores().change_sealing_key(sealing_key, {"test"});
  reopen();
  EXPECT_EQ(search(1), Search::found);
  EXPECT_THAT(error_of([&] { KeystoreFile(path, old_key); }), HasSubstr("wrong sealing key"));
  file().write().database.execute("PRAGMA user_version = 99");
  EXPECT_THAT(error_of([&] { reopen(); }), HasSubstr("newer Slicegate"));
}

}  // namespace
}  // namespace slicegate::test
