#include <fmt/core.h>

#include "slicegate/v1/downlink.grpc.pb.h"
#include "tests/daemon/listening.h"

namespace slicegate::test {
namespace {

using DownlinksTest = ListeningFleet;
using testing::ElementsAre, testing::IsEmpty;

TEST(Downlinks, TheReferenceDeviceAgreesWithTheProtocolsExamples) {
  const nlohmann::json examples = read_vectors("downlinks.json");
  ASSERT_GE(examples.size(), crypto::kAllCipherCount);
  for (const nlohmann::json& example : examples) {
    const auto number = [&](const char* name) {
      return std::stoull(example[name].get<std::string>(), nullptr, 16);
    };
    const auto text = [&](const char* name) { return std::string(as_text(hex(example[name]))); };
    const Meter meter{.id = number("device_id"),
                      .cipher = crypto::find_cipher(example["cipher"].get<std::string>()).value(),
                      .version = example["key_version"],
                      .given_key = hex(example["root_key"])};
    EXPECT_EQ(
        meter.listening(example["counter"], number("handled"), example["room"], text("payload")),
        text("uplink"));
    const std::optional<Meter::Downlink> downlink =
        meter.open(example["counter"], text("downlink"));
    ASSERT_TRUE(downlink) << example;
    EXPECT_EQ(downlink->id, number("downlink_id"));
    EXPECT_EQ(downlink->plaintext, text("plaintext"));
  }
}

TEST_F(DownlinksTest, EveryCipherGetsItsDownlink) {
  const std::string longest(255, 'x');
  for (std::uint64_t id = 0xa1b2'c3d4'0000'0100;
       const crypto::Cipher cipher : crypto::kAllCiphers) {
    const Meter meter{++id, cipher};
    import(daemon, meter.row());
    const std::uint32_t first = send(meter, ""), second = send(meter, to_hex(as_bytes(longest)));
    EXPECT_EQ(ask(meter.listening(3)), meter.downlink(3, first, as_data("")))
        << crypto::name(cipher);
    EXPECT_EQ(ask(meter.listening(4096, first, 255)),
              meter.downlink(4096, second, as_data(longest)));
  }
}

TEST_F(DownlinksTest, LeaveInOrderUntilTheyAreConfirmed) {
  EXPECT_EQ(ask(own.listening(0)), own.acknowledgement(0));
  EXPECT_EQ(daemon.messages().at(0)["payload"], to_hex(as_bytes("reading")));
  const std::uint32_t first = send(own, "61"), large = send(own, std::string(66, '0')),
                      last = send(own, "62");
  Process watcher(Arguments{kSlicegate, "downlink", "watch", "--from", "start", "--json", "--data",
                            daemon.data()});
  EXPECT_EQ(ask(own.confirmed(1)), own.acknowledgement(1));
  EXPECT_EQ(ask(own.listening(5)), own.downlink(5, first, as_data("a")));
  // Neither a replay nor an earlier counter draws it.
  EXPECT_EQ(ask(own.listening(5)), own.acknowledgement(5));
  EXPECT_EQ(ask(own.listening(4)), own.acknowledgement(4));
  EXPECT_EQ(ask(own.listening(6, 0, 0)), own.downlink(6, first, as_data("a")));
  EXPECT_EQ(ask(own.listening(7, first)), own.downlink(7, last, as_data("b")));
  EXPECT_EQ(ask(own.listening(8, last)), own.acknowledgement(8));
  EXPECT_EQ(states(), list_of({"delivered", "too_large", "delivered"}));

  ASSERT_TRUE(eventually([&] { return std::ranges::count(watcher.out(), '\n') == 8; }));
  const std::vector<nlohmann::json> changes = Exit{.out = watcher.out()}.json_lines();
  EXPECT_EQ(changes[5]["downlink_id"], fmt::format("{:08x}", large));
  EXPECT_EQ(column("state", {"downlink", "watch", "--no-follow", "--from", changes[2]["cursor"]}),
            list_of({"sent", "delivered", "too_large", "sent", "delivered"}));
}

TEST_F(DownlinksTest, EachTravelsInADatagramOfItsOwn) {
  const Meter third{3};
  import(daemon, third.row());
  const std::uint32_t first = send(own, "61"), second = send(other, "62");
  const Gateway gateway(daemon);
  gateway.send(own.listening(0) + third.confirmed(0) + own.listening(1) +
               with_bad_tag(third.confirmed(1)) + other.listening(0));
  EXPECT_THAT((Arguments{gateway.receive(), gateway.receive(), gateway.receive()}),
              testing::UnorderedElementsAre(own.downlink(1, first, as_data("a")),
                                            other.downlink(0, second, as_data("b")),
                                            own.acknowledgement(0) + third.acknowledgement(0)));
}

TEST_F(DownlinksTest, IngestDrawsThemOnlyIfItAsks) {
  const std::uint32_t id = send(own, "61");
  const std::string frames = own.listening(0) + other.confirmed(0);
  EXPECT_EQ(relay(frames, false).acknowledgements(),
            own.acknowledgement(0) + other.acknowledgement(0));
  EXPECT_EQ(states(), list_of({"queued"}));
  const v1::IngestResponse again = relay(frames);
  EXPECT_THAT(again.downlinks(), ElementsAre(own.downlink(0, id, as_data("a"))));
  EXPECT_EQ(again.acknowledgements(), other.acknowledgement(0));
  EXPECT_THAT(relay(own.listening(1, id), false).downlinks(), IsEmpty());
  EXPECT_EQ(states(), list_of({"delivered"}));
}

TEST_F(DownlinksTest, CopiesOfAnUplinkInOneCallDrawOneDownlink) {
  const std::uint32_t id = send(own, "61");
  const v1::IngestResponse response = relay(own.listening(0) + own.listening(0) + own.listening(0));
  EXPECT_THAT(response.downlinks(), ElementsAre(own.downlink(0, id, as_data("a"))));
  EXPECT_EQ(response.acknowledgements(), own.acknowledgement(0) + own.acknowledgement(0));
}

TEST_F(DownlinksTest, ADeviceOutsideTheNamedGroupIsUnknown) {
  v1::QueueRequest request;
  for (const char* group : {"zenith", "absent", "acme"}) {
    v1::NewDownlink& downlink = *request.add_downlinks();
    downlink.set_device_id(own.id);
    downlink.set_group(group);
  }
  const auto status_is = [](v1::QueueStatus status) {
    return testing::Property(&v1::QueueResult::status, status);
  };
  EXPECT_THAT(
      connect(daemon).call(&v1::DownlinkService::Stub::Queue, request).results(),
      ElementsAre(status_is(v1::QUEUE_STATUS_UNKNOWN_DEVICE),
                  status_is(v1::QUEUE_STATUS_UNKNOWN_DEVICE), status_is(v1::QUEUE_STATUS_QUEUED)));
}

TEST_F(DownlinksTest, AWatchResumesAtItsConsumersPosition) {
  const auto watch = [&] {
    v1::WatchRequest request;
    request.set_consumer("app");
    request.set_stop_at_end(true);
    const client::Connection connection = connect(daemon);
    const auto context = connection.context();
    const auto stub = connection.stub<v1::DownlinkService>();
    const auto stream = stub->Watch(context.get(), request);
    std::vector<std::string> cursors;
    for (v1::WatchResponse response; stream->Read(&response);) {
      for (const v1::Downlink& change : response.changes()) cursors.push_back(change.cursor());
    }
    connection.check(stream->Finish());
    return cursors;
  };
  const auto commit = [&](const std::string& cursor) {
    v1::CommitWatchRequest request;
    request.set_consumer("app");
    request.set_cursor(cursor);
    connect(daemon).call(&v1::DownlinkService::Stub::CommitWatch, request);
  };
  send(own, "61");
  EXPECT_THAT(watch(), IsEmpty());
  send(own, "62");
  send(own, "63");
  const std::vector<std::string> cursors = watch();
  ASSERT_EQ(cursors.size(), 2);
  commit(cursors[0]);
  daemon.kill();
  daemon.start();
  EXPECT_THAT(watch(), ElementsAre(cursors[1]));
  EXPECT_EQ(column("name", {"consumer", "list"}), list_of({"app:downlinks"}));

  ingest(daemon, own.uplink(0));
  EXPECT_THAT(error_of([&] { commit(daemon.messages().at(0)["cursor"]); }), HasSubstr("cursor"));
}

TEST_F(DownlinksTest, OneThatEndedMayHaveReachedTheDevice) {
  const std::uint32_t sent = send(own, "61");
  send(own, "62", {"--expires", "1s"});
  ASSERT_EQ(ask(own.listening(0)), own.downlink(0, sent, as_data("a")));
  EXPECT_THAT(daemon.cli({"downlink", "cancel", own.name(), fmt::format("{:08x}", sent)}),
              Prints("1 downlink cancelled"));
  EXPECT_THAT(daemon.cli({"downlink", "cancel", own.name(), "00000001"}),
              FailsWith("has no downlink"));
  EXPECT_TRUE(eventually([&] { return states() == list_of({"cancelled", "expired"}); }));
  EXPECT_EQ(column("may_have_reached", {"downlink", "list"}), list_of({true, false}));
  EXPECT_EQ(ask(own.listening(1, sent)), own.acknowledgement(1));
  EXPECT_EQ(states(), list_of({"delivered", "expired"}));
}

TEST_F(DownlinksTest, AnIdempotencyKeyQueuesOnce) {
  const Arguments key{"--idempotency-key", "close valve 7"};
  const std::uint32_t id = send(own, "61", key);
  ASSERT_EQ(ask(own.listening(0, id)), own.acknowledgement(0));
  EXPECT_EQ(send(own, "61", key), id);
  EXPECT_THAT(daemon.cli(Arguments{"downlink", "send", own.name(), "62"} + key),
              FailsWith("other data"));
  send(other, "62", key);
  EXPECT_EQ(states(), list_of({"delivered", "queued"}));
}

TEST_F(DownlinksTest, RefusesWhatCannotBeSent) {
  import(daemon, Meter{3}.row("raw") + Meter{4}.row());
  daemon.must({"device", "disable", Meter{4}.name()});
  const auto line = [](std::uint64_t id, const std::string& more = "") {
    return fmt::format(R"({{"device_id": "{}", "payload": "00"{}}})"
                       "\r\n",
                       to_hex(id), more);
  };
  std::string lines = "\xef\xbb\xbf" + line(3) + line(4) + line(5) + "\n";
  for (int i = 0; i < 65; ++i) lines += line(own.id);
  const Arguments command{"downlink", "send"};
  EXPECT_THAT(daemon.cli(command, lines + line(2, R"(, "expire": "1h")")),
              FailsWith("line 70: \"expire\" is none of"));
  EXPECT_THAT(
      daemon.cli(command, lines),
      AllOf(FailsWith("line 1: device 0000000000000003 is raw"),
            FailsWith("line 2: device 0000000000000004 is disabled"),
            FailsWith("line 3: there is no device"), FailsWith("line 69: the queue of device"),
            FailsWith("4 downlinks refused, and 64 queued")));
  EXPECT_THAT(daemon.cli(command + Arguments{other.name(), std::string(512, '0')}),
              FailsWith("at most 255 bytes"));
  EXPECT_THAT(daemon.cli(command + Arguments{other.name(), "00", "--expires", "400d"}),
              FailsWith("at most 365d"));
  EXPECT_EQ(daemon.metric("slicegate_downlinks_open"), 64);
}

TEST_F(DownlinksTest, MovingOrDeletingADeviceCancelsThem) {
  send(own, "61");
  send(other, "62");
  daemon.must({"device", "set", own.name(), "--group", "zenith"});
  daemon.must({"device", "delete", other.name()});
  EXPECT_EQ(ask(own.listening(0)), own.acknowledgement(0));
  EXPECT_EQ(states(), list_of({"cancelled", "cancelled"}));
  EXPECT_EQ(states(Arguments{own.name()} + token("z", "send", {"--group", "zenith"})), list_of({}));
}

TEST_F(DownlinksTest, SurviveACrashAndAreSealed) {
  const std::string secret = "open the sluice";
  const std::uint32_t id = send(own, to_hex(as_bytes(secret)));
  EXPECT_THAT(daemon.cli({"audit"}), AllOf(Prints("queue downlinks  1 downlink for"),
                                           Not(Prints(to_hex(as_bytes(secret))))));
  daemon.kill();
  EXPECT_THAT(contents(daemon.data() + (kAsReplica ? "/replica.db" : "/keystore.db")),
              AllOf(HasSubstr("downlink_events"), Not(HasSubstr(secret))));
  daemon.start();
  const std::string downlink = own.downlink(0, id, as_data(secret));
  EXPECT_EQ(ask(own.listening(0)), downlink);
  daemon.kill();
  daemon.start();
  EXPECT_EQ(states(), list_of({"sent"}));
  EXPECT_THAT(daemon.cli({"inspect", to_hex(as_bytes(own.listening(1, id) + downlink))}),
              AllOf(Prints(fmt::format("has handled the downlink {:08x}", id)),
                    Prints(fmt::format("it is the downlink {:08x}", id))));
}

TEST_F(DownlinksTest, ASingleDaemonSendsNoEarlierOneAfterARestore) {
  send(own, "61");
  const std::uint32_t second = send(own, "62"), third = send(own, "63");
  back_up();
  restore();
  EXPECT_EQ(ask(own.listening(9, second)), own.downlink(9, third, as_data("c")));
  EXPECT_EQ(states(), list_of({"expired", "delivered", "sent"}));
  restore({"--drop-downlinks"});
  EXPECT_EQ(ask(own.listening(10)), own.acknowledgement(10));
  EXPECT_EQ(column("may_have_reached", {"downlink", "list"}), list_of({true, true, true}));
}

}  // namespace
}  // namespace slicegate::test
