// The command `downlink send`.

#include <future>
#include <ranges>

#include "cli/client/connection.h"
#include "cli/commands.h"
#include "cli/downlinks.h"
#include "cli/line_fields.h"
#include "keystore/key_file/values.h"
#include "slicegate/v1/downlink.grpc.pb.h"
#include "util/cpu_count.h"
#include "util/parallel_for.h"

namespace slicegate::cli {
namespace {

constexpr std::size_t kDownlinksPerCall = 10'000;
constexpr std::uint64_t kMaxDownlinkInputBytes = 1 << 30;

struct SendArguments {
  std::optional<std::string> device, payload;
  v1::NewDownlink defaults;
};

struct Outgoing {
  std::size_t line;
  v1::NewDownlink downlink;
  v1::QueueResult result{};
};

// Unknown fields are refused, so that a misspelt `expires` or `idempotency_key` is noticed.
v1::NewDownlink parse_downlink(std::string_view text, v1::NewDownlink downlink) {
  const Json line = parse_object(text);
  const LineFields fields(line);
  if (fields.find("device_id") == nullptr) throw Error(Fault::invalid, "it has no device_id");
  if (fields.find("payload") == nullptr) throw Error(Fault::invalid, "it has no payload");
  downlink.set_device_id(keystore::parse_device_id(fields.text("device_id")));
  downlink.set_payload(fields.bytes("payload"));
  downlink.set_idempotency_key(fields.text("idempotency_key"));
  if (fields.find("expires") != nullptr)
    downlink.set_expires_in_us(parse_duration(fields.text("expires")).count());
  fields.refuse_unused("device_id, payload, expires and idempotency_key");
  return downlink;
}

std::vector<Outgoing> read_downlinks(const v1::NewDownlink& defaults) {
  const std::string input = read_file("-", kMaxDownlinkInputBytes);
  std::vector<Outgoing> all;
  std::vector<std::string_view> lines;
  std::vector<std::size_t> numbers;
  for (std::size_t number = 0; const auto part : std::views::split(input, '\n')) {
    ++number;
    const std::string_view text = trim(std::string_view(part.begin(), part.end()));
    if (text.empty()) continue;
    lines.push_back(text);
    numbers.push_back(number);
  }
  all.resize(lines.size());
  const std::size_t threads = available_cpus();
  parallel_for(threads, threads, [&](std::size_t thread) {
    for (std::size_t i = all.size() * thread / threads; i < all.size() * (thread + 1) / threads;
         ++i) {
      try {
        all[i] = {numbers[i], parse_downlink(lines[i], defaults)};
      } catch (const Error& error) {
        throw Error(Fault::invalid, "line {}: {}; nothing was queued", numbers[i], error.what());
      }
    }
  });
  if (all.empty())
    throw Error(Fault::invalid, "give a device and a payload, or JSON lines on standard input");
  return all;
}

// The downlinks are sent in order of device id, so that the daemon touches each database page once.
grpc::Status queue_all(const client::Connection& connection, std::vector<Outgoing>& all) {
  std::vector<std::pair<std::uint64_t, std::size_t>> order;
  order.reserve(all.size());
  for (const Outgoing& each : all) order.emplace_back(each.downlink.device_id(), order.size());
  std::ranges::sort(order);
  const auto stub = connection.stub<v1::DownlinkService>();
  const auto request_for = [&](auto some) {
    v1::QueueRequest request;
    for (const auto& [device, index] : some) *request.add_downlinks() = all[index].downlink;
    return request;
  };
  std::span rest = order;
  const auto next_batch = [&] { return rest.first(std::min(rest.size(), kDownlinksPerCall)); };
  // The next request is built while the daemon works on this one.
  for (v1::QueueRequest request = request_for(next_batch()); !rest.empty();) {
    const auto some = next_batch();
    rest = rest.subspan(some.size());
    auto next = std::async(std::launch::async, request_for, next_batch());
    v1::QueueResponse response;
    const grpc::Status status = stub->Queue(connection.context().get(), request, &response);
    if (!status.ok()) return status;
    for (int i = 0; i < response.results_size(); ++i)
      all[some[i].second].result = std::move(*response.mutable_results(i));
    request = next.get();
  }
  return grpc::Status::OK;
}

// The JSON is formatted directly, since there may be millions of lines.
void print_queued(const Outgoing& each, bool json) {
  const v1::QueueResult& result = each.result;
  const bool is_repeated = result.status() == v1::QUEUE_STATUS_REPEATED;
  const std::string device = to_hex(each.downlink.device_id()),
                    id = downlink_id_text(result.downlink_id());
  if (!json) {
    return fmt::print("{}  {}  {}{}\n", device, id, state_text(result.state()),
                      is_repeated ? ", and not queued again" : "");
  }
  fmt::print(R"({{"device_id":"{}","downlink_id":"{}","state":"{}","repeated":{}}})"
             "\n",
             device, id, state_text(result.state()), is_repeated);
}

void send_many(const SendArguments& arguments, const CommonOptions& common) {
  if (!arguments.defaults.idempotency_key().empty()) {
    throw Error(Fault::invalid,
                "--idempotency-key goes with one downlink; a line has the field idempotency_key");
  }
  const client::Connection connection(common.target);
  std::vector<Outgoing> all = read_downlinks(arguments.defaults);
  const grpc::Status status = queue_all(connection, all);
  std::size_t refused = 0;
  for (const Outgoing& each : all) {
    if (each.result.downlink_id() != 0) {
      print_queued(each, common.json);
      continue;
    }
    ++refused;
    const bool has_answer = each.result.status() != v1::QUEUE_STATUS_UNSPECIFIED;
    const std::string error =
        has_answer ? each.result.error() : "a call failed, so it may or may not be queued";
    if (common.json) {
      print_json({{"device_id", to_hex(each.downlink.device_id())},
                  {"line", each.line},
                  {"error", error}});
    } else {
      fmt::print(stderr, "line {}: {}\n", each.line, error);
    }
  }
  connection.check(status);
  if (refused > 0) {
    throw Error(Fault::conflict, "{} refused, and {} queued", count_of(refused, "downlink"),
                all.size() - refused);
  }
}

void send_downlinks(const SendArguments& arguments, const CommonOptions& common) {
  if (arguments.device.value_or("-") == "-") return send_many(arguments, common);
  if (!arguments.payload) throw Error(Fault::invalid, "give the payload in hex, or \"\" for none");
  const std::optional<Bytes> payload = from_hex(*arguments.payload);
  if (!payload) throw Error(Fault::invalid, "the payload is not whole bytes of hex");
  std::vector<Outgoing> one{{1, arguments.defaults}};
  one[0].downlink.set_device_id(keystore::parse_device_id(*arguments.device));
  one[0].downlink.set_payload(std::string(as_text(*payload)));
  const client::Connection connection(common.target);
  connection.check(queue_all(connection, one));
  if (one[0].result.downlink_id() == 0) throw Error(Fault::conflict, "{}", one[0].result.error());
  print_queued(one[0], common.json);
}

}  // namespace

void add_downlink_send(Command& downlink, CommonOptions& common) {
  const auto arguments = std::make_shared<SendArguments>();
  common.add_command(downlink, "send", "Queue data for a device's next listening uplink")
      .option("device", "", "Its id; without it, JSON lines are read from standard input",
              [=](const std::string& text) { arguments->device = text; })
      .option("payload", "", "Up to 255 bytes, in hex",
              [=](const std::string& text) { arguments->payload = text; })
      .option("--expires", "TIME", "Give up after this long [7d]",
              [=](const std::string& text) {
                arguments->defaults.set_expires_in_us(parse_duration(text).count());
              })
      .option("--idempotency-key", "TEXT",
              "Repeating the command with this key queues nothing more",
              [=](const std::string& text) {
                if (!is_utf8(text)) throw Error(Fault::invalid, "it is not UTF-8");
                arguments->defaults.set_idempotency_key(text);
              })
      .footer(
          R"(A line is {"device_id": ID, "payload": HEX}, and may have "expires" and "idempotency_key".)")
      .action([arguments, &common] { send_downlinks(*arguments, common); });
}

}  // namespace slicegate::cli
