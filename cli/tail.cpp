#include <thread>

#include "cli/client/connection.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/subscription.h"
#include "keystore/key_file/values.h"
#include "slicegate/v1/message.grpc.pb.h"

namespace slicegate::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMinBackoff = 100ms, kMaxBackoff = 2s;

struct TailArguments {
  v1::SubscribeRequest request;
  std::uint64_t limit = ~std::uint64_t{0};
  bool reconnects = true, commits = true;
};

std::string details_text(const v1::Message& message) {
  std::string text =
      fmt::format("  group {}, through {}", message.group(),
                  message.gateway().empty() ? "an unknown gateway" : message.gateway());
  if (!message.name().empty()) text += ", " + printable(message.name());
  for (const auto& [key, value] : labels_of(message)) text += ", " + printable(key + "=" + value);
  return text;
}

void print(const v1::Message& message, bool json, bool details) {
  if (json) return fmt::print("{}\n", message_json(message, details));
  const std::string id = to_hex(message.device_id()), payload = hex_of(message.payload()),
                    time = time_text(message.received_at_us());
  const bool is_text = !payload.empty() && std::ranges::all_of(message.payload(), [](char c) {
    return c >= ' ' && c <= '~';
  });
  fmt::print("{}  {}  v{}  #{}  {}{}{}\n", time, id, message.key_version(), message.counter(),
             payload, is_text ? "  \"" + message.payload() + '"' : "",
             details ? details_text(message) : "");
}

class Tail {
 public:
  Tail(const TailArguments& arguments, const CommonOptions& common)
      : common_(common),
        request_(arguments.request),
        reconnects_(arguments.reconnects && !request_.stop_at_end()),
        commits_(arguments.commits && !request_.consumer().empty()),
        left_(arguments.limit) {}

  // The first attempt must succeed, so that a wrong address is an error and not a wait.
  void run() {
    for (client::Connection connection(common_.target);; connection = reconnect()) {
      const grpc::Status status = left_ > 0 ? follow(connection) : commit(connection);
      if (status.ok() || !reconnects_ || !has_started_ || !client::is_transient(status)) {
        return connection.check(status);
      }
      if (std::exchange(is_reconnecting_, true)) continue;
      fmt::print(stderr, "warning: lost the daemon ({}); reconnecting\n",
                 printable(status.error_message()));
    }
  }

 private:
  // A daemon that has restarted may have another port, so its address is looked up again.
  client::Connection reconnect() {
    for (;;) {
      std::this_thread::sleep_for(backoff_);
      backoff_ = std::min<Duration>(2 * backoff_, kMaxBackoff);
      try {
        return client::Connection(common_.target);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is not running yet
      }
    }
  }

  grpc::Status follow(const client::Connection& connection) {
    const auto stub = connection.stub<v1::MessageService>();
    const auto context = connection.context();
    const auto stream = stub->Subscribe(context.get(), request_);
    for (v1::SubscribeResponse response; stream->Read(&response);) {
      has_started_ = true;
      if (std::exchange(is_reconnecting_, false)) fmt::print(stderr, "note: reconnected\n");
      if (response.messages_size() > 0) backoff_ = kMinBackoff;
      print_response(response);
      // A message is committed only after it has been flushed to the output.
      flush_output();
      if (grpc::Status status = commit(connection); !status.ok() || left_ == 0) {
        context->TryCancel();
        return status;
      }
    }
    return stream->Finish();
  }

  // Prints the messages, and stores the cursor to resume from in `request_`.
  void print_response(const v1::SubscribeResponse& response) {
    for (const std::string& line : warnings_of(response)) fmt::print(stderr, "warning: {}\n", line);
    request_.set_cursor(response.cursor());
    for (const v1::Message& message : response.messages()) {
      print(message, common_.json, request_.details());
      if (--left_ == 0) return request_.set_cursor(message.cursor());
    }
  }

  grpc::Status commit(const client::Connection& connection) {
    if (!commits_ || committed_ == request_.cursor()) return grpc::Status::OK;
    const v1::CommitRequest request = commit_request(request_, request_.cursor());
    v1::CommitResponse response;
    const grpc::Status status = connection.stub<v1::MessageService>()->Commit(
        connection.context().get(), request, &response);
    if (status.ok()) committed_ = request.cursor();
    return status;
  }

  const CommonOptions& common_;
  v1::SubscribeRequest request_;
  const bool reconnects_, commits_;
  std::uint64_t left_;
  std::string committed_;
  bool has_started_ = false, is_reconnecting_ = false;
  Duration backoff_ = kMinBackoff;
};

}  // namespace

void add_tail(Command& program, CommonOptions& common) {
  const auto arguments = std::make_shared<TailArguments>();
  v1::SubscribeRequest& request = arguments->request;
  Command tail = common.add_command(program, "tail", "Print accepted messages");
  add_subscription_options(tail, request, Command::Times::optional);
  tail.flag("--no-reconnect", "Exit with an error when the daemon goes away",
            [=](const std::string& text) { arguments->reconnects = !parse_bool(text); })
      .flag("--no-commit", "Leave the consumer's position for `consumer commit` to move",
            [=](const std::string& text) { arguments->commits = !parse_bool(text); })
      .option(
          "--device", "ID", "Only this device; may be repeated",
          [&](const std::string& text) { request.add_device_ids(keystore::parse_device_id(text)); },
          Command::Times::any)
      .option("--limit", "N", "Stop after this many",
              [=](const std::string& text) {
                arguments->limit = parse_whole(text, 1, ~std::uint64_t{0});
              })
      .action([arguments, &common] { Tail(*arguments, common).run(); });
}

}  // namespace slicegate::cli
