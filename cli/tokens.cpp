// The commands `token create`, `list` and `revoke`.

#include <fmt/format.h>
#include <google/protobuf/util/time_util.h>

#include <ranges>

#include "cli/arguments.h"
#include "cli/client/connection.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "slicegate/v1/admin.grpc.pb.h"

namespace slicegate::cli {
namespace {

using Admin = v1::AdminService::Stub;

std::vector<std::string> roles_of(const v1::Token& token) {
  std::vector<std::string> roles;
  for (const int role : token.roles()) roles.push_back(enum_text(v1::Role_Name(role), "ROLE_"));
  return roles;
}

bool has_expired(const v1::Token& token) {
  return token.has_expires_at_us() && from_micros(token.expires_at_us()) <= system_time();
}

Json to_json(const v1::Token& token) {
  return {
      {"name", token.name()},
      {"roles", roles_of(token)},
      {"created_at", time_text(token.created_at_us())},
      {"groups", only_if(!token.groups().empty(), token.groups())},
      {"expires_at", only_if(token.has_expires_at_us(), time_text(token.expires_at_us()))},
      {"expired", has_expired(token)},
      {"last_used_at", only_if(token.has_last_used_at_us(), time_text(token.last_used_at_us()))}};
}

std::string expiry_text(const v1::Token& token) {
  if (!token.has_expires_at_us()) return "never";
  if (has_expired(token)) return "EXPIRED";
  return "in " + format_duration(from_micros(token.expires_at_us()) - system_time());
}

void list(const CommonOptions& common) {
  constexpr std::string_view kRow = "{:23} {:25} {:29}{:12}{:12}{}\n";
  const v1::ListTokensResponse response =
      client::Connection(common.target).call(&Admin::ListTokens);
  if (!common.json) fmt::print(kRow, "NAME", "ROLES", "CREATED", "EXPIRES", "LAST USED", "GROUPS");
  for (const v1::Token& token : response.tokens()) {
    if (common.json) {
      print_json(to_json(token));
      continue;
    }
    fmt::print(kRow, token.name(), fmt::to_string(fmt::join(roles_of(token), ",")),
               time_text(token.created_at_us()), expiry_text(token),
               token.has_last_used_at_us() ? age_text(token.last_used_at_us()) : "never",
               token.groups().empty() ? "(all)" : fmt::to_string(fmt::join(token.groups(), ",")));
  }
}

// A date means its start, in UTC.
void set_expiry(const std::string& text, v1::CreateTokenRequest& request) {
  using google::protobuf::util::TimeUtil;
  if (std::ranges::count(text, '-') < 2)
    return request.set_expires_in_us(parse_duration(text).count());
  google::protobuf::Timestamp time;
  if (!TimeUtil::FromString(text.find(':') == text.npos ? text + "T00:00:00Z" : text, &time)) {
    throw Error(Fault::invalid,
                "\"{}\" is not a time such as 90d, 2030-01-31 or 2030-01-31T12:00:00Z",
                printable(text));
  }
  request.set_expires_at_us(TimeUtil::TimestampToMicroseconds(time));
}

void add_create(Command command, CommonOptions& common) {
  const auto request = std::make_shared<v1::CreateTokenRequest>();
  const auto add_roles = [=](const std::string& text) {
    for (const auto role : std::views::split(text, ',')) {
      const std::size_t index = parse_choice({role.begin(), role.end()},
                                             {"ingest", "read", "crypt", "admin", "view", "send"});
      request->add_roles(static_cast<v1::Role>(v1::ROLE_INGEST + index));
    }
  };
  command
      .option("name", "", "What the audit log calls its holder", *request->mutable_name(),
              kRequired)
      .option("--role", "ROLE", "ingest, read, crypt, send, view or admin; may be repeated",
              add_roles, Command::Times::any)
      .option(
          "--group", "NAME", "Limit it to this group; may be repeated",
          [=](const std::string& text) { request->add_groups(parse_group(text)); },
          Command::Times::any)
      .option("--expires", "TIME", "After this long, such as 90d, or at a date, such as 2030-01-31",
              [=](const std::string& text) { set_expiry(text, *request); })
      .footer("Without --group or --expires, it has the groups or the expiry of your own token.")
      .action([request, &common] {
        const std::string secret =
            client::Connection(common.target).call(&Admin::CreateToken, *request).token();
        if (common.json) return print_json({{"name", request->name()}, {"token", secret}});
        fmt::print("{}\n", secret);
      });
}

}  // namespace

void add_tokens(Command& program, CommonOptions& common) {
  Command token = program.add_command("token", "Who may call the API");
  add_create(common.add_command(token, "create", "Make a token, and print it this once"), common);
  common.add_command(token, "list", "List the tokens").action([&common] { list(common); });

  const auto revoked = std::make_shared<v1::RevokeTokenRequest>();
  common.add_command(token, "revoke", "Refuse a token from now on, and end its streams")
      .option("name", "", "Its name", *revoked->mutable_name(), kRequired)
      .action([revoked, &common] {
        client::Connection(common.target).call(&Admin::RevokeToken, *revoked);
      });
}

}  // namespace slicegate::cli
