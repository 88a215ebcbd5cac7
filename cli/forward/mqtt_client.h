// A connection to an MQTT broker, through libmosquitto.
#pragma once

#include <memory>
#include <optional>

#include "cli/forward/target.h"

struct mosquitto;

namespace slicegate::forward {

struct Broker {
  Target target;
  bool is_version_5 = true;
  std::string username, password;  // may be empty
};

// An MqttClient is one connection, which is useless after a failure. Its functions throw
// TransientError, or Error if the broker refuses the client. It is not thread-safe.
class MqttClient {
 public:
  // The broker keeps a persistent session's subscriptions and messages while it is away.
  enum class Session : std::uint8_t { clean, persistent };

  struct Acknowledgement {
    int packet_id;
    int reason;  // MQTT 5's code, which is 0x80 or more for a refusal
  };
  struct Publication {
    std::string topic, body;
    bool is_retained;
    bool is_redeliverable;  // it has QoS 1, so it comes again unless it is acknowledged
  };

  static constexpr int kMaxInFlight = 128;
  // The broker waits half as long again for a client that is silent.
  static constexpr std::chrono::seconds kKeepAlive{60};

  // Connects, and waits until the broker has accepted the client.
  MqttClient(const Broker& broker, const std::string& client_id, Session session);
  MqttClient(const MqttClient&) = delete;

  // Queues a subscription with QoS 1. It does not wait, since a persistent session's publications
  // may come before the answer. `exchange` throws Error if the broker refuses it.
  void subscribe(const std::string& filter);
  [[nodiscard]] bool is_subscribing() const { return unanswered_subscriptions_ > 0; }
  // Queues a publication with QoS 1, and returns its packet id, or nullopt if it is larger than the
  // broker allows.
  std::optional<int> publish(const std::string& topic, const std::string& body);
  // Writes what is queued, waits up to `timeout` for input, and reads it into the two lists below.
  // A publication that it has read is acknowledged only by the next call, or by `disconnect`.
  void exchange(Duration timeout);
  // Writes what is queued, and says goodbye. It ignores failures.
  void disconnect();

  std::vector<Acknowledgement> acknowledgements;
  std::vector<Publication> publications;

 private:
  void configure();
  void set_callbacks();
  void connect(Session session);
  // Returns the reason code of the broker's CONNACK.
  int await_answer();
  // Returns whether it wrote anything.
  bool write();
  // Returns the events of poll(2).
  short wait(short events, Duration timeout);
  void set_tcp_option(int option, int value);
  void check(int result);

  const Broker& broker_;
  const std::unique_ptr<mosquitto, void (*)(mosquitto*)> handle_;
  bool is_connected_ = false;
  std::optional<int> answer_;
  int unanswered_subscriptions_ = 0;
  bool is_subscription_refused_ = false;
  std::string logged_error_;
};

}  // namespace slicegate::forward
