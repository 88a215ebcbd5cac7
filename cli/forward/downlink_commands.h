// Queues the downlinks that apps publish to the broker. A command is acknowledged to the broker
// only after the daemon has answered for it.
#pragma once

#include "cli/forward/daemon_link.h"
#include "cli/forward/mqtt_client.h"
#include "cli/forward/topics.h"
#include "util/limited_log.h"

namespace slicegate::forward {

class DownlinkCommands {
 public:
  // Throws Error if `daemon` names no daemon or no token.
  DownlinkCommands(const client::Target& daemon, const Broker& broker, std::string client_id,
                   const CommandTopic& topic, Health& health);

  // This is a thread's job, until a stop. It throws Error at a failure that retrying cannot mend.
  void run(const std::stop_token& stop);

 private:
  struct Request;

  void serve(const std::stop_token& stop);
  std::vector<Request> take_requests();
  // Returns false if a stop came first.
  bool queue(std::vector<Request>& requests, const std::stop_token& stop);
  void report(const Request& request);

  const Broker& broker_;
  const std::string client_id_;
  const CommandTopic& topic_;
  CommandCounters& counters_;
  Link& broker_link_;
  DaemonLink daemon_;
  std::optional<MqttClient> client_;
  LimitedLog refusals_{Level::warning, 10};
};

}  // namespace slicegate::forward
