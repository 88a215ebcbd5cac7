#include "loadgen/baselines/bare_publisher.h"

#include <mosquitto.h>

#include <memory>

#include "util/clock.h"
#include "util/error.h"

namespace slicegate::bench {
namespace {

// The forwarder has as many in flight.
constexpr std::uint64_t kMaxInFlight = 128;
constexpr auto kTimeLimit = std::chrono::minutes(10);

void check(int result) {
  if (result != MOSQ_ERR_SUCCESS) throw Error(Fault::unavailable, "{}", mosquitto_strerror(result));
}

}  // namespace

double publications_per_second(const Publishing& publishing) {
  struct Progress {
    bool is_connected = false;
    std::uint64_t confirmed = 0;
  } progress;
  mosquitto_lib_init();
  const std::unique_ptr<mosquitto, void (*)(mosquitto*)> owner(
      mosquitto_new(nullptr, true, &progress), mosquitto_destroy);
  mosquitto* const client = owner.get();
  mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION,
                       publishing.is_version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  mosquitto_int_option(client, MOSQ_OPT_SEND_MAXIMUM, kMaxInFlight);
  mosquitto_connect_callback_set(client, [](mosquitto*, void* state, int) {
    static_cast<Progress*>(state)->is_connected = true;
  });
  mosquitto_publish_callback_set(
      client, [](mosquitto*, void* state, int) { ++static_cast<Progress*>(state)->confirmed; });
  check(mosquitto_connect(client, "127.0.0.1", publishing.port, 60));

  const auto started = std::chrono::steady_clock::now();
  const auto elapsed = [&] { return std::chrono::steady_clock::now() - started; };
  for (std::uint64_t sent = 0; progress.confirmed < publishing.count;) {
    if (elapsed() > kTimeLimit) throw Error(Fault::unavailable, "the broker is too slow");
    for (; progress.is_connected &&
           sent < std::min(publishing.count, progress.confirmed + kMaxInFlight);
         ++sent) {
      check(mosquitto_publish(client, nullptr, publishing.topic.c_str(),
                              static_cast<int>(publishing.body.size()), publishing.body.data(), 1,
                              false));
    }
    check(mosquitto_loop(client, 1000, 1));
  }
  return static_cast<double>(publishing.count) / to_seconds(elapsed());
}

}  // namespace slicegate::bench
