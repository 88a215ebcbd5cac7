// The daemon's two streams that are forwarded: messages, and the downlinks' changes of state.
#pragma once

#include "cli/client/connection.h"
#include "cli/forward/outbox.h"
#include "cli/forward/topics.h"

namespace slicegate::forward {

struct Batch {
  std::vector<Item> items;
  std::string cursor;  // the position after them
};

// One thread may read a Source while another commits.
class Source {
 public:
  using Take = std::function<bool(Batch)>;

  virtual ~Source() = default;

  // Passes each response to `take` until that returns false or the stream ends. The first has no
  // items. Another call goes on after the last response.
  virtual grpc::Status read(const client::Connection& connection, grpc::ClientContext& context,
                            const Take& take) = 0;
  virtual grpc::Status commit(const client::Connection& connection, grpc::ClientContext& context,
                              const std::string& cursor) const = 0;
};

// The messages that a subscription asks for. `topic` is null for a webhook.
std::unique_ptr<Source> message_source(v1::SubscribeRequest request, const TopicTemplate* topic,
                                       RelayCounters& counters);

// The downlinks' changes of state, in the groups that `topic` serves.
std::unique_ptr<Source> state_source(const std::string& consumer, const CommandTopic& topic);

}  // namespace slicegate::forward
