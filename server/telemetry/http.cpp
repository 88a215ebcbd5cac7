#include "server/telemetry/http.h"

#include <sstream>

#include "server/net/socket.h"
#include "util/error.h"
#include "util/hex.h"

namespace slicegate::telemetry {
namespace {

constexpr std::size_t kMaxRequestBytes = 16 << 10;
constexpr auto kExchangeTimeout = std::chrono::seconds(30);
constexpr const char* kNotServing = "starting or stopping\n";

}  // namespace

// One connection, which carries one request and its response.
class HttpServer::Exchange {
 public:
  Exchange(HttpServer& server, std::unique_ptr<net::ConnectionTable::Entry> entry)
      : server_(server),
        entry_(std::move(entry)),
        socket_(entry_->fd(), nullptr),
        watch_(server.loop_, entry_->fd(), [this](std::uint32_t) { transfer(); }),
        removal_(server.loop_, [this] {
          server_.exchanges_.remove_if([self = this](const Exchange& one) { return &one == self; });
        }) {
    removal_.start(kExchangeTimeout);
  }

  [[nodiscard]] bool awaits_metrics() const { return state_ == State::routed; }

  void respond(int status, std::string_view body) {
    const char* reason = status == 200 ? "OK" : "Error";
    text_ = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
        "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
        status, reason, body.size(), is_head_ ? "" : body);
    state_ = State::writing;
    watch_.wait_for(false, true);
  }

 private:
  enum class State : std::uint8_t { reading, routed, writing };

  void transfer() {
    try {
      if (state_ == State::reading && read()) return;
      if (state_ == State::writing && write()) return;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the client has gone
    }
    removal_.start({});
  }

  // These two return whether the connection is still needed.
  bool read() {
    std::array<std::uint8_t, kMaxRequestBytes> buffer;
    const std::optional<ByteView> arrived = socket_.read(buffer);
    if (!arrived) return false;
    text_ += as_text(*arrived);
    if (text_.find("\r\n\r\n") != std::string::npos || text_.find("\n\n") != std::string::npos) {
      std::string method, target;
      std::istringstream(text_) >> method >> target;
      is_head_ = method == "HEAD";
      state_ = State::routed;
      watch_.wait_for(false, false);
      server_.route(*this, method, target.substr(0, target.find('?')));
    } else if (text_.size() > kMaxRequestBytes) {
      respond(431, "the request is too large\n");
    }
    return true;
  }

  bool write() {
    text_.erase(0, socket_.write(as_bytes(text_)));
    return !text_.empty();
  }

  HttpServer& server_;
  const std::unique_ptr<net::ConnectionTable::Entry> entry_;
  net::Socket socket_;
  net::EventLoop::Watch watch_;
  net::EventLoop::Timer removal_;
  State state_ = State::reading;
  bool is_head_ = false;
  std::string text_;  // the request so far, and later what is left of the response
};

HttpServer::HttpServer(const Address& address) {
  net::TcpListener listener = net::listen_on_tcp("metrics", "--metrics", address);
  address_ = listener.address;
  loop_.run_and_wait([&] {
    acceptor_.emplace(
        loop_, std::move(listener.socket), table_,
        [this](auto entry, const Address&) { exchanges_.emplace_back(*this, std::move(entry)); });
  });
}

HttpServer::~HttpServer() { loop_.stop(); }

void HttpServer::show(std::optional<Reporter> reporter) {
  const std::lock_guard lock(mutex_);
  reporter_ = std::move(reporter);
}

void HttpServer::route(Exchange& exchange, std::string_view method, std::string_view path) {
  if (method != "GET" && method != "HEAD") return exchange.respond(405, "only GET and HEAD\n");
  if (path == "/healthz") return exchange.respond(200, "ok\n");
  if (path == "/metrics") return gather_metrics();
  if (path != "/readyz") return exchange.respond(404, "try /metrics, /healthz or /readyz\n");
  const std::shared_lock lock(mutex_);
  if (!reporter_) return exchange.respond(503, kNotServing);
  const std::optional<std::string> reason = reporter_->unready_reason();
  if (!reason) return exchange.respond(200, "ready\n");
  exchange.respond(503, "not ready: " + *reason + "\n");
}

// Requests that arrive while the metrics are being gathered share the result.
void HttpServer::gather_metrics() {
  if (is_gathering_) return;
  gathering_.add([this] {
    int status = 503;
    std::string body;
    try {
      const std::shared_lock lock(mutex_);
      body = reporter_ ? reporter_->metrics_text() : kNotServing;
      if (reporter_) status = 200;
    } catch (const std::exception& error) {
      body = error.what();
    }
    loop_.post([this, status, text = std::move(body)] { send_metrics(status, text); });
  });
  is_gathering_ = true;
}

void HttpServer::send_metrics(int status, const std::string& body) {
  is_gathering_ = false;
  for (Exchange& exchange : exchanges_) {
    if (exchange.awaits_metrics()) exchange.respond(status, body);
  }
}

}  // namespace slicegate::telemetry
