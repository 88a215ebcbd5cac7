// The options of `slicegate forward`.

#include "cli/commands.h"
#include "cli/forward/forwarder.h"
#include "cli/subscription.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::cli {
namespace {

using namespace std::chrono_literals;

// These callbacks run in the order in which they were added, so they find the URL and the groups.
Command::ValueCallback only_for(bool is_mqtt, const forward::Options& options,
                                Command::ValueCallback on_value) {
  return [is_mqtt, &options, on_value = std::move(on_value)](const std::string& text) {
    if (options.broker.target.url.is_mqtt() != is_mqtt)
      throw Error(Fault::invalid, "it is only for {}", is_mqtt ? "MQTT" : "webhooks");
    on_value(text);
  };
}

std::string parse_mqtt_name(const std::string& text) {
  constexpr std::size_t kMaxBytes = 256;
  if (!text.empty() && text.size() <= kMaxBytes && printable(text) == text) return text;
  throw Error(Fault::invalid, "it is 1 to {} bytes of UTF-8, without control characters",
              kMaxBytes);
}

std::string read_password(const std::string& path) {
  constexpr std::size_t kMaxBytes = 65'535;
  const std::vector<std::string> lines = forward::read_lines(path);
  if (lines.size() == 1 && lines[0].size() <= kMaxBytes) return lines[0];
  throw Error(Fault::invalid, "{} must have only the password, on one line of up to {} bytes", path,
              kMaxBytes);
}

void add_target_options(Command& command, forward::Options& options) {
  forward::Target& target = options.broker.target;
  command
      .option(
          "url", "", "mqtt://HOST, mqtts://HOST, or a webhook's http:// or https:// URL",
          [&](const std::string& text) { target.url = forward::Url::parse(text); }, kRequired)
      .option("--timeout", "TIME", "How long the target may take to answer [30s]",
              [&](const std::string& text) {
                target.timeout = parse_duration(text);
                if (target.timeout < 1s || target.timeout > 10min)
                  throw Error(Fault::invalid, "it is from 1s to 10m");
              })
      .option("--target-ca", "FILE",
              "Trust these certificates for the target, and not the system's", target.ca)
      .option("--target-cert", "FILE", "A client certificate for the target", target.certificate)
      .option("--target-key", "FILE", "That certificate's key", target.key)
      .option("--dead-letters", "FILE", "Append what the target refuses to this file, and go on",
              options.dead_letters)
      .option("--metrics", "HOST:PORT", "Serve /metrics, /healthz and /readyz",
              [&](const std::string& text) { options.metrics = Address::resolve(text); });
}

void add_mqtt_options(Command& command, forward::Options& options) {
  forward::Broker& broker = options.broker;
  const auto mqtt = std::bind_front(only_for, true, std::cref(options));
  const auto set_command_topic = [&](const std::string& text) {
    const auto& groups = options.subscription.groups();
    options.command_topic.emplace(text, std::set<std::string>(groups.begin(), groups.end()));
  };
  command
      .option("--topic", "TEMPLATE",
              fmt::format("Where messages are published [{}]", forward::kDefaultTopic),
              mqtt([&](const std::string& text) { options.topic = forward::TopicTemplate(text); }))
      .option("--mqtt-version", "VERSION", "The protocol: 5 or 3.1.1 [5]",
              mqtt([&](const std::string& text) {
                broker.is_version_5 = parse_choice(text, {"5", "3.1.1"}) == 0;
              }))
      .option("--username", "NAME", "The login at the broker",
              mqtt([&](const std::string& text) { broker.username = parse_mqtt_name(text); }))
      .option("--password-file", "FILE", "That login's password",
              mqtt([&](const std::string& text) { broker.password = read_password(text); }))
      .option("--client-id", "ID", "The name of the connection to the broker",
              mqtt([&](const std::string& text) { options.client_id = parse_mqtt_name(text); }))
      .flag("--downlinks", "Queue the downlinks that apps publish, and publish their states",
            mqtt([=](const std::string& text) {
              if (parse_bool(text)) set_command_topic(forward::kDefaultCommandTopic);
            }))
      .option("--downlink-topic", "TEMPLATE",
              fmt::format("Where apps publish downlinks [{}]", forward::kDefaultCommandTopic),
              mqtt([=, &options](const std::string& text) {
                if (!options.command_topic) throw Error(Fault::invalid, "it needs --downlinks");
                set_command_topic(text);
              }));
}

void add_webhook_options(Command& command, forward::Options& options) {
  forward::WebhookOptions& webhook = options.webhook;
  const auto http = std::bind_front(only_for, false, std::cref(options));
  command
      .option(
          "--batch", "N", "The most messages in a webhook's request [1000]",
          http([&](const std::string& text) { webhook.max_batch = parse_whole(text, 1, 10'000); }))
      .option("--header", "HEADER", "Add NAME: VALUE to each request; may be repeated",
              http([&](const std::string& text) { webhook.headers.add(text); }),
              Command::Times::any)
      .option("--header-file", "FILE", "Add these headers, one a line",
              http([&](const std::string& text) { webhook.headers.read_headers(text); }))
      .option("--secret-file", "FILE", "Sign each request, as Standard Webhooks specifies",
              http([&](const std::string& text) { webhook.headers.read_secrets(text); }));
}

// Fills in what follows from several options. Throws Error if they contradict each other.
void complete(forward::Options& options) {
  forward::Broker& broker = options.broker;
  broker.target.check();
  if (broker.username.empty()) broker.username = broker.target.url.user;
  if (broker.username.empty() && !broker.password.empty())
    throw Error(Fault::invalid, "--password-file needs --username");
  if (options.topic.needs_details()) options.subscription.set_details(true);
  if (options.command_topic && options.subscription.stop_at_end())
    throw Error(Fault::invalid, "--downlinks waits for commands, so it cannot go with --no-follow");
}

}  // namespace

void add_forward(Command& program, CommonOptions& common) {
  const auto options = std::make_shared<forward::Options>();
  Command command =
      common.add_command(program, "forward", "Deliver messages to an MQTT broker or a webhook");
  add_subscription_options(command, options->subscription, kRequired);
  add_target_options(command, *options);
  add_mqtt_options(command, *options);
  add_webhook_options(command, *options);
  command.action([options, &common] {
    options->daemon = common.target;
    options->logs_json = common.json;
    complete(*options);
    forward::run(*options);
  });
}

}  // namespace slicegate::cli
