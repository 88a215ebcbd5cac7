#include "cli/forward/downlink_commands.h"

#include "cli/line_fields.h"
#include "keystore/key_file/values.h"
#include "slicegate/v1/downlink.grpc.pb.h"

namespace slicegate::forward {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

constexpr std::size_t kMaxCommandBytes = 4096;
constexpr auto kQueueTimeout = 10s;
// The broker may give up on a client that has not answered for half its keep-alive time.
constexpr auto kMaxUnacknowledged = MqttClient::kKeepAlive / 2 - kQueueTimeout;

// The id is read first, so that a refusal can name it. Throws Error.
void parse_command(const std::string& body, const CommandTopic::Recipient& recipient,
                   v1::NewDownlink& downlink) {
  if (body.size() > kMaxCommandBytes)
    throw Error(Fault::over_limit, "a command has at most {} bytes", kMaxCommandBytes);
  const cli::Json object = cli::parse_object(body, "the command");
  const cli::LineFields fields(object);
  const cli::Json* id = fields.find("id");
  downlink.set_idempotency_key(id != nullptr && id->is_number_integer() ? id->dump()
                                                                        : fields.text("id"));
  // Without a group, the daemon would take a device of any group.
  require_simple_name("group", recipient.group);
  downlink.set_group(recipient.group);
  downlink.set_device_id(keystore::parse_device_id(recipient.device_id));
  if (fields.find("payload") == nullptr) throw Error(Fault::invalid, "the command has no payload");
  downlink.set_payload(fields.bytes("payload"));
  if (fields.find("expires") != nullptr)
    downlink.set_expires_in_us(parse_duration(fields.text("expires")).count());
  fields.refuse_unused("payload, id and expires");
}

}  // namespace

struct DownlinkCommands::Request {
  std::string topic;
  bool is_redeliverable;
  v1::NewDownlink downlink{};
  v1::QueueResult result{};  // a malformed command has its error from the start
};

DownlinkCommands::DownlinkCommands(const client::Target& daemon, const Broker& broker,
                                   std::string client_id, const CommandTopic& topic, Health& health)
    : broker_(broker),
      client_id_(std::move(client_id)),
      topic_(topic),
      counters_(health.commands),
      broker_link_(health.add_link("commands")),
      daemon_(daemon, health.add_link("commands")) {
  daemon_.set_working();
}

void DownlinkCommands::run(const std::stop_token& stop) {
  while (broker_link_.retry(stop, [&] { serve(stop); })) {
  }
}

// Returns after a stop, or once it has dropped the connection.
void DownlinkCommands::serve(const std::stop_token& stop) {
  client_.emplace(broker_, client_id_, MqttClient::Session::persistent);
  for (const std::string& filter : topic_.filters()) client_->subscribe(filter);
  while (client_ && !stop.stop_requested()) {
    client_->exchange(100ms);
    client_->acknowledgements.clear();
    if (!client_->is_subscribing()) broker_link_.set_working();
    std::vector<Request> requests = take_requests();
    if (!requests.empty() && !queue(requests, stop)) client_.reset();
  }
  if (client_) client_->disconnect();
}

std::vector<DownlinkCommands::Request> DownlinkCommands::take_requests() {
  std::vector<Request> requests;
  for (const MqttClient::Publication& publication : std::exchange(client_->publications, {})) {
    const std::optional<CommandTopic::Recipient> recipient = topic_.parse(publication.topic);
    // An empty publication deletes a retained one.
    if (!recipient || publication.is_retained || publication.body.empty()) {
      ++counters_.ignored;
      continue;
    }
    requests.push_back({publication.topic, publication.is_redeliverable});
    try {
      parse_command(publication.body, *recipient, requests.back().downlink);
    } catch (const Error& error) {
      requests.back().result.set_error(error.what());
    }
  }
  return requests;
}

bool DownlinkCommands::queue(std::vector<Request>& requests, const std::stop_token& stop) {
  const Steady::time_point received_at = Steady::now();
  const auto is_valid = [](const Request& request) { return request.result.error().empty(); };
  v1::QueueResponse response;
  const auto call = [&](const client::Connection& connection, grpc::ClientContext& context) {
    // A broker that has given up will deliver these again, so queueing them now would do it twice.
    if (Steady::now() - received_at > kMaxUnacknowledged) {
      client_.reset();
      std::erase_if(requests, std::mem_fn(&Request::is_redeliverable));
    }
    v1::QueueRequest request;
    for (const Request& each : requests) {
      if (is_valid(each)) *request.add_downlinks() = each.downlink;
    }
    context.set_deadline(std::chrono::system_clock::now() + kQueueTimeout);
    return connection.stub<v1::DownlinkService>()->Queue(&context, request, &response);
  };
  if (!daemon_.retry(stop, call)) return false;
  for (int next = 0; Request & request : requests) {
    if (is_valid(request)) request.result = response.results().at(next++);
    report(request);
  }
  return true;
}

// A queued downlink's state is published with all other changes of state.
void DownlinkCommands::report(const Request& request) {
  const v1::QueueStatus status = request.result.status();
  if (status == v1::QUEUE_STATUS_QUEUED || status == v1::QUEUE_STATUS_REPEATED) {
    ++(status == v1::QUEUE_STATUS_QUEUED ? counters_.queued : counters_.repeated);
    return;
  }
  ++counters_.refused;
  refusals_.write("refused a command on {}: {}", request.topic, request.result.error());
  const std::string& id = request.downlink.idempotency_key();
  const cli::Json refusal{{"state", "refused"},
                          {"error", request.result.error()},
                          {"id", cli::only_if(!id.empty(), id)}};
  if (client_) client_->publish(state_topic(request.topic), cli::json_text(refusal));
}

}  // namespace slicegate::forward
