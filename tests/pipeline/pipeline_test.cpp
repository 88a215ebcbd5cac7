#include <future>

#include "server/pipeline/inspector.h"
#include "server/pipeline/opener.h"
#include "server/pipeline/raw_calls.h"
#include "tests/crypto/stack_image.h"
#include "tests/pipeline/fixture.h"
#include "tests/support/eventually.h"
#include "tests/support/sanitized.h"

namespace slicegate::test {
namespace {

TEST_F(PipelineTest, OpensTheProtocolsExampleFrames) {
  std::size_t uplinks = 0, acknowledgements = 0;
  nlohmann::json examples = read_vectors("frames.json");
  for (const auto& example : read_vectors("frames-aes-ascon.json")) examples.push_back(example);
  for (const auto& example : examples) {
    const crypto::Cipher cipher = crypto::find_cipher(example["cipher"].get<std::string>()).value();
    const Bytes frame = hex(example["frame"]);
    const frame::Header header = frame::Header::read(frame.data());
    const crypto::Key root = crypto::make_key(cipher, hex(example["root_key"]));
    crypto::Executor executor(shared_planner());
    frame::Deriver deriver;
    const frame::Derivation derivation{cipher, header.key_version,
                                       frame::segment_of(header.counter), header.device_id, &root};
    const frame::TrafficKey& key = deriver.derive(executor, {&derivation, 1}).front();
    ASSERT_EQ(to_hex(ByteView(key.key.bytes).first(crypto::key_bytes(cipher))),
              example["traffic_key"].get<std::string>());
    if (!header.is_uplink() || example.contains("acknowledgement")) {
      std::array jobs{frame::acknowledgement_job(frame::KeyParts::of(key), header)};
      crypto::aead_seal(executor, cipher, jobs);
      const Bytes expected = header.is_uplink() ? hex(example["acknowledgement"]) : frame;
      EXPECT_EQ(jobs[0].tag, frame::tag_of(expected.data(), header.acknowledgement()));
      ++acknowledgements;
    }
    if (!header.is_uplink()) continue;
    keystore::KeyTable one;
    const keystore::KeyEntry entry{
        .root = root, .id = header.device_id, .version = header.key_version, .cipher = cipher};
    one.reserve(1);
    one.apply({&entry, 1});
    Batch batch;
    batch.add({frame}, nullptr, {});
    Opener(one, shared_planner(), counters).open(batch);
    ASSERT_TRUE(batch.frames.at(0).authentic) << example;
    EXPECT_EQ(to_hex({batch.at(frame::kHeaderBytes), header.payload_bytes}),
              example["payload"].get<std::string>());
    ++uplinks;
  }
  EXPECT_GT(uplinks, crypto::kAllCipherCount);
  EXPECT_GT(acknowledgements, 0);
}

TEST(Deriver, LeavesNoKeyOnTheStack) {
  if (kSanitized) GTEST_SKIP() << "the sanitizer moves variables off the stack";
  crypto::Executor executor(shared_planner());
  frame::Deriver deriver;
  for (const crypto::Cipher cipher : crypto::kAllCiphers) {
    ChangingKey root{cipher};
    for (const std::size_t count : {std::size_t{1}, frame::Deriver::kBatch}) {
      const std::vector<frame::Derivation> derivations(count, {cipher, 0, 1, 1, &root.key});
      EXPECT_TRUE(leaves_no_key(root, [&] { deriver.derive(executor, derivations); }));
    }
  }
}

TEST_F(PipelineTest, MixesCiphersLengthsAndSegmentsInOneBatch) {
  std::mt19937_64 random(1);
  std::vector<keystore::NewKey> rows;
  std::vector<std::string> expected;
  std::string datagram, acknowledgements;
  for (std::uint64_t id = 1; id <= 1500; ++id) {
    const Meter each{id, id % 2 == 0 ? crypto::Cipher::present_80
                                     : crypto::kAllCiphers[id % crypto::kAllCipherCount]};
    const Bytes payload = random_bytes(random, id % 100 == 0 ? 1024 : id % 43);
    const auto counter = static_cast<std::uint32_t>(id % 3 == 0 ? id : random());
    rows.push_back(each.new_key());
    datagram += each.confirmed(counter, as_text(payload));
    acknowledgements += each.acknowledgement(counter);
    expected.push_back(to_hex(payload));
  }
  add(rows);
  EXPECT_EQ(answer_to(datagram).acknowledgements, acknowledgements);
  EXPECT_EQ(payloads(), expected);
}

TEST_F(PipelineTest, ABadFrameSparesItsNeighbours) {
  add({meter.new_key()});
  std::string other_kind = meter.uplink(9), too_long = meter.uplink(9);
  other_kind[0] = 0x20;
  too_long[2] = 5;
  EXPECT_EQ(send(meter.uplink(0) + other_kind + meter.acknowledgement(0) +
                 with_bad_tag(meter.uplink(1)) + meter.uplink(1)),
            "accepted malformed malformed bad_tag accepted");
  EXPECT_EQ(send(meter.uplink(2) + too_long + meter.uplink(3)), "accepted malformed");
  EXPECT_EQ(send(meter.uplink(3) + "x"), "accepted malformed");
  EXPECT_EQ(send(""), "malformed");
}

TEST_F(PipelineTest, TheWindowEndsWhereTheProtocolSays) {
  add({meter.new_key()});
  EXPECT_EQ(send(meter.uplink(4200) + meter.uplink(4073) + meter.uplink(4072) + meter.uplink(4073)),
            "accepted accepted too_old duplicate");
  EXPECT_EQ(send(meter.uplink(~0U) + meter.uplink(~0U, "other") + meter.uplink(0)),
            "accepted counter_reused too_old");
  restart();
  EXPECT_EQ(send(meter.uplink(~0U) + meter.uplink(~0U, "other") + meter.uplink(~0U - 1)),
            "duplicate counter_reused accepted");
}

TEST_F(PipelineTest, AReusedCounterIsRefusedAnywhereInTheWindow) {
  constexpr std::uint32_t kFirst = 1000, kEnd = kFirst + Window::kWidth;
  constexpr std::size_t kRounds = 40;
  add({meter.new_key()});
  const auto frames = [&](std::uint32_t from, std::uint32_t to, const std::string& payload) {
    std::string datagram;
    for (std::uint32_t counter = from; counter < to; ++counter) {
      datagram += meter.confirmed(counter, payload);
    }
    return datagram;
  };
  const auto expect_reuse_is_refused = [&] {
    const auto again = answer_to(frames(kFirst, kEnd, "first")).verdicts;
    EXPECT_EQ(std::ranges::count(again, Verdict::duplicate), Window::kWidth);
    std::size_t refused = 0, acknowledged = 0;
    for (std::size_t round = 0; round < kRounds; ++round) {
      const Inbox::Answer answer = answer_to(frames(kFirst, kEnd, std::to_string(round)));
      refused += std::ranges::count(answer.verdicts, Verdict::counter_reused);
      acknowledged += answer.acknowledgements.size() / frame::kEmptyFrameBytes;
    }
    EXPECT_EQ(refused + acknowledged, kRounds * Window::kWidth);
    EXPECT_LT(acknowledged, kRounds * Window::kWidth / 100);
  };

  // The first half goes into a checkpoint, and the second only into the journal.
  send(frames(kFirst - 50, kFirst + 64, "first"));
  line->drain();
  restart();
  send(frames(kFirst + 64, kEnd, "first"));
  expect_reuse_is_refused();
  restart();
  expect_reuse_is_refused();
}

TEST_F(PipelineTest, TheCachedKeyFollowsOnlyAcceptedFrames) {
  add({meter.new_key()});
  const auto derivations_for = [&](const std::string& frame) {
    const std::uint64_t before = counters.derivations;
    send(frame);
    return counters.derivations - before;
  };
  EXPECT_EQ(derivations_for(with_bad_tag(meter.uplink(90'000))), 1);
  EXPECT_EQ(derivations_for(meter.uplink(1)), 0);
  std::uint32_t counter = 8192;
  EXPECT_EQ(derivations_for(meter.uplink(counter)), 1);
  EXPECT_TRUE(eventually([&] { return derivations_for(meter.uplink(++counter)) == 0; }));
  ASSERT_LT(counter, 12'000) << "the test has left the segment";
  restart();
  EXPECT_EQ(derivations_for(meter.uplink(12'001)), 0);
}

TEST_F(PipelineTest, ABackloggedBatchShedsFarSegmentsFirst) {
  add({meter.new_key(), Meter{2}.new_key()});
  std::string datagram;
  for (std::uint32_t segment = 2; segment < 2 + 2 * Opener::kDerivationsUnderLoad; ++segment) {
    datagram += with_bad_tag(meter.uplink(segment << 12));
  }
  datagram += Meter{2}.uplink(4096) + meter.uplink(1);
  Batch batch;
  batch.add({as_bytes(datagram)}, nullptr, {});
  Opener(table(), shared_planner(), counters).open(batch, true);
  EXPECT_EQ(counters.derivations, Opener::kDerivationsUnderLoad);
  EXPECT_EQ(std::ranges::count(batch.verdicts, Verdict::overloaded),
            Opener::kDerivationsUnderLoad + 1);
  EXPECT_TRUE(batch.frames.rbegin()[0].authentic && batch.frames.rbegin()[1].authentic);
}

TEST_F(PipelineTest, AFullQueueTurnsFramesAway) {
  restart({.queue_bytes = 0});
  add({meter.new_key()});
  std::string datagram = meter.uplink(1);
  while (datagram.size() <= Batch::kBytes / 2) datagram += datagram;
  Inbox inbox;
  const std::vector<Datagram> two(2, {as_bytes(datagram)});
  auto stall = line->windows().read_lock();
  line->submit(two, inbox);
  EXPECT_EQ(send(datagram + "x").substr(0, 21), "overloaded overloaded");
  stall.unlock();
  EXPECT_EQ(std::ranges::count(inbox.take(2).verdicts, Verdict::accepted), 1);
  EXPECT_EQ(counters.frames[static_cast<std::size_t>(Verdict::malformed)], 1);
}

TEST_F(PipelineTest, GraceStartsWithTheNewVersionsFirstAcceptedFrame) {
  const Meter rotated{.id = 1, .version = 1};
  add({meter.new_key()});
  add({rotated.new_key()}, {.rotate = true, .grace = 1h});
  send(with_bad_tag(rotated.uplink(0)));
  restart();
  EXPECT_FALSE(devices().get(1, {})->versions[0].retires_at);
  EXPECT_EQ(send(rotated.uplink(0) + meter.uplink(0)), "accepted accepted");
  restart();
  pass(2h);
  restart();
  EXPECT_EQ(send(rotated.uplink(1) + meter.uplink(1)), "accepted unknown_key_version");
}

TEST_F(PipelineTest, RacingSendersHaveEachFrameAcceptedOnceWhileKeysChange) {
  std::vector<std::string> frames(400);
  for (std::uint64_t id = 1; id <= 4; ++id) add({Meter{id}.new_key()});
  for (std::uint32_t i = 0; i < 400; ++i) frames[i] = Meter{1 + i % 4}.confirmed(i * 50);
  const auto send_all = [&] {
    return std::ranges::count_if(
        frames, [&](const std::string& frame) { return send(frame) == "accepted"; });
  };
  std::array senders{std::async(send_all), std::async(send_all), std::async(send_all)};
  for (std::uint64_t id = 100; id < 120; ++id) {
    add({Meter{id}.new_key()});
    EXPECT_THAT(inspect(as_bytes(frames[0]), table(), line->windows(), shared_planner()),
                SizeIs(1));
  }
  EXPECT_EQ(senders[0].get() + senders[1].get() + senders[2].get(), 400);
  EXPECT_THAT(payloads(), SizeIs(400));
}

TEST_F(PipelineTest, NothingIsAcceptedOnceADisableHasReturned) {
  add({meter.new_key()});
  const std::jthread sender([&](const std::stop_token& stop) {
    for (std::uint32_t counter = 0; !stop.stop_requested(); ++counter) send(meter.uplink(counter));
  });
  const std::array<std::uint64_t, 1> id{1};
  for (int round = 0; round < 20; ++round) {
    devices().set_disabled(id, false, {"test"});
    ASSERT_TRUE(log->wait_past(log->extent().end, 60s));
    devices().set_disabled(id, true, {"test"});
    line->keys_changed();
    ASSERT_FALSE(log->wait_past(log->extent().end, 5ms));
  }
}

TEST_F(PipelineTest, ConcurrentRawCallsEachGetTheirOwnResults) {
  RawCalls calls(table(), shared_planner(), counters, 2);
  const auto call_often = [&](std::uint64_t id) {
    const Bytes iv(8, 7), plain(16, static_cast<std::uint8_t>(id)),
        sealed = Meter{id}.model().cbc(iv, plain);
    const bool decrypts = id % 2 == 0;
    int right = 0;
    for (int i = 0; i < 500; ++i) {
      Bytes data = decrypts ? sealed : plain;
      RawItem item{.id = id, .mode = Mode::cbc, .iv = iv, .data = data};
      calls.run(decrypts ? crypto::Direction::decrypt : crypto::Direction::encrypt, {&item, 1});
      right += data == (decrypts ? plain : sealed) ? 1 : 0;
    }
    return right;
  };
  std::vector<std::future<int>> callers;
  for (std::uint64_t id = 1; id <= 8; ++id) {
    add({Meter{id}.new_key(Usage::raw)});
    callers.push_back(std::async(call_often, id));
  }
  for (auto& caller : callers) EXPECT_EQ(caller.get(), 500);
}

}  // namespace
}  // namespace slicegate::test
