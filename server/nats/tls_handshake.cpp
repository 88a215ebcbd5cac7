#include "server/nats/tls_handshake.h"

#include <arpa/inet.h>
#include <openssl/ssl.h>

#include "server/nats/connection.h"

namespace slicegate::nats {
namespace {

thread_local TlsHandshake* current_handshake = nullptr;

bool is_ip_address(const std::string& host) {
  in6_addr ignored{};
  return inet_pton(AF_INET, host.c_str(), &ignored) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &ignored) == 1;
}

}  // namespace

TlsHandshake::TlsHandshake(std::string host) : host_(std::move(host)) {
  const auto on_new_session = [](void* session, void*, CRYPTO_EX_DATA*, int, long, void*) {
    if (current_handshake == nullptr) return;
    SSL_set_info_callback(static_cast<SSL*>(session), on_progress);
    // The library's reader thread takes no lock, so it must not answer the end of a connection with
    // an alert while another thread writes. NATS notices a truncated message by its length.
    SSL_set_options(static_cast<SSL*>(session), SSL_OP_IGNORE_UNEXPECTED_EOF);
  };
  [[maybe_unused]] static const int kRegistered =
      SSL_get_ex_new_index(0, nullptr, on_new_session, nullptr, nullptr);
  current_handshake = this;
}

TlsHandshake::~TlsHandshake() { current_handshake = nullptr; }

// The socket blocks only during the handshake, so its timeouts have no later effect.
void TlsHandshake::on_progress(const SSL* session, int event, int result) {
  if (current_handshake == nullptr) return;
  if (event == SSL_CB_HANDSHAKE_START) {
    const timeval timeout{kRequestTimeout / std::chrono::seconds(1), 0};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(SSL_get_fd(session), SOL_SOCKET, option, &timeout, sizeof timeout);
    // SNI may not hold an address.
    if (const std::string& host = current_handshake->host_; !is_ip_address(host))
      SSL_set_tlsext_host_name(const_cast<SSL*>(session), host.c_str());
  }
  if (event == SSL_CB_CONNECT_EXIT && result <= 0) {
    const int error = SSL_get_error(session, result);
    current_handshake->has_stalled_ = error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE;
  }
}

}  // namespace slicegate::nats
