#include "server/rpc/services.h"
#include "server/rpc/subscription_stream.h"

namespace slicegate::rpc {
namespace {

constexpr std::size_t kMaxFilteredDevices = 10'000;

template <class Request>
service::Shard shard_of(const Request& request) {
  if (!request.has_shard()) return {};
  return {request.shard().index(), request.shard().count()};
}

service::SubscribeOptions options_of(const v1::SubscribeRequest& request) {
  using Start = service::SubscribeOptions::Start;
  require_at_most(request.device_ids().size(), kMaxFilteredDevices, "devices");
  if (!v1::Start_IsValid(request.start())) throw Error(Fault::invalid, "there is no such start");
  service::SubscribeOptions options{
      .consumer = request.consumer(),
      .keeps_unread = request.keep_unread(),
      .shard = shard_of(request),
      .devices = {request.device_ids().begin(), request.device_ids().end()},
      .groups = group_names(request.groups()),
      .wants_details = request.details(),
      .stop_at_end = request.stop_at_end()};
  if (request.start() == v1::START_OLDEST) options.start = Start::oldest;
  if (request.start() == v1::START_NOW) options.start = Start::now;
  if (request.has_cursor()) options.cursor = request.cursor();
  if (request.has_start_time_us()) options.time = from_micros(request.start_time_us());
  return options;
}

class SubscribeHandler final : public Handler {
 public:
  SubscribeHandler(Call& call, Services& services, const std::shared_ptr<FeedWatcher>& watcher)
      : Handler(call), messages_(services.messages), watcher_(*watcher) {}

  void on_request(Message message) override {
    v1::SubscribeRequest request;
    parse(message, request);
    subscription_.emplace(call(), messages_.subscribe(call().principal(), options_of(request)),
                          messages_.cursors(), watcher_, request.heartbeat_interval_us());
    call().wake();
  }

  void on_wake() override {
    if (subscription_) subscription_->advance();
  }

 private:
  service::MessageService& messages_;
  FeedWatcher& watcher_;
  std::optional<SubscriptionStream> subscription_;
};

void commit(Services& services, Call& call, v1::CommitRequest& request, v1::CommitResponse&) {
  services.messages.commit(call.principal(), request.consumer(), shard_of(request),
                           request.cursor());
}

}  // namespace

void add_message_service(Router& router, Services& services) {
  Routes(router, services, "slicegate.v1.MessageService", {.role = Role::read})
      .add<SubscribeHandler>("Subscribe", Shape::download,
                             std::make_shared<FeedWatcher>(services.messages.feed()))
      .add("Commit", commit);
}

}  // namespace slicegate::rpc
