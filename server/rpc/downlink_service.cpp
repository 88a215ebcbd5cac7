#include "server/rpc/services.h"
#include "slicegate/v1/downlink.pb.h"
#include "util/text.h"

namespace slicegate::rpc {
namespace {

using service::DownlinkService;

constexpr std::size_t kDefaultDownlinkPage = 1000;
// This number is above the limit on groups, so no device has it.
constexpr auto kNoGroup = std::numeric_limits<keystore::GroupNumber>::max();

static_assert(static_cast<int>(keystore::QueueOutcome::invalid) == v1::QUEUE_STATUS_INVALID &&
              static_cast<int>(keystore::DownlinkState::cancelled) + 1 ==
                  v1::DOWNLINK_STATE_CANCELLED);

v1::DownlinkState state_message(keystore::DownlinkState state) {
  return static_cast<v1::DownlinkState>(static_cast<int>(state) + 1);
}

void describe_downlink(const keystore::DownlinkStatus& status, const keystore::Groups& groups,
                       v1::Downlink& message) {
  message.set_device_id(status.device);
  message.set_downlink_id(status.id);
  message.set_state(state_message(status.state));
  message.set_may_have_reached(status.may_have_reached);
  message.set_group(std::string(groups.name_of(status.group)));
  message.set_idempotency_key(status.idempotency_key);
  message.set_changed_at_us(to_micros(status.changed_at));
}

void queue_downlinks(Services& services, Call& call, v1::QueueRequest& request,
                     v1::QueueResponse& response) {
  require_at_most(request.downlinks().size(), DownlinkService::kMaxBatch, "downlinks");
  const auto groups = services.downlinks.groups();
  std::vector<keystore::NewDownlink> downlinks;
  for (const v1::NewDownlink& each : request.downlinks()) {
    const Duration lifetime = each.has_expires_in_us() ? span_of(each.expires_in_us())
                                                       : keystore::DownlinkStore::kDefaultLifetime;
    downlinks.push_back(
        {each.device_id(), as_bytes(each.payload()), lifetime, each.idempotency_key()});
    if (!each.group().empty())
      downlinks.back().group = groups->find(each.group()).value_or(kNoGroup);
  }
  for (const keystore::QueueResult& result :
       services.downlinks.queue(call.principal(), downlinks)) {
    v1::QueueResult& message = *response.add_results();
    message.set_status(static_cast<v1::QueueStatus>(result.outcome));
    if (result.id == 0) {
      message.set_error(result.error);
      continue;
    }
    message.set_downlink_id(result.id);
    message.set_state(state_message(result.state));
  }
}

// A page's token is the number of the last downlink before it.
void list_downlinks(Services& services, Call& call, v1::ListDownlinksRequest& request,
                    v1::ListDownlinksResponse& response) {
  const std::optional<std::int64_t> after =
      request.page_token().empty() ? 0 : parse_number<std::int64_t>(request.page_token());
  if (!after || *after < 0)
    throw Error(Fault::invalid, "that page token did not come from ListDownlinks");
  const service::DownlinkPage page = services.downlinks.list(
      call.principal(), request.has_device_id() ? std::optional(request.device_id()) : std::nullopt,
      *after, request.page_size() == 0 ? kDefaultDownlinkPage : request.page_size());
  const auto groups = services.downlinks.groups();
  for (const keystore::Downlink& downlink : page.downlinks) {
    v1::Downlink& message = *response.add_downlinks();
    describe_downlink(downlink, *groups, message);
    message.set_created_at_us(to_micros(downlink.created_at));
    message.set_expires_at_us(to_micros(downlink.expires_at));
    message.set_payload_bytes(static_cast<std::uint32_t>(downlink.data_bytes));
  }
  if (page.next) response.set_next_page_token(std::to_string(*page.next));
}

void cancel_downlinks(Services& services, Call& call, v1::CancelRequest& request,
                      v1::CancelResponse& response) {
  require_at_most(request.downlinks().size(), DownlinkService::kMaxBatch, "downlinks");
  std::vector<keystore::DownlinkName> names;
  for (const v1::DownlinkName& name : request.downlinks()) {
    names.push_back({name.device_id(),
                     name.has_downlink_id() ? std::optional(name.downlink_id()) : std::nullopt});
  }
  response.set_cancelled(services.downlinks.cancel(call.principal(), names));
}

void commit_watch(Services& services, Call& call, v1::CommitWatchRequest& request,
                  v1::CommitWatchResponse&) {
  services.downlinks.commit(call.principal(), request.consumer(), request.cursor());
}

class WatchHandler final : public Handler {
 public:
  WatchHandler(Call& call, Services& services)
      : Handler(call),
        downlinks_(services.downlinks),
        watcher_(downlinks_.watch([&call] { call.wake(); })) {}

  void on_request(Message message) override {
    v1::WatchRequest request;
    parse(message, request);
    stops_at_end_ = request.stop_at_end();
    position_ = downlinks_.start_of(
        call().principal(),
        {request.consumer(), request.has_cursor() ? std::optional(request.cursor()) : std::nullopt,
         request.oldest()});
    send({});
    call().wake();
  }

  void on_wake() override {
    if (!position_ || !call().has_room()) return;
    if (!downlinks_.has_events_after(*position_)) {
      if (stops_at_end_) call().finish();
      return;
    }
    const service::DownlinkChanges changes = downlinks_.changes(call().principal(), *position_);
    // Nothing that was read after a revocation may leave.
    call().check_active();
    if (!changes.events.empty() || changes.has_dropped) send(changes);
    call().wake();
  }

 private:
  void send(const service::DownlinkChanges& changes) {
    v1::WatchResponse response;
    const auto groups = downlinks_.groups();
    for (const keystore::DownlinkEvent& event : changes.events) {
      v1::Downlink& message = *response.add_changes();
      describe_downlink(event, *groups, message);
      message.set_cursor(downlinks_.cursor_of(event.number));
    }
    response.set_cursor(downlinks_.cursor_of(*position_));
    response.set_dropped(changes.has_dropped);
    respond(call(), response);
  }

  DownlinkService& downlinks_;
  const keystore::DownlinkIndex::Watcher watcher_;
  std::optional<std::int64_t> position_;
  bool stops_at_end_ = false;
};

}  // namespace

void add_downlink_service(Router& router, Services& services) {
  Routes(router, services, "slicegate.v1.DownlinkService", {.role = Role::send})
      .add("Queue", queue_downlinks)
      .add("ListDownlinks", list_downlinks)
      .add("Cancel", cancel_downlinks)
      .add<WatchHandler>("Watch", Shape::download)
      .add("CommitWatch", commit_watch);
}

}  // namespace slicegate::rpc
