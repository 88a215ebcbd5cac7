// Publishes items to an MQTT broker.
#pragma once

#include "cli/forward/mqtt_client.h"
#include "cli/forward/outbox.h"

namespace slicegate::forward {

// It connects when it is first used, and again after each failure.
std::unique_ptr<Destination> mqtt_destination(const Broker& broker, std::string client_id);

}  // namespace slicegate::forward
