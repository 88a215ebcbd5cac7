#include "cli/forward/sources.h"

#include "cli/downlinks.h"
#include "cli/subscription.h"
#include "slicegate/v1/downlink.grpc.pb.h"
#include "slicegate/v1/message.grpc.pb.h"

namespace slicegate::forward {
namespace {

template <class Response, class Handle>
grpc::Status read_stream(grpc::ClientReader<Response>& stream, grpc::ClientContext& context,
                         Handle handle) {
  for (Response response; stream.Read(&response);) {
    if (handle(response)) continue;
    context.TryCancel();
    return grpc::Status::OK;
  }
  return stream.Finish();
}

class MessageSource final : public Source {
 public:
  MessageSource(v1::SubscribeRequest request, const TopicTemplate* topic, RelayCounters& counters)
      : first_request_(std::move(request)), topic_(topic), counters_(counters) {}

  grpc::Status read(const client::Connection& connection, grpc::ClientContext& context,
                    const Take& take) override {
    v1::SubscribeRequest request = first_request_;
    request.set_keep_unread(cursor_.empty());
    if (!cursor_.empty()) request.set_cursor(cursor_);
    const auto stub = connection.stub<v1::MessageService>();
    return read_stream(*stub->Subscribe(&context, request), context,
                       [&](v1::SubscribeResponse& response) { return take(batch_of(response)); });
  }

  grpc::Status commit(const client::Connection& connection, grpc::ClientContext& context,
                      const std::string& cursor) const override {
    v1::CommitResponse response;
    return connection.stub<v1::MessageService>()->Commit(
        &context, cli::commit_request(first_request_, cursor), &response);
  }

 private:
  Batch batch_of(v1::SubscribeResponse& response) {
    if (!cursor_.empty()) response.clear_unknown_groups();  // they have been reported
    for (const std::string& line : cli::warnings_of(response)) log_line(Level::warning, line);
    counters_.dropped += response.dropped();
    cursor_ = response.cursor();
    Batch batch{.cursor = cursor_};
    batch.items.reserve(response.messages().size());
    for (const v1::Message& message : response.messages()) {
      batch.items.push_back({topic_ != nullptr ? topic_->expand(message) : "",
                             cli::message_json(message, first_request_.details()),
                             message.cursor()});
    }
    return batch;
  }

  const v1::SubscribeRequest first_request_;
  const TopicTemplate* const topic_;
  RelayCounters& counters_;
  std::string cursor_;
};

class StateSource final : public Source {
 public:
  StateSource(std::string consumer, const CommandTopic& topic)
      : consumer_(std::move(consumer)), topic_(topic) {}

  grpc::Status read(const client::Connection& connection, grpc::ClientContext& context,
                    const Take& take) override {
    v1::WatchRequest request;
    request.set_consumer(consumer_);
    if (!cursor_.empty()) request.set_cursor(cursor_);
    const auto stub = connection.stub<v1::DownlinkService>();
    return read_stream(*stub->Watch(&context, request), context,
                       [&](const v1::WatchResponse& response) { return take(batch_of(response)); });
  }

  grpc::Status commit(const client::Connection& connection, grpc::ClientContext& context,
                      const std::string& cursor) const override {
    v1::CommitWatchRequest request;
    request.set_consumer(consumer_);
    request.set_cursor(cursor);
    v1::CommitWatchResponse response;
    return connection.stub<v1::DownlinkService>()->CommitWatch(&context, request, &response);
  }

 private:
  Batch batch_of(const v1::WatchResponse& response) {
    if (response.dropped())
      log(Level::warning, "some changes of state were deleted before they could be published");
    cursor_ = response.cursor();
    Batch batch{.cursor = cursor_};
    for (const v1::Downlink& change : response.changes()) {
      if (!topic_.serves(change.group())) continue;
      cli::Json object = cli::downlink_json(change);
      object["cursor"] = change.cursor();
      object["id"] = cli::only_if(!change.idempotency_key().empty(), change.idempotency_key());
      batch.items.push_back({state_topic(topic_.of(change.group(), change.device_id())),
                             cli::json_text(object), change.cursor()});
    }
    return batch;
  }

  const std::string consumer_;
  const CommandTopic& topic_;
  std::string cursor_;
};

}  // namespace

std::unique_ptr<Source> message_source(v1::SubscribeRequest request, const TopicTemplate* topic,
                                       RelayCounters& counters) {
  return std::make_unique<MessageSource>(std::move(request), topic, counters);
}

std::unique_ptr<Source> state_source(const std::string& consumer, const CommandTopic& topic) {
  return std::make_unique<StateSource>(consumer, topic);
}

}  // namespace slicegate::forward
