#include "cli/forward/mqtt_client.h"

#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/x509.h>
#include <poll.h>

#include <algorithm>

#include "cli/forward/health.h"
#include "util/error.h"
#include "util/text.h"

namespace slicegate::forward {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds kSessionExpiry = std::chrono::days(7);
// An MQTT 5 broker does not pass on anything larger.
constexpr std::uint32_t kMaxIncomingBytes = 1 << 20;

mosquitto* new_handle(const std::string& client_id, bool is_clean, MqttClient* client) {
  [[maybe_unused]] static const int initialized = mosquitto_lib_init();
  mosquitto* const handle = mosquitto_new(client_id.c_str(), is_clean, client);
  if (handle == nullptr) throw_errno("cannot make an MQTT client");
  return handle;
}

MqttClient& client_of(void* self) { return *static_cast<MqttClient*>(self); }

// The two versions number the reasons of a CONNACK differently, and do not overlap.
[[noreturn]] void throw_refusal(const Broker& broker, int reason) {
  constexpr std::array<int, 7> kTransient{
      CONNACK_REFUSED_SERVER_UNAVAILABLE, MQTT_RC_UNSPECIFIED, MQTT_RC_IMPLEMENTATION_SPECIFIC,
      MQTT_RC_SERVER_UNAVAILABLE,         MQTT_RC_SERVER_BUSY, MQTT_RC_QUOTA_EXCEEDED,
      MQTT_RC_CONNECTION_RATE_EXCEEDED};
  const std::string cause =
      fmt::format("{} refused the connection ({})", broker.target.url.shown(),
                  reason < MQTT_RC_UNSPECIFIED ? mosquitto_connack_string(reason)
                                               : mosquitto_reason_string(reason));
  if (std::ranges::count(kTransient, reason) > 0) throw TransientError(cause);
  const bool is_version =
      reason == CONNACK_REFUSED_PROTOCOL_VERSION || reason == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION;
  throw Error(Fault::denied, "{}; check {}", cause,
              is_version ? "--mqtt-version" : "--username, --password-file and --client-id");
}

}  // namespace

MqttClient::MqttClient(const Broker& broker, const std::string& client_id, Session session)
    : broker_(broker),
      handle_(new_handle(client_id, session == Session::clean, this), mosquitto_destroy) {
  set_callbacks();
  configure();
  connect(session);
  if (const int reason = await_answer(); reason != 0) throw_refusal(broker_, reason);
  is_connected_ = true;
  // Otherwise the library would format a line for every packet.
  mosquitto_log_callback_set(handle_.get(), nullptr);
}

void MqttClient::set_callbacks() {
  mosquitto_log_callback_set(handle_.get(),
                             [](mosquitto*, void* self, int level, const char* line) {
                               std::string& error = client_of(self).logged_error_;
                               if (level == MOSQ_LOG_ERR)
                                 error += (error.empty() ? "" : " ") + std::string(line);
                             });
  mosquitto_connect_callback_set(
      handle_.get(), [](mosquitto*, void* self, int reason) { client_of(self).answer_ = reason; });
  mosquitto_subscribe_callback_set(handle_.get(),
                                   [](mosquitto*, void* self, int, int count, const int* granted) {
                                     --client_of(self).unanswered_subscriptions_;
                                     if (count > 0 && *granted >= MQTT_RC_UNSPECIFIED)
                                       client_of(self).is_subscription_refused_ = true;
                                   });
  mosquitto_publish_v5_callback_set(
      handle_.get(), [](mosquitto*, void* self, int id, int reason, const mosquitto_property*) {
        client_of(self).acknowledgements.push_back({id, reason});
      });
  mosquitto_message_callback_set(handle_.get(), [](mosquitto*, void* self,
                                                   const mosquitto_message* message) {
    const auto* body = static_cast<const char*>(message->payload);
    client_of(self).publications.push_back(
        {message->topic, {body, body + message->payloadlen}, message->retain, message->qos > 0});
  });
}

void MqttClient::configure() {
  mosquitto* const handle = handle_.get();
  // In this mode the library only queues packets, so `exchange` decides when they are written.
  mosquitto_threaded_set(handle, true);
  mosquitto_int_option(handle, MOSQ_OPT_PROTOCOL_VERSION,
                       broker_.is_version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  mosquitto_int_option(handle, MOSQ_OPT_SEND_MAXIMUM, kMaxInFlight);
  mosquitto_int_option(handle, MOSQ_OPT_RECEIVE_MAXIMUM, kMaxInFlight);
  mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1);
  const auto or_null = [](const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
  };
  check(mosquitto_username_pw_set(handle, or_null(broker_.username), or_null(broker_.password)));

  const Target& target = broker_.target;
  if (!target.url.uses_tls()) return;
  if (target.ca.empty()) mosquitto_int_option(handle, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
  // The library wants a file or a folder of authorities even if it uses the system's.
  const char* const ca_folder = target.ca.empty() ? X509_get_default_cert_dir() : nullptr;
  const auto no_passphrase = [](char*, int, int, void*) { return 0; };
  check(mosquitto_tls_set(handle, or_null(target.ca), ca_folder, or_null(target.certificate),
                          or_null(target.key), no_passphrase));
}

// The library's other way to connect does not block, but tries only the host's first address.
void MqttClient::connect(Session session) {
  mosquitto_property* properties = nullptr;
  if (broker_.is_version_5 && session == Session::persistent) {
    mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL,
                                 kSessionExpiry.count());
    mosquitto_property_add_int32(&properties, MQTT_PROP_MAXIMUM_PACKET_SIZE, kMaxIncomingBytes);
  }
  const std::unique_ptr<mosquitto_property*, void (*)(mosquitto_property**)> owner(
      &properties, mosquitto_property_free_all);
  const Url& url = broker_.target.url;
  const std::string host =
      url.host.starts_with('[') ? url.host.substr(1, url.host.size() - 2) : url.host;
  check(mosquitto_connect_bind_v5(handle_.get(), host.c_str(), url.port, kKeepAlive.count(),
                                  nullptr, properties));
}

int MqttClient::await_answer() {
  const auto deadline = std::chrono::steady_clock::now() + broker_.target.timeout;
  while (!answer_) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw TransientError(fmt::format("{} did not answer within {}", broker_.target.url.shown(),
                                       format_duration(broker_.target.timeout)));
    }
    write();
    const short events = wait(POLLIN, 20ms);
    const int result = mosquitto_loop_read(handle_.get(), 1);
    if (answer_) break;
    check(result);
    // The library does not notice a reset during the TLS handshake.
    if ((events & (POLLERR | POLLHUP)) != 0) check(MOSQ_ERR_CONN_LOST);
  }
  return *answer_;
}

// MQTT 3.1.1 cannot say that a new publication is retained.
void MqttClient::subscribe(const std::string& filter) {
  const int options = broker_.is_version_5 ? MQTT_SUB_OPT_RETAIN_AS_PUBLISHED : 0;
  check(mosquitto_subscribe_v5(handle_.get(), nullptr, filter.c_str(), 1, options, nullptr));
  ++unanswered_subscriptions_;
}

std::optional<int> MqttClient::publish(const std::string& topic, const std::string& body) {
  int id = 0;
  const int result = mosquitto_publish(handle_.get(), &id, topic.c_str(),
                                       static_cast<int>(body.size()), body.data(), 1, false);
  if (result == MOSQ_ERR_OVERSIZE_PACKET || result == MOSQ_ERR_INVAL) return std::nullopt;
  check(result);
  return id;
}

void MqttClient::exchange(Duration timeout) {
  check(mosquitto_loop_misc(handle_.get()));
  // A broker that uses Nagle's algorithm sends no more until TCP has acknowledged what it has sent,
  // which would otherwise be delayed for 40 ms.
  if (!write()) set_tcp_option(TCP_QUICKACK, 1);
  wait(mosquitto_want_write(handle_.get()) ? POLLIN | POLLOUT : POLLIN, timeout);
  // A read takes all acknowledgements that have arrived, but only one publication.
  std::size_t count = 0;
  do {
    count = publications.size();
    check(mosquitto_loop_read(handle_.get(), 1));
  } while (publications.size() > count && publications.size() < kMaxInFlight);
  if (is_subscription_refused_) {
    throw Error(Fault::denied,
                "{} refused the subscription to the topic for downlinks; check its access list",
                broker_.target.url.shown());
  }
}

// The library writes each packet separately, so the socket is corked to send them together.
bool MqttClient::write() {
  if (!mosquitto_want_write(handle_.get())) return false;
  set_tcp_option(TCP_CORK, 1);
  check(mosquitto_loop_write(handle_.get(), 1));
  set_tcp_option(TCP_CORK, 0);
  return true;
}

short MqttClient::wait(short events, Duration timeout) {
  pollfd socket{mosquitto_socket(handle_.get()), events, 0};
  poll(&socket, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count()));
  return socket.revents;
}

void MqttClient::set_tcp_option(int option, int value) {
  setsockopt(mosquitto_socket(handle_.get()), IPPROTO_TCP, option, &value, sizeof value);
}

void MqttClient::disconnect() {
  mosquitto_disconnect(handle_.get());
  mosquitto_loop_write(handle_.get(), 1);
}

void MqttClient::check(int result) {
  if (result == MOSQ_ERR_SUCCESS) return;
  const std::string detail = logged_error_.empty() ? mosquitto_strerror(result) : logged_error_;
  const std::string cause = fmt::format("{} {} ({})", is_connected_ ? "lost" : "cannot connect to",
                                        broker_.target.url.shown(), detail);
  if (is_certificate_failure(detail))
    throw Error(Fault::denied, "{}; check the host name, --target-ca and --target-cert", cause);
  if (result == MOSQ_ERR_QOS_NOT_SUPPORTED || result == MOSQ_ERR_MALFORMED_UTF8)
    throw Error(Fault::invalid, "{}", cause);
  throw TransientError(cause);
}

}  // namespace slicegate::forward
