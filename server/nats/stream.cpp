#include "server/nats/stream.h"

#include <nlohmann/json.hpp>
#include <sodium.h>

#include <thread>

#include "util/text.h"

namespace slicegate::nats {
namespace {

using nlohmann::json;
using namespace std::chrono_literals;

constexpr std::size_t kReadBytes = 1 << 20;
// NATS goes on sending reads to a server that is cut off, for up to a minute.
constexpr auto kDirectReadTimeout = 500ms;
constexpr auto kLeaderOnlyTime = 10s;

Bytes from_base64(const std::string& text) {
  Bytes bytes(text.size() / 4 * 3 + 1);
  std::size_t size = 0;
  if (sodium_base642bin(bytes.data(), bytes.size(), text.data(), text.size(), nullptr, &size,
                        nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    throw Error(Fault::unavailable, "NATS sent a message that is not base64");
  }
  bytes.resize(size);
  return bytes;
}

std::int64_t nanos(std::chrono::nanoseconds time) { return time.count(); }

}  // namespace

json Stream::call_api(std::string_view call, const json& request, std::optional<ApiCode> not_found,
                      const RequestOptions& options) const {
  try {
    return parse_reply(
        connection_.request(fmt::format("$JS.API.{}.{}", call, name_),
                            as_bytes(request.is_null() ? "" : request.dump()), options),
        name_);
  } catch (const ApiError& error) {
    if (error.code() == not_found) return nullptr;
    throw;
  }
}

json Stream::ask_info(const json& request, std::optional<ApiCode> not_found) const {
  return call_api("STREAM.INFO", request, not_found, {.is_repeatable = true});
}

bool Stream::exists() const {
  const json reply = ask_info(nullptr, ApiCode::no_stream);
  if (reply.is_null()) return false;
  const json& config = reply.at("config");
  if (!config.value("metadata", json::object()).contains("_nats.level")) {
    throw Error(Fault::invalid, "the NATS servers are older than 2.11; upgrade them");
  }
  if (config.value("max_age", 0LL) != 0 || config.value("discard", "") != "new") {
    throw Error(Fault::invalid,
                "NATS stream {} is set to drop old messages, which would let frames be replayed; "
                "give it no maximum age, and the discard policy \"new\"",
                name_);
  }
  return true;
}

StreamInfo Stream::info() const {
  const json reply = ask_info(nullptr);
  const json& config = reply.at("config");
  const json metadata = config.value("metadata", json::object());
  StreamInfo info{.bytes = reply.at("state").at("bytes"),
                  .copies = config.at("num_replicas"),
                  .server_version = printable(metadata.value("_nats.ver", "")),
                  .api_level = parse_number<int>(metadata.value("_nats.level", "")).value_or(0)};
  if (const auto limit = config.value("max_bytes", std::int64_t{-1}); limit > 0)
    info.max_bytes = limit;
  return info;
}

std::uint64_t Stream::count(const std::string& subject) const {
  const json state = ask_info({{"subjects_filter", prefix_ + subject}}).at("state");
  return state.value("subjects", json::object()).value(prefix_ + subject, std::uint64_t{0});
}

void Stream::create(std::size_t copies, std::optional<std::uint64_t> max_bytes) {
  json config{{"name", name_},
              {"subjects", {prefix_ + ">"}},
              {"storage", "file"},
              {"num_replicas", copies},
              {"discard", "new"},
              {"allow_direct", true},
              {"max_msgs_per_subject", keeps_ == Keeps::all ? -1 : 1}};
  if (max_bytes) config["max_bytes"] = *max_bytes;
  call_api("STREAM.CREATE", config);
}

void Stream::destroy() { call_api("STREAM.DELETE", nullptr, ApiCode::no_stream); }

Revision Stream::put(const std::string& subject, ByteView data, std::optional<Revision> guard,
                     RequestOptions options) {
  if (guard)
    options.headers.emplace_back("Nats-Expected-Last-Subject-Sequence", std::to_string(*guard));
  try {
    return parse_reply(connection_.request(prefix_ + subject, data, options), name_).at("seq");
  } catch (const ApiError& error) {
    const std::lock_guard lock(mutex_);
    if (error.is_out_of_space()) space_error_ = error.what();
    throw;
  }
}

std::optional<std::string> Stream::take_space_error() {
  const std::lock_guard lock(mutex_);
  return std::exchange(space_error_, std::nullopt);
}

void Stream::remove(Revision revision) {
  call_api("STREAM.MSG.DELETE", {{"seq", revision}, {"no_erase", true}});
}

void Stream::purge_all(const std::string& subject) {
  call_api("STREAM.PURGE", {{"filter", prefix_ + subject}});
}

void Stream::purge(const std::string& subject, Revision before) {
  if (before <= 1) return;  // 0 would mean all
  json request{{"seq", before}};
  // Without a filter the servers drop whole blocks, and need not look inside.
  if (subject != ">") request["filter"] = prefix_ + subject;
  call_api("STREAM.PURGE", request);
}

Revision Stream::last_revision() const { return ask_info(nullptr).at("state").at("last_seq"); }

std::optional<Stored> Stream::get(const json& request, LinkKind link_kind) const {
  const json reply = call_api("STREAM.MSG.GET", request, ApiCode::no_message,
                              {.is_repeatable = true, .link_kind = link_kind});
  if (reply.is_null()) return std::nullopt;
  const json& message = reply.at("message");
  return Stored{message.at("seq"), message.value("subject", prefix_).substr(prefix_.size()),
                from_base64(message.value("data", ""))};
}

std::optional<Stored> Stream::last(const std::string& subject) const {
  return get({{"last_by_subj", prefix_ + subject}}, LinkKind::main);
}

std::optional<Stored> Stream::next(const std::string& subject, Revision from,
                                   LinkKind link_kind) const {
  return get({{"seq", from}, {"next_by_subj", prefix_ + subject}}, link_kind);
}

void Stream::await_leader(Revision known) const {
  for (Duration pause = 1ms; last_revision() < known; pause *= 2) {
    if (pause > kRequestTimeout) {
      throw Error(Fault::unavailable, "NATS stream {} has not come as far as message {}", name_,
                  known);
    }
    std::this_thread::sleep_for(pause);
  }
}

std::vector<Stored> Stream::read(const std::string& subject, Revision from, std::size_t max_count,
                                 Revision known, LinkKind link_kind) const {
  std::vector<Stored> found;
  if (std::chrono::steady_clock::now() >= leader_only_until_.load()) {
    found = read_any_copy({{"seq", from},
                           {"next_by_subj", prefix_ + subject},
                           {"batch", max_count},
                           {"max_bytes", kReadBytes}},
                          link_kind);
  }
  if (!found.empty()) return found;
  std::optional<Stored> one = next(subject, from, link_kind);
  if (!one) {
    await_leader(known);
    one = next(subject, from, link_kind);
  }
  if (one) found.push_back(std::move(*one));
  return found;
}

// A copy may lag the leader, but has no gaps. If the read times out or loses a message, reads go to
// the leader for kLeaderOnlyTime.
std::vector<Stored> Stream::read_any_copy(const json& request, LinkKind link_kind) const {
  Inbox inbox = connection_.inbox(link_kind);
  inbox.send_request("$JS.API.DIRECT.GET." + name_, as_bytes(request.dump()));
  std::vector<Stored> found;
  while (const Message message = inbox.next(kDirectReadTimeout)) {
    if (!message.header("Status").empty()) return found;
    // A message lost on the way leaves a hole.
    if (message.number("Nats-Last-Sequence") != (found.empty() ? 0 : found.back().revision)) break;
    found.push_back({message.number("Nats-Sequence"),
                     std::string(message.header("Nats-Subject").substr(prefix_.size())),
                     {message.data().begin(), message.data().end()}});
  }
  leader_only_until_ = std::chrono::steady_clock::now() + kLeaderOnlyTime;
  return found;
}

Inbox Stream::follow_headers(Revision from) const {
  Inbox inbox = connection_.inbox();
  call_api("CONSUMER.CREATE", {{"stream_name", name_},
                               {"config",
                                {{"deliver_subject", inbox.subject()},
                                 {"deliver_policy", "by_start_sequence"},
                                 {"opt_start_seq", from},
                                 {"ack_policy", "none"},
                                 {"headers_only", true},
                                 {"idle_heartbeat", nanos(kHeartbeatInterval)},
                                 {"inactive_threshold", nanos(10s)},
                                 {"mem_storage", true},
                                 {"num_replicas", 1}}}});
  return inbox;
}

}  // namespace slicegate::nats
