#include "cli/subscription.h"

#include <google/protobuf/util/time_util.h>

#include "cli/arguments.h"
#include "cli/output.h"
#include "server/service/shard.h"

namespace slicegate::cli {
namespace {

// This interval is shorter than the default idle timeouts of proxies.
constexpr Duration kHeartbeatInterval = std::chrono::seconds(10);

// RFC 3339 allows lower case and a space in place of the T, which protobuf's parser does not.
std::int64_t parse_time(const std::string& text) {
  using google::protobuf::util::TimeUtil;
  std::string strict;
  for (const unsigned char c : trim(text))
    strict += c == ' ' ? 'T' : static_cast<char>(std::toupper(c));
  google::protobuf::Timestamp time;
  if (TimeUtil::FromString(strict, &time)) return TimeUtil::TimestampToMicroseconds(time);
  throw Error(Fault::invalid,
              "\"{}\" is not a time with its zone, such as 2026-03-01T12:00:00Z or "
              "2026-03-01T13:00:00+01:00",
              printable(text));
}

void set_from(v1::SubscribeRequest& request, const std::string& text) {
  if (text == "start") return request.set_start(v1::START_OLDEST);
  if (text == "now") return request.set_start(v1::START_NOW);
  if (text.find_first_of("-:") != std::string::npos)
    return request.set_start_time_us(parse_time(text));
  request.set_cursor(printable(text));
}

void set_since(v1::SubscribeRequest& request, const std::string& text) {
  if (request.from_case() != v1::SubscribeRequest::FROM_NOT_SET)
    throw Error(Fault::invalid, "give either it or --from");
  request.set_start_time_us(to_micros(system_time() - parse_duration(text)));
}

void set_shard(v1::SubscribeRequest& request, const std::string& text) {
  const service::Shard shard = service::Shard::parse(text);
  request.mutable_shard()->set_index(shard.index());
  request.mutable_shard()->set_count(shard.count());
}

}  // namespace

void add_subscription_options(Command& command, v1::SubscribeRequest& request,
                              Command::Times consumer_times) {
  request.set_heartbeat_interval_us(kHeartbeatInterval.count());
  command
      .option(
          "--consumer", "NAME", "Resume where this name left off, and keep its place",
          [&](const std::string& text) {
            require_simple_name("consumer", text);
            request.set_consumer(text);
          },
          consumer_times)
      .option("--from", "start|now|CURSOR|TIME",
              "By default the consumer's position, or else the start",
              [&](const std::string& text) { set_from(request, text); })
      .option("--since", "TIME", "Start this long ago, such as 1h",
              [&](const std::string& text) { set_since(request, text); })
      .flag("--no-follow", "Stop at the end, and do not wait for more",
            [&](const std::string& text) { request.set_stop_at_end(parse_bool(text)); })
      .option(
          "--group", "NAME", "Only this group; may be repeated",
          [&](const std::string& text) { request.add_groups(parse_group(text)); },
          Command::Times::any)
      .option("--shard", "I/N", "Only share I of N of the devices, counting from 0",
              [&](const std::string& text) { set_shard(request, text); })
      .flag("--details", "Add each device's name and labels",
            [&](const std::string& text) { request.set_details(parse_bool(text)); });
}

v1::CommitRequest commit_request(const v1::SubscribeRequest& subscription,
                                 const std::string& cursor) {
  v1::CommitRequest request;
  request.set_consumer(subscription.consumer());
  request.set_cursor(cursor);
  if (subscription.has_shard()) *request.mutable_shard() = subscription.shard();
  return request;
}

std::vector<std::string> warnings_of(const v1::SubscribeResponse& response) {
  std::vector<std::string> lines;
  for (const std::string& group : response.unknown_groups())
    lines.push_back("there is no group " + group);
  for (const std::uint64_t id : response.unknown_device_ids())
    lines.push_back("there is no device " + to_hex(id));
  if (response.dropped() > 0) {
    lines.push_back(fmt::format("retention dropped {} that this reader had not read",
                                count_of(response.dropped(), "message")));
  }
  return lines;
}

// The JSON is formatted directly: only the details need escaping, and building a tree for each of
// millions of lines would be the bottleneck.
std::string message_json(const v1::Message& message, bool details) {
  const std::string ending =
      details ? fmt::format(R"(,"name":{},"labels":{})", json_text(message.name()),
                            json_text(labels_of(message)))
              : "";
  return fmt::format(R"({{"cursor":"{}","device_id":"{}","key_version":{},"counter":{},)"
                     R"("payload":"{}","received_at":"{}","group":"{}","gateway":"{}"{}}})",
                     message.cursor(), to_hex(message.device_id()), message.key_version(),
                     message.counter(), hex_of(message.payload()),
                     time_text(message.received_at_us()), message.group(), message.gateway(),
                     ending);
}

}  // namespace slicegate::cli
