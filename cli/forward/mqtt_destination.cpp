#include "cli/forward/mqtt_destination.h"

#include <mosquitto.h>
#include <mqtt_protocol.h>

#include <algorithm>

#include "util/text.h"

namespace slicegate::forward {
namespace {

using Steady = std::chrono::steady_clock;

// A stop has to wait for this many at most.
constexpr std::size_t kMaxItemsPerSend = 4096;

struct InFlight {
  int packet_id;
  std::optional<int> reason;  // set once it is acknowledged
};

class MqttDestination final : public Destination {
 public:
  MqttDestination(const Broker& broker, std::string client_id)
      : broker_(broker), client_id_(std::move(client_id)) {}
  ~MqttDestination() override {
    if (client_) client_->disconnect();
  }

  void send(Outbox& outbox) override {
    with_client([&] { publish(outbox); });
  }

  void keep_alive() override {
    with_client([&] { client_->exchange({}); });
  }

 private:
  // Each connection is a clean session, which starts again at the first unconfirmed item.
  template <class Use>
  void with_client(Use use) {
    try {
      if (!client_) client_.emplace(broker_, client_id_, MqttClient::Session::clean);
      use();
    } catch (...) {
      client_.reset();
      in_flight_.clear();
      throw;
    }
  }

  void publish(Outbox& outbox) {
    std::span<const Item> unsent =
        outbox.pending().first(std::min(outbox.pending().size(), kMaxItemsPerSend));
    const Duration timeout = broker_.target.timeout;
    for (Steady::time_point deadline = Steady::now() + timeout;
         !unsent.empty() || !in_flight_.empty();) {
      for (; !unsent.empty() && in_flight_.size() < MqttClient::kMaxInFlight;
           unsent = unsent.subspan(1)) {
        const std::optional<int> id = client_->publish(unsent[0].topic, unsent[0].json);
        in_flight_.push_back(id ? InFlight{*id} : InFlight{0, MQTT_RC_PACKET_TOO_LARGE});
      }
      if (!in_flight_.front().reason) client_->exchange(std::chrono::milliseconds(100));
      if (take_acknowledgements(outbox)) deadline = Steady::now() + timeout;
      if (Steady::now() > deadline) {
        throw TransientError(fmt::format("{} confirmed nothing within {}",
                                         broker_.target.url.shown(), format_duration(timeout)));
      }
    }
  }

  // Returns whether the first item in flight has been dealt with.
  bool take_acknowledgements(Outbox& outbox) {
    for (const auto& [id, reason] : client_->acknowledgements) {
      if (const auto found = std::ranges::find(in_flight_, id, &InFlight::packet_id);
          found != in_flight_.end())
        found->reason = reason;
    }
    client_->acknowledgements.clear();
    const std::size_t count = in_flight_.size();
    for (; !in_flight_.empty() && in_flight_.front().reason; in_flight_.pop_front()) {
      const int reason = *in_flight_.front().reason;
      if (reason < MQTT_RC_UNSPECIFIED) {
        outbox.confirm(1);
      } else {
        handle_refusal(outbox, reason);
      }
    }
    return in_flight_.size() < count;
  }

  void handle_refusal(Outbox& outbox, int reason) const {
    const std::string cause =
        fmt::format("{} refused a publication to {} ({})", broker_.target.url.shown(),
                    outbox.pending()[0].topic, mosquitto_reason_string(reason));
    if (reason == MQTT_RC_UNSPECIFIED || reason == MQTT_RC_IMPLEMENTATION_SPECIFIC ||
        reason == MQTT_RC_QUOTA_EXCEEDED)
      throw TransientError(cause);
    outbox.refuse(1, cause);
  }

  const Broker& broker_;
  const std::string client_id_;
  std::optional<MqttClient> client_;
  std::deque<InFlight> in_flight_;  // one for each of the first pending items
};

}  // namespace

std::unique_ptr<Destination> mqtt_destination(const Broker& broker, std::string client_id) {
  return std::make_unique<MqttDestination>(broker, std::move(client_id));
}

}  // namespace slicegate::forward
