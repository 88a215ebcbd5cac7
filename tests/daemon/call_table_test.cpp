// Every call of the API, against every role and scope.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/util/json_util.h>

#include "slicegate/v1/admin.pb.h"
#include "slicegate/v1/device.pb.h"
#include "slicegate/v1/downlink.pb.h"
#include "slicegate/v1/message.pb.h"
#include "tests/daemon/any_call.h"
#include "tests/daemon/customers.h"
#include "util/text.h"

namespace slicegate::test {
namespace {

namespace protobuf = google::protobuf;

// What a call does for a token of another group than that of the things that it names.
enum class Limited : std::uint8_t {
  unknown,  // it answers as it does for things that do not exist
  taken,    // it says only that the id or the name is taken
  denied,
  filtered,  // it names nothing, and its answer leaves out the other group
};

struct Row {
  std::string role;
  Limited limited;
  // In JSON. ID and RAW stand for devices, FRAME for a frame of ID, and NAME for a token, a
  // consumer or a group.
  std::string request = "{}";
};

const std::string
    kIds = R"({"device_ids": ["ID"]})",
    kFrames = R"({"frames": "FRAME"})",
    kItems = R"({"items": [{"device_id": "RAW", "mode": "MODE_ECB", "data": "AAAAAAAAAAA="}]})",
    kKey = R"({"device_id": "ID", "cipher": "present-80", "key": "AQEBAQEBAQEBAQ=="})",
    kName = R"({"name": "NAME"})";

const std::map<std::string, Row> kTable{
    {"Ingest", {"ingest", Limited::unknown, kFrames}},
    {"IngestStream", {"ingest", Limited::unknown, kFrames}},
    {"Subscribe", {"read", Limited::unknown, R"({"stop_at_end": true, "device_ids": ["ID"]})"}},
    {"Commit", {"read", Limited::unknown, R"({"consumer": "NAME", "cursor": "CURSOR"})"}},
    {"Decrypt", {"crypt", Limited::unknown, kItems}},
    {"Encrypt", {"crypt", Limited::unknown, kItems}},
    {"DecryptStream", {"crypt", Limited::unknown, kItems}},
    {"EncryptStream", {"crypt", Limited::unknown, kItems}},
    {"Queue", {"send", Limited::unknown, R"({"downlinks": [{"device_id": "ID"}]})"}},
    {"Cancel", {"send", Limited::unknown, R"({"downlinks": [{"device_id": "ID"}]})"}},
    {"ListDownlinks", {"send", Limited::filtered}},
    {"Watch", {"send", Limited::filtered, R"({"oldest": true, "stop_at_end": true})"}},
    {"CommitWatch", {"send", Limited::unknown, R"({"consumer": "NAME", "cursor": "CURSOR"})"}},
    {"GetRotation", {"view", Limited::denied, R"({"groups": ["NAME"]})"}},
    {"Get", {"view", Limited::unknown, R"({"device_id": "ID"})"}},
    {"List", {"view", Limited::filtered}},
    {"Inspect", {"view", Limited::unknown, kFrames}},
    {"ListRefusals", {"view", Limited::filtered}},
    {"GetStatus", {"view", Limited::filtered}},
    {"ListGroups", {"view", Limited::filtered}},
    {"ListConsumers", {"view", Limited::filtered}},
    {"Create", {"admin", Limited::taken, R"({"key": )" + kKey + "}"}},
    {"Import", {"admin", Limited::taken, R"({"last": true, "keys": [)" + kKey + "]}"}},
    {"Rotate", {"admin", Limited::unknown, R"({"last": true, "keys": [)" + kKey + "]}"}},
    {"Update", {"admin", Limited::unknown, R"({"device_ids": ["ID"], "group": "acme"})"}},
    {"Retire", {"admin", Limited::unknown, kIds}},
    {"CheckRetire", {"admin", Limited::unknown, kIds}},
    {"Disable", {"admin", Limited::unknown, kIds}},
    {"Enable", {"admin", Limited::unknown, kIds}},
    {"Delete", {"admin", Limited::unknown, kIds}},
    {"SetGroup", {"admin", Limited::denied, kName}},
    {"CreateToken", {"admin", Limited::taken, R"({"name": "NAME", "roles": ["ROLE_READ"]})"}},
    {"ListTokens", {"admin", Limited::filtered}},
    {"RevokeToken", {"admin", Limited::unknown, kName}},
    {"DeleteConsumer", {"admin", Limited::unknown, kName}},
    {"ListAudit", {"admin", Limited::filtered}},
    {"ChangeSealingKey",
     {"admin", Limited::denied, R"({"key": ")" + std::string(43, 'A') + R"(="})"}},
    {"Backup", {"admin", Limited::denied}}};

const Arguments kRoles{"ingest", "read", "crypt", "send", "view", "admin"};

// Finds the services by the files of the API, so that a new one cannot be left out.
std::vector<const protobuf::MethodDescriptor*> all_methods() {
  // These calls link the files' descriptors into the test.
  v1::Token::descriptor();
  v1::Device::descriptor();
  v1::Downlink::descriptor();
  v1::Message::descriptor();
  std::vector<const protobuf::MethodDescriptor*> methods;
  for (const auto& entry :
       std::filesystem::directory_iterator(SLICEGATE_TEST_DATA "/../../proto/slicegate/v1")) {
    const std::string name = "slicegate/v1/" + entry.path().filename().string();
    const protobuf::FileDescriptor* file =
        protobuf::DescriptorPool::generated_pool()->FindFileByName(name);
    if (file == nullptr) throw std::runtime_error("this test does not know " + name);
    for (int i = 0; i < file->service_count(); ++i) {
      for (int j = 0; j < file->service(i)->method_count(); ++j)
        methods.push_back(file->service(i)->method(j));
    }
  }
  return methods;
}

std::string path_of(const protobuf::MethodDescriptor& method) {
  return "/" + method.service()->full_name() + "/" + method.name();
}

std::unique_ptr<protobuf::Message> new_message(const protobuf::Descriptor* type) {
  return std::unique_ptr<protobuf::Message>(
      protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != text.npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string base64_of(const std::string& bytes) {
  v1::InspectRequest holder;
  holder.set_frames(bytes);
  std::string json;
  EXPECT_TRUE(protobuf::util::MessageToJsonString(holder, &json).ok());
  return nlohmann::json::parse(json)["frames"];
}

// What a request names.
struct Subject {
  Meter framed, raw;
  std::string name;
};

class CallTable : public Customers {
 protected:
  void SetUp() override {
    Customers::SetUp();
    import_into("zenith", theirs.framed.row() + theirs.raw.row("raw"));
    daemon.must({"device", "rotate", theirs.framed.name()});
    daemon.must({"device", "set", theirs.framed.name(), "--name", "zenith-meter"});
    daemon.must({"downlink", "send", theirs.framed.name(), "01"});
    ingest(daemon, theirs.framed.uplink(0) + with_bad_tag(theirs.framed.uplink(1)));
    cursor = daemon
                 .messages(token("zenith", "read", {"--group", "zenith"}) +
                           Arguments{"--consumer", "zenith"})
                 .at(0)["cursor"];
  }

  std::string secret(const std::string& name, const std::string& role, const Arguments& options) {
    return std::string(trim(contents(token(name, role, options)[1])));
  }

  // Returns the status, and the first response as text in which the subject has no name.
  std::pair<grpc::StatusCode, std::string> ask(const protobuf::MethodDescriptor& method,
                                               const std::string& token,
                                               const Subject& subject) const {
    std::string json = kTable.at(method.name()).request;
    for (const auto& [from, to] : {std::pair{"\"ID\"", std::to_string(subject.framed.id)},
                                   {"\"RAW\"", std::to_string(subject.raw.id)},
                                   {"\"NAME\"", subject.name},
                                   {"\"CURSOR\"", cursor},
                                   {"\"FRAME\"", base64_of(subject.framed.confirmed(5))}}) {
      json = replaced(json, from, '"' + to + '"');
    }
    const auto request = new_message(method.input_type()),
               response = new_message(method.output_type());
    EXPECT_TRUE(protobuf::util::JsonStringToMessage(json, request.get()).ok()) << json;
    const Reply reply = call(daemon, path_of(method), token, request->SerializeAsString());
    EXPECT_TRUE(response->ParseFromString(reply.bytes + reply.second_bytes));
    std::string text = reply.error + response->DebugString();
    if (kTable.at(method.name()).limited == Limited::filtered) return {reply.code, text};
    for (const std::string& name : {subject.framed.name(), std::to_string(subject.framed.id),
                                    subject.raw.name(), subject.name}) {
      text = replaced(text, name, "?");
    }
    return {reply.code, text};
  }

  [[nodiscard]] std::string state_of_zenith() const {
    return daemon.cli({"device", "list", "--group", "zenith", "--json"}).out +
           show(theirs.framed).dump() + daemon.cli({"downlink", "list", "--json"}).out +
           daemon.cli({"tail", "--no-follow", "--group", "zenith"}).out;
  }

  const Subject theirs{{0x7777'0001}, {0x7777'0002}, "zenith"},
      absent{{0x8888'0001}, {0x8888'0002}, "nobody"};
  std::string cursor;
};

TEST_F(CallTable, EveryCallNeedsItsRole) {
  const std::vector<const protobuf::MethodDescriptor*> methods = all_methods();
  EXPECT_EQ(methods.size(), kTable.size());
  std::map<std::pair<std::string, bool>, std::string> tokens;
  for (const std::string& role : kRoles) {
    tokens[{role, false}] = secret("all-" + role, role, {});
    tokens[{role, true}] = secret("acme-" + role, role, {"--group", "acme"});
  }
  for (const protobuf::MethodDescriptor* method : methods) {
    SCOPED_TRACE(method->name());
    ASSERT_TRUE(kTable.contains(method->name())) << "add the call to kTable";
    const Row& row = kTable.at(method->name());
    const std::string path = path_of(*method), &right = tokens[{row.role, false}];
    EXPECT_EQ(call(daemon, path, "").code, grpc::UNAUTHENTICATED);
    EXPECT_EQ(call(daemon, path, right + "0").code, grpc::UNAUTHENTICATED);
    EXPECT_EQ(call(daemon, path, right, "\xff\xff").code, grpc::INVALID_ARGUMENT);
    for (const auto& [kind, token] : tokens) {
      const auto& [role, is_limited] = kind;
      const bool is_allowed =
          (role == row.role || role == "admin") && !(is_limited && row.limited == Limited::denied);
      const auto [code, text] = ask(*method, token, absent);
      EXPECT_EQ(code != grpc::PERMISSION_DENIED, is_allowed)
          << role << (is_limited ? ", limited: " : ": ") << text;
      EXPECT_THAT(code, testing::AnyOf(grpc::OK, grpc::PERMISSION_DENIED, grpc::NOT_FOUND,
                                       grpc::FAILED_PRECONDITION))
          << text;
    }
  }
}

TEST_F(CallTable, NoCallShowsOrChangesAnotherGroup) {
  const std::string before = state_of_zenith(), root = secret("root", "admin", {});
  std::map<std::string, std::string> tokens;
  for (const std::string& role : kRoles)
    tokens[role] = secret("acme-" + role, role, {"--group", "acme"});
  const auto shows_zenith =
      testing::AnyOf(HasSubstr("zenith"), HasSubstr(std::to_string(theirs.framed.id)),
                     HasSubstr(theirs.framed.name()));
  for (const protobuf::MethodDescriptor* method : all_methods()) {
    const Row& row = kTable.at(method->name());
    for (const std::string& role : {row.role, std::string("admin")}) {
      SCOPED_TRACE(method->name() + " as " + role);
      const auto answer = ask(*method, tokens[role], theirs);
      EXPECT_THAT(answer.second, Not(shows_zenith));
      switch (row.limited) {
        case Limited::unknown:
          EXPECT_EQ(answer, ask(*method, tokens[role], absent));
          break;
        case Limited::taken:
          EXPECT_THAT(answer.second, HasSubstr("is taken"));
          break;
        case Limited::denied:
          EXPECT_EQ(answer.first, grpc::PERMISSION_DENIED);
          break;
        case Limited::filtered:
          EXPECT_EQ(answer.first, grpc::OK);
          EXPECT_THAT(ask(*method, root, theirs).second, shows_zenith);
      }
    }
  }
  EXPECT_EQ(state_of_zenith(), before);
  EXPECT_THAT(column("name", {"token", "list"}), testing::Contains("zenith"));
  EXPECT_THAT(column("name", {"consumer", "list"}), testing::Contains("zenith/zenith"));
}

}  // namespace
}  // namespace slicegate::test
