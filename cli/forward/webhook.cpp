#include "cli/forward/webhook.h"

#include <curl/curl.h>
#include <poll.h>

#include <algorithm>

#include "util/error.h"
#include "util/sealing.h"
#include "util/text.h"

namespace slicegate::forward {
namespace {

constexpr std::chrono::seconds kMaxRetryAfter = std::chrono::hours(1);
// An error shows this much of the server's answer.
constexpr std::size_t kMaxShownBytes = 200;

using Handle = std::unique_ptr<CURL, void (*)(CURL*)>;

std::string json_array(std::span<const Item> items) {
  std::string text = "[";
  for (const Item& item : items) text.append(item.json).push_back(',');
  text.back() = ']';
  return text;
}

std::size_t keep_start_of_answer(char* data, std::size_t, std::size_t size, void* kept) {
  auto& answer = *static_cast<std::string*>(kept);
  answer.append(data, std::min(size, kMaxShownBytes - answer.size()));
  return size;
}

class Webhook final : public Destination {
 public:
  Webhook(const Target& target, const WebhookOptions& options)
      : target_(target), headers_(options.headers), max_batch_(options.max_batch) {
    if (!handle_) throw Error(Fault::unavailable, "cannot start libcurl");
    set(CURLOPT_URL, target.url.text.c_str());
    set(CURLOPT_USERAGENT, "slicegate/" SLICEGATE_VERSION);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TIMEOUT_MS,
        static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(target.timeout).count()));
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_WRITEFUNCTION, keep_start_of_answer);
    set(CURLOPT_WRITEDATA, &answer_);
    if (!target.ca.empty()) {
      set(CURLOPT_CAINFO, target.ca.c_str());
      set(CURLOPT_CAPATH, nullptr);
    }
    if (target.key.empty()) return;
    set(CURLOPT_SSLCERT, target.certificate.c_str());
    set(CURLOPT_SSLKEY, target.key.c_str());
    set(CURLOPT_KEYPASSWD, "");  // so that it never asks on the terminal
  }

  void send(Outbox& outbox) override {
    const std::size_t count = std::min(outbox.pending().size(), max_batch_);
    if (request_id_.empty())
      request_id_ = "msg_" + to_hex(random_number()) + to_hex(random_number());
    const long status = post(json_array(outbox.pending().first(count)));
    const std::string cause = fmt::format("{} answered {}", target_.url.shown(), status);
    if (status == 408 || status == 429 || status >= 500) throw TransientError(cause, retry_after());
    request_id_.clear();
    if (status / 100 == 2) return outbox.confirm(count);
    if (status != 413 || count == 1) {
      return outbox.refuse(count,
                           answer_.empty() ? cause : cause + ": " + printable(trim(answer_)));
    }
    max_batch_ = count / 2;
    log(Level::warning, "{}; sending at most {} in a request", cause,
        count_of(max_batch_, "message"));
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    if (const CURLcode code = curl_easy_setopt(handle_.get(), option, value); code != CURLE_OK)
      throw Error(Fault::invalid, "libcurl refuses an option: {}", curl_easy_strerror(code));
  }

  // Returns the status of the answer.
  long post(const std::string& body) {
    std::unique_ptr<curl_slist, void (*)(curl_slist*)> list(nullptr, curl_slist_free_all);
    for (const std::string& line : headers_.lines(request_id_, system_time(), body)) {
      list.reset(curl_slist_append(list.release(), line.c_str()));
      if (!list) throw std::bad_alloc();
    }
    set(CURLOPT_HTTPHEADER, list.get());
    set(CURLOPT_POSTFIELDS, body.data());
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    answer_.clear();
    const CURLcode code = curl_easy_perform(handle_.get());
    if (code == CURLE_SEND_ERROR && target_.url.uses_tls()) throw_if_untrusted(read_tls_alert());
    throw_if_untrusted(code);
    // libcurl's detailed message has elapsed times, so each retry would look like a new failure.
    if (code != CURLE_OK) {
      throw TransientError(
          fmt::format("no answer from {} ({})", target_.url.shown(), curl_easy_strerror(code)));
    }
    long status = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
    return status;
  }

  // With TLS 1.3, a server refuses a client's certificate only after the handshake, and sending can
  // fail before that alert has been read. So this makes another connection, and only reads.
  CURLcode read_tls_alert() {
    constexpr int kTimeoutMs = 1000;
    const Handle reader(curl_easy_duphandle(handle_.get()), curl_easy_cleanup);
    curl_easy_setopt(reader.get(), CURLOPT_CONNECT_ONLY, 1L);
    if (const CURLcode code = curl_easy_perform(reader.get()); code != CURLE_OK) return code;
    pollfd socket{.events = POLLIN};
    curl_easy_getinfo(reader.get(), CURLINFO_ACTIVESOCKET, &socket.fd);
    poll(&socket, 1, kTimeoutMs);
    char byte = 0;
    std::size_t count = 0;
    return curl_easy_recv(reader.get(), &byte, 1, &count);
  }

  void throw_if_untrusted(CURLcode code) const {
    if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CERTPROBLEM ||
        code == CURLE_SSL_CACERT_BADFILE ||
        ((code == CURLE_RECV_ERROR || code == CURLE_SSL_CONNECT_ERROR) &&
         is_certificate_failure(error_.data()))) {
      throw Error(Fault::denied,
                  "cannot connect to {} ({}); check the host name, --target-ca and --target-cert",
                  target_.url.shown(), error_.data());
    }
  }

  [[nodiscard]] Duration retry_after() const {
    curl_off_t seconds = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_RETRY_AFTER, &seconds);
    return std::clamp(std::chrono::seconds(seconds), {}, kMaxRetryAfter);
  }

  const Target& target_;
  const WebhookHeaders& headers_;
  std::size_t max_batch_;
  std::string request_id_;  // kept while a request is retried
  std::string answer_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  const Handle handle_{curl_easy_init(), curl_easy_cleanup};
};

}  // namespace

std::unique_ptr<Destination> webhook(const Target& target, const WebhookOptions& options) {
  return std::make_unique<Webhook>(target, options);
}

}  // namespace slicegate::forward
