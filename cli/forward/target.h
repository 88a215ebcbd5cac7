// Where the forwarder sends, and the files with which it identifies itself there.
#pragma once

#include <string>
#include <vector>

#include "util/clock.h"

namespace slicegate::forward {

struct Url {
  // Throws Error, without showing the text, which may hold a secret.
  static Url parse(const std::string& text);

  [[nodiscard]] bool is_mqtt() const { return scheme.starts_with("mqtt"); }
  [[nodiscard]] bool uses_tls() const { return scheme.ends_with('s'); }
  // Returns only the scheme, host and port, since a webhook's path is often its secret.
  [[nodiscard]] std::string shown() const;

  std::string text, scheme, user, host;
  int port = 0;
};

// What brokers and webhooks have in common.
struct Target {
  Url url;
  Duration timeout = std::chrono::seconds(30);
  std::string ca, certificate, key;  // paths, or empty

  // Throws Error if the files for TLS cannot be read, or do not suit the URL.
  void check() const;
};

// Returns whether OpenSSL's message says that either side refused the other's certificate, which
// retrying cannot mend.
bool is_certificate_failure(std::string_view message);

// Returns the lines that are not empty, of a small file in any encoding and with any line ends.
// Throws Error if there are none.
std::vector<std::string> read_lines(const std::string& path);

}  // namespace slicegate::forward
