#include "slicegate/v1/cipher.grpc.pb.h"
#include "tests/daemon/any_call.h"
#include "tests/daemon/gateway.h"
#include "tests/support/certificate.h"

namespace slicegate::test {
namespace {

namespace fs = std::filesystem;

TEST(Access, HealthNeedsNoTokenAndReflectionDoes) {
  const Daemon daemon;
  const std::string check = "/grpc.health.v1.Health/Check";
  EXPECT_EQ(call(daemon, check, "").bytes, "\x08\x01");
  EXPECT_EQ(call(daemon, check, "", "\x0a\x1aslicegate.v1.DeviceService").bytes, "\x08\x01");
  EXPECT_EQ(call(daemon, check, "", "\x0a\x01x").code, grpc::NOT_FOUND);
  const std::string reflect = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                    list_services = "\x3a\x01*";
  EXPECT_THAT(call(daemon, reflect, make_token(daemon, "app", "read"), list_services).bytes,
              HasSubstr("slicegate.v1.IngestService"));
  const Reply refused = call(daemon, reflect, "", list_services);
  EXPECT_EQ(refused.code, grpc::UNAUTHENTICATED);
  EXPECT_THAT(refused.bytes, Not(HasSubstr("slicegate")));
}

TEST(Access, RevokingATokenEndsItsStreamsAndIsAudited) {
  Daemon daemon;
  import(daemon, Meter{1}.row());
  ingest(daemon, Meter{1}.uplink(0));
  const Arguments as_app{"--token-file",
                         daemon.scratch().write("app", make_token(daemon, "app", "read"))};
  const Arguments as_operator{"--token-file",
                              daemon.scratch().write("ops", make_token(daemon, "ops", "admin"))};
  Process follower(Arguments{kSlicegate, "tail", "--server", daemon.endpoint("grpc")} + as_app);
  ASSERT_TRUE(eventually([&] { return !follower.out().empty(); }));
  daemon.must(Arguments{"token", "revoke", "app"} + as_operator);
  ingest(daemon, Meter{1}.uplink(1, "too late"));
  EXPECT_THAT(follower.wait(), FailsWith("revoked"));
  EXPECT_THAT(follower.out(), Not(HasSubstr("too late")));

  daemon.must(Arguments{"token", "revoke", "admin"} + as_operator);
  EXPECT_THAT(daemon.cli(Arguments{"token", "revoke", "ops"} + as_operator),
              FailsWith("last admin token"));
  daemon.kill();
  daemon.start();
  EXPECT_THAT(daemon.cli({"status"}), FailsWith("revoked"));
  EXPECT_THAT(
      daemon.cli(Arguments{"audit"} + as_operator),
      AllOf(Prints("admin  import  1 device: 0000000000000001"), Prints("ops  revoke token  app")));
  daemon.stop();
  fs::remove(daemon.data() + "/admin.token");
  daemon.start();
  EXPECT_THAT(daemon.cli({"token", "list"}), Prints("ops"));
}

TEST(Access, TakesABootstrapToken) {
  const Folder folder;
  const Daemon daemon(
      {{"--bootstrap-token-file", folder.write("token", "a-token-from-a-secret\n")}});
  EXPECT_EQ(call(daemon, "/slicegate.v1.AdminService/GetStatus", "a-token-from-a-secret").code,
            grpc::OK);
}

class TlsTest : public testing::Test {
 protected:
  void make_certificate(const std::string& name) const { const Certificate made(folder, name); }
  void SetUp() override {
    for (const char* name : {"server", "client", "other"}) make_certificate(name);
  }
  std::string key(const std::string& name) const { return folder / (name + ".key"); }
  std::string certificate(const std::string& name) const { return folder / (name + ".crt"); }
  Arguments tls() const {
    return {"--tls-cert", certificate("server"), "--tls-key", key("server")};
  }

  static Exit status(const Daemon& daemon, const Arguments& options) {
    return run(Arguments{kSlicegate, "status", "--server", daemon.endpoint("grpc"), "--token-file",
                         daemon.data() + "/admin.token"} +
               options);
  }

  Folder folder;
};

TEST_F(TlsTest, IsNeededBeyondLoopback) {
  Daemon daemon({{"--grpc", "0.0.0.0:0", "--mesh-provides-tls"}});
  daemon.stop();
  EXPECT_THAT(daemon.try_start({{"--grpc", "0.0.0.0:0"}}), FailsWith("in the clear"));
  EXPECT_THAT(daemon.try_start({{"--tls-cert", certificate("server")}}), FailsWith("both"));
  EXPECT_THAT(daemon.try_start({tls() + Arguments{"--tls-key", key("other")}}),
              FailsWith("is not the private key"));
}

TEST_F(TlsTest, TakesANewCertificateWithoutARestart) {
  const Daemon daemon({tls()});
  EXPECT_THAT(status(daemon, {"--ca", certificate("server")}), Prints("ready"));
  EXPECT_THAT(status(daemon, {"--ca", certificate("other")}), FailsWith("cannot reach"));
  EXPECT_THAT(status(daemon, {}), FailsWith("--ca"));
  fs::rename(key("other"), key("server"));
  fs::copy(certificate("other"), certificate("server"), fs::copy_options::overwrite_existing);
  EXPECT_TRUE(
      eventually([&] { return status(daemon, {"--ca", certificate("other")}).status == 0; }));
}

TEST_F(TlsTest, KeepsTheOldCertificateWhileTheNewFilesAreUnusable) {
  fs::copy(certificate("server"), certificate("old"));
  fs::copy(key("server"), key("old"));
  Daemon daemon({tls()});
  const double expiry = daemon.metric("slicegate_tls_certificate_expiry_timestamp_seconds");
  EXPECT_NEAR(expiry, static_cast<double>(std::time(nullptr)) + 30 * 86400, 3600);
  ASSERT_EQ(run({"openssl", "x509", "-in", certificate("old"), "-signkey", key("old"), "-days",
                 "-1", "-out", certificate("expired")})
                .status,
            0);

  const auto files_become = [&](double valid) {
    return eventually([&] { return daemon.metric("slicegate_tls_files_valid") == valid; });
  };
  const std::string old_certificate = contents(certificate("old"));
  for (const auto& [file, text, cause] :
       {std::tuple{"server.key", std::string(), "is not the private key"},
        {"server.key", contents(key("other")), "is not the private key"},
        {"server.crt", "", "is not a certificate"},
        {"server.crt", old_certificate.substr(0, 300), "is not a certificate"},
        {"server.crt", contents(certificate("expired")), "is valid only from"}}) {
    const std::size_t logged = daemon.process().err().size();
    folder.write(file, text);
    ASSERT_TRUE(files_become(0));
    EXPECT_THAT(status(daemon, {"--ca", certificate("old")}), Prints("ready"));
    EXPECT_TRUE(eventually([&, wanted = cause] {
      return daemon.process().err().find(wanted, logged) != std::string::npos;
    })) << cause;
    folder.write("server.crt", old_certificate);
    folder.write("server.key", contents(key("old")));
    ASSERT_TRUE(files_become(1));
  }
  EXPECT_EQ(daemon.metric("slicegate_tls_certificate_expiry_timestamp_seconds"), expiry);
}

TEST_F(TlsTest, CarriesLargeCallsBothWays) {
  const Daemon daemon({tls()});
  import(daemon, Meter{1}.row("raw"));
  const client::Connection connection({.data = daemon.data(), .ca = certificate("server")});
  v1::EncryptRequest request;
  v1::Item& item = *request.add_items();
  item.set_device_id(1);
  item.set_mode(v1::MODE_ECB);
  item.mutable_data()->resize(15 << 20);
  const auto encrypt = &v1::CipherService::Stub::Encrypt;
  const std::string sealed = connection.call(encrypt, request).results(0).data();
  EXPECT_EQ(sealed.size(), 15 << 20);
  EXPECT_TRUE(sealed == connect(daemon).call(encrypt, request).results(0).data());
}

TEST_F(TlsTest, MutualTlsAdmitsOnlyKnownClientsAndTheFoldersOwner) {
  const Daemon daemon({tls() + Arguments{"--tls-client-ca", certificate("client")}});
  const auto as = [&](const std::string& name) {
    return status(daemon, {"--ca", certificate("server"), "--client-cert", certificate(name),
                           "--client-key", key(name)});
  };
  EXPECT_THAT(as("client"), Prints("ready"));
  EXPECT_NE(as("other").status, 0);
  EXPECT_NE(status(daemon, {"--ca", certificate("server")}).status, 0);
  EXPECT_THAT(daemon.cli({"status"}), Prints("ready"));
}

}  // namespace
}  // namespace slicegate::test
