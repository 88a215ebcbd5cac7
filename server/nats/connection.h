// RAII wrappers for a connection to NATS. They are thread-safe. Every failure throws Error:
// Fault::unavailable if a retry may work, and Fault::invalid if the settings are wrong.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "server/nats/url.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/hex.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the library's names
struct __natsMsg;
struct __natsSubscription;
// NOLINTEND(bugprone-reserved-identifier)

namespace slicegate::nats {

// Every request is answered within this time, or has failed.
inline constexpr Duration kRequestTimeout = std::chrono::seconds(2);
// This much data fits the servers' default message limit of 1 MiB, with room for headers and
// sealing.
inline constexpr std::size_t kMaxDataBytes = 1000 << 10;

struct Settings {
  std::vector<std::string> urls;
  Path credentials, ca, certificate, key;
};

using Headers = std::vector<std::pair<const char*, std::string>>;

// NATS cuts off a connection that falls behind. Subscribers that catch up could cause that, so
// their reads have a connection of their own.
enum class LinkKind : std::uint8_t { main, subscribers };

struct RequestOptions {
  Headers headers{};
  // A stream without a leader ignores requests. One that may safely arrive twice is sent again at
  // intervals, so that it is answered soon after the election.
  bool is_repeatable = false;
  LinkKind link_kind = LinkKind::main;
};

class Message {
 public:
  explicit Message(__natsMsg* handle);

  explicit operator bool() const { return handle_ != nullptr; }
  [[nodiscard]] std::string_view subject() const;
  [[nodiscard]] ByteView data() const;
  // These return a header as text or as a number. A missing header gives "" or 0.
  [[nodiscard]] std::string_view header(const char* name) const;
  [[nodiscard]] std::uint64_t number(const char* name) const;
  // Returns the revision of a message that a JetStream consumer delivered.
  [[nodiscard]] std::uint64_t stream_sequence() const;

 private:
  std::unique_ptr<__natsMsg, void (*)(__natsMsg*)> handle_;
};

class Link;

// An Inbox subscribes to a unique subject, on which it receives the replies to a request.
class Inbox {
 public:
  explicit Inbox(const std::shared_ptr<Link>& link);

  [[nodiscard]] const std::string& subject() const { return subject_; }
  // Publishes a request whose replies come to this inbox.
  void send_request(const std::string& subject, ByteView data);
  // Returns the next message, or a null Message on timeout or if the request had no responder.
  Message next(Duration timeout);

 private:
  std::shared_ptr<Link> link_;
  std::string subject_;
  std::shared_ptr<__natsSubscription> handle_;
};

class Connection {
 public:
  using Handler = std::function<void(const Message&)>;

  explicit Connection(Settings settings);

  // Connects to a server chosen at random, and fails the requests in flight. The library's own
  // reconnection is off, since it would stay with a server that answers but has lost its peers.
  void reconnect();
  [[nodiscard]] bool is_closed();

  void publish(const std::string& subject, ByteView data, const std::string& reply_to);
  Message request(const std::string& subject, ByteView data, const RequestOptions& options = {});
  Inbox inbox(LinkKind link_kind = LinkKind::main) { return Inbox(link(link_kind)); }

  // Subscribes to `subject`, and again after each reconnect. Call it only once. The handler must
  // not throw.
  void listen(std::string subject, Handler handler);
  // Removes the handler, and waits for a call of it that is in progress.
  void stop_listening();

 private:
  struct Listener;

  std::shared_ptr<Link> link(LinkKind link_kind);
  std::shared_ptr<Link> subscribers_link();
  void subscribe(Link& link);

  const Settings settings_;
  const std::shared_ptr<Listener> listener_;
  std::mutex connecting_mutex_;
  std::mutex mutex_;
  std::shared_ptr<Link> link_;
  std::mutex subscribers_mutex_;
  std::shared_ptr<Link> subscribers_link_;  // opened on first use
};

}  // namespace slicegate::nats
