// Posts items to an HTTP server, through libcurl.
#pragma once

#include "cli/forward/outbox.h"
#include "cli/forward/target.h"
#include "cli/forward/webhook_headers.h"

namespace slicegate::forward {

struct WebhookOptions {
  std::size_t max_batch = 1000;
  WebhookHeaders headers;
};

// The arguments must outlive the result.
std::unique_ptr<Destination> webhook(const Target& target, const WebhookOptions& options);

}  // namespace slicegate::forward
