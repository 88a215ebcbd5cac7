// What limited admins, and tokens that expire, can do.
#include "slicegate/v1/admin.grpc.pb.h"
#include "tests/daemon/customers.h"

namespace slicegate::test {
namespace {

using ScopedTokensTest = Customers;

TEST_F(ScopedTokensTest, ALimitedAdminManagesItsOwnDevices) {
  const Arguments admin = token("a", "admin"), add = Arguments{"device", "import", "-"} + admin;
  EXPECT_THAT(daemon.cli(add, Meter::kHeader + Meter{3}.row()), Prints("1 new"));
  EXPECT_EQ(show(Meter{3})["group"], "acme");
  EXPECT_THAT(daemon.cli(add + Arguments{"--group", "zenith"}, Meter::kHeader + Meter{4}.row()),
              FailsWith("not for the group zenith"));
  EXPECT_THAT(daemon.cli(Arguments{"device", "set", own.name(), "--group", "new"} + admin),
              FailsWith("not for the group new"));
  EXPECT_THAT(daemon.cli(Arguments{"device", "disable", own.name(), other.name()} + admin),
              FailsWith("no device"));
  EXPECT_THAT(daemon.cli(Arguments{"device", "disable", own.name()} + admin),
              Prints("1 device changed"));
  EXPECT_EQ(daemon.cli(Arguments{"status", "--json"} + admin).json()["devices"], 2);
  EXPECT_FALSE(
      daemon.cli(Arguments{"status", "--json"} + admin).json().contains("journal_messages"));

  // A deleted id keeps its replay windows, so it stays with its group.
  daemon.must({"device", "delete", other.name()});
  EXPECT_THAT(daemon.cli(add, Meter::kHeader + other.row()), FailsWith("the id is taken"));

  const Arguments wide = token("w", "admin", {"--group", "acme", "--group", "north"});
  EXPECT_THAT(
      daemon.cli(Arguments{"device", "import", "-"} + wide, Meter::kHeader + Meter{4}.row()),
      FailsWith("needs a group"));
  daemon.must(Arguments{"device", "set", own.name(), "--group", "north"} + wide);
  EXPECT_EQ(column("action", Arguments{"audit"} + admin),
            list_of({"import", "create token", "import", "disable"}));
  EXPECT_EQ(column("action", Arguments{"audit"} + wide).back(), "move to north");
}

TEST_F(ScopedTokensTest, ASharedKeyNamesNoDeviceOfAnotherGroup) {
  const Arguments add = Arguments{"device", "import", "-"} + token("a", "admin");
  const Meter copy{.id = 3, .key_seed = other.id};
  const Exit refused = daemon.cli(add, Meter::kHeader + copy.row("raw"));
  EXPECT_THAT(refused, FailsWith("used as framed by another device"));
  const Exit warned = daemon.cli(add, Meter::kHeader + copy.row());
  EXPECT_THAT(warned.err, HasSubstr("same key"));
  EXPECT_THAT(refused.err + warned.err + warned.out, Not(HasSubstr(other.name())));
  EXPECT_THAT(daemon.cli(add, Meter::kHeader + Meter{.id = 4, .key_seed = own.id}.row("raw")),
              FailsWith("by device " + own.name()));
}

TEST_F(ScopedTokensTest, ATokenIsNoWiderAndNoLongerLivedThanItsMaker) {
  const Arguments admin =
      token("a", "admin", {"--group", "acme", "--group", "north", "--expires", "1h"});
  const Arguments create = Arguments{"token", "create", "made", "--role", "read"} + admin;
  EXPECT_THAT(daemon.cli(create + Arguments{"--group", "zenith"}), FailsWith("not for the group"));
  EXPECT_THAT(daemon.cli(create + Arguments{"--expires", "2h"}), FailsWith("outlives it"));
  EXPECT_THAT(daemon.cli(create + Arguments{"--expires", "2020-01-01"}),
              FailsWith("expired already"));
  EXPECT_THAT(daemon.cli(create + Arguments{"--expires", "2020-13-01"}),
              FailsWith("is not a time"));
  daemon.must(create);
  const Arguments list = Arguments{"token", "list"} + admin;
  EXPECT_EQ(column("name", list), list_of({"a", "made"}));
  EXPECT_EQ(column("groups", list)[1], list_of({"acme", "north"}));
  EXPECT_EQ(column("expires_at", list)[1], column("expires_at", list)[0]);
  EXPECT_THAT(daemon.cli(Arguments{"token", "revoke", "a"} + token("narrow", "admin")),
              FailsWith("no token named a"));
  daemon.must(Arguments{"token", "revoke", "made"} + admin);
}

TEST_F(ScopedTokensTest, ASingleDaemonKeepsOneAdminThatNeitherExpiresNorIsLimited) {
  token("limited", "admin");
  token("brief", "admin", {"--expires", "1h"});
  EXPECT_THAT(daemon.cli({"token", "revoke", "admin"}), FailsWith("last admin token"));
}

TEST_F(ScopedTokensTest, LimitedAdminsLeaveRoomForTheOperatorsTokensInASingleDaemon) {
  const Arguments create = Arguments{"token", "create", "more", "--role", "read"};
  const Arguments limited = token("a", "admin");
  const client::Connection connection = connect(daemon);
  v1::CreateTokenRequest request;
  request.add_roles(v1::ROLE_READ);
  for (int count = 2; count < 900; ++count) {
    request.set_name(std::to_string(count));
    connection.call(&v1::AdminService::Stub::CreateToken, request);
  }
  EXPECT_THAT(daemon.cli(create + limited), FailsWith("900 tokens"));
  daemon.must(create);
}

TEST_F(ScopedTokensTest, ExpiryEndsStreams) {
  ingest(daemon, own.uplink(0));
  const Arguments brief = token("brief", "read", {"--expires", "8s"});
  EXPECT_NEAR(daemon.metric(R"(slicegate_token_expiry_timestamp_seconds{token="brief"})"),
              static_cast<double>(std::time(nullptr)), 10);
  Process follower(Arguments{kSlicegate, "tail", "--data", daemon.data()} + brief);
  EXPECT_THAT(follower.wait(), FailsWith("expired"));
  EXPECT_THAT(follower.out(), HasSubstr(own.name()));
  EXPECT_THAT(daemon.cli(Arguments{"tail", "--no-follow"} + brief), FailsWith("expired"));
  EXPECT_THAT(daemon.cli({"token", "list"}), Prints("EXPIRED"));
  EXPECT_EQ(daemon.messages(token("brief", "read", {"--expires", "2999-01-01"})).size(), 1);
}

TEST_F(ScopedTokensTest, TheLastUseSurvivesARestart) {
  const Arguments used = token("a-used", "view");
  token("a-unused", "view");
  daemon.must(Arguments{"status"} + used);
  daemon.stop();
  daemon.start();
  const nlohmann::json uses = column("last_used_at", {"token", "list"});
  EXPECT_TRUE(uses[0].is_null());
  EXPECT_TRUE(uses[1].is_string());
}

TEST_F(ScopedTokensTest, TokensWithTheSameGroupsShareTheirConsumers) {
  const Arguments tail{"tail", "--no-follow", "--consumer", "billing"};
  ingest(daemon, own.uplink(0) + other.uplink(0));
  const Arguments first = token("first", "read", {"--group", "acme", "--group", "north"});
  const std::string cursor = column("cursor", tail + first).at(0);
  ingest(daemon, own.uplink(1));
  const Arguments second = token("second", "admin", {"--group", "north", "--group", "acme"});
  EXPECT_EQ(column("counter", tail + second), list_of({1}));
  EXPECT_EQ(column("counter", tail + token("narrow", "read")), list_of({0, 1}));
  EXPECT_EQ(column("counter", tail).size(), 3);
  EXPECT_EQ(column("name", {"consumer", "list"}),
            list_of({"acme+north/billing", "acme/billing", "billing"}));
  EXPECT_EQ(column("name", Arguments{"consumer", "list"} + second), list_of({"billing"}));
  EXPECT_EQ(column("lag", Arguments{"consumer", "list"} + second), list_of({nullptr}));

  EXPECT_THAT(daemon.cli({"audit"}), Not(Prints("consumer")));
  daemon.must(Arguments{"consumer", "commit", "billing", cursor} + first);
  EXPECT_THAT(daemon.cli(Arguments{"audit"} + second),
              Prints("first  move consumer back  acme+north/billing"));
  EXPECT_THAT(daemon.cli(Arguments{"consumer", "delete", "acme/billing"} + second),
              FailsWith("there is no consumer"));
  daemon.must(Arguments{"consumer", "delete", "billing"} + second);
  daemon.must({"consumer", "delete", "acme/billing"});
  EXPECT_EQ(column("name", {"consumer", "list"}), list_of({"billing"}));
}

}  // namespace
}  // namespace slicegate::test
