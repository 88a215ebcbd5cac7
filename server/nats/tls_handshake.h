// Debian 12's NATS library waits for ever in a TLS handshake, and does not send the server's name
// (SNI). It has no hook for either, but it runs the handshake on the thread that connects. While a
// TlsHandshake exists, OpenSSL's own callbacks add both to the handshakes of its thread. They
// also turn off the alert that those sessions would send when the connection ends.
#pragma once

#include <string>

// NOLINTNEXTLINE(readability-identifier-naming): OpenSSL's name
struct ssl_st;

namespace slicegate::nats {

class TlsHandshake {
 public:
  explicit TlsHandshake(std::string host);
  TlsHandshake(const TlsHandshake&) = delete;
  TlsHandshake& operator=(const TlsHandshake&) = delete;
  ~TlsHandshake();

  // Whether the server fell silent for kRequestTimeout.
  [[nodiscard]] bool has_stalled() const { return has_stalled_; }

 private:
  static void on_progress(const ssl_st* session, int event, int result);

  const std::string host_;
  bool has_stalled_ = false;
};

}  // namespace slicegate::nats
