// Starts and stops the threads of `slicegate forward`. docs/forwarding.md says what it promises.
#pragma once

#include "cli/client/target.h"
#include "cli/forward/mqtt_client.h"
#include "cli/forward/topics.h"
#include "cli/forward/webhook.h"
#include "util/address.h"

namespace slicegate::forward {

struct Options {
  client::Target daemon;
  v1::SubscribeRequest subscription;
  std::string dead_letters;  // a path, or empty
  std::optional<Address> metrics;
  bool logs_json = false;

  // A webhook uses only the broker's target.
  Broker broker;
  std::string client_id;  // empty for the default
  TopicTemplate topic{kDefaultTopic};
  std::optional<CommandTopic> command_topic;  // set for --downlinks
  WebhookOptions webhook;
};

// Forwards until SIGTERM or SIGINT, or with `stop_at_end` until all is delivered. Throws Error at a
// failure that retrying cannot mend.
void run(const Options& options);

}  // namespace slicegate::forward
