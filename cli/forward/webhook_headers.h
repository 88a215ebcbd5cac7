// The headers of a webhook's requests: the user's own, and those of Standard Webhooks.
#pragma once

#include "util/clock.h"
#include "util/hex.h"

namespace slicegate::forward {

// Its functions throw an Error that never shows a header's value or a secret.
class WebhookHeaders {
 public:
  // Adds a line of the form NAME: VALUE.
  void add(std::string_view line);
  void read_headers(const std::string& path);
  void read_secrets(const std::string& path);

  // Returns the lines of one request, as libcurl takes them.
  [[nodiscard]] std::vector<std::string> lines(const std::string& id, Time now,
                                               std::string_view body) const;

 private:
  std::vector<std::string> given_;
  bool has_content_type_ = false;
  std::vector<Bytes> secrets_;
};

}  // namespace slicegate::forward
