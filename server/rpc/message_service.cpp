#include <algorithm>

#include "server/pipeline/entry.h"
#include "server/rpc/services.h"
#include "slicegate/v1/message.pb.h"
#include "util/text.h"

namespace slicegate::rpc {
namespace {

using journal::Sequence;

constexpr std::size_t kMaxFilteredDevices = 10'000;
// Well under the 4 MiB that clients take by default, and few enough messages to stay in the cache.
constexpr std::size_t kResponseBytes = 256 << 10, kBytesBesidePayload = 72;
// How soon a quiet stream notices that it should end.
constexpr auto kQuietInterval = std::chrono::milliseconds(250);

class Subscription {
 public:
  Subscription(const Parts& parts, Call& call, const v1::SubscribeRequest& request, Sequence start)
      : parts_(parts),
        call_(call),
        devices_(request.device_ids().begin(), request.device_ids().end()),
        end_(request.stop_at_end() ? parts.feed.extent().end : ~Sequence{0}),
        reader_(parts.feed.read_from(start)) {
    std::ranges::sort(devices_);
  }

  void run() {
    response_.set_dropped(reader_->skip_dropped());
    flush(reader_->position());
    while (reader_->position() < end_) {
      call_.require_welcome();
      if (parts_.feed.wait_past(reader_->position(), kQuietInterval)) read();
    }
  }

 private:
  void read() {
    response_.set_dropped(reader_->skip_dropped());
    const Sequence from = reader_->position();
    reader_->read([&](const journal::RecordView& record) {
      pipeline::for_each_entry(record, from, [&](const pipeline::Entry& entry) { add(entry); });
    });
    // A filtered reader hears now and then how far it has come, so that it can commit that.
    const Sequence position = std::min(reader_->position(), std::max(from, end_));
    if (response_.messages_size() > 0 || response_.dropped() > 0 ||
        (position > told_ && (position == end_ || position - told_ > 100'000))) {
      flush(position);
    }
  }

  void add(const pipeline::Entry& entry) {
    const frame::Header& header = entry.header;
    if (entry.after > end_) return;
    if (!devices_.empty() && !std::ranges::binary_search(devices_, header.device_id)) return;
    v1::Message& message = *response_.add_messages();
    message.set_device_id(header.device_id);
    message.set_key_version(header.key_version);
    message.set_counter(header.counter);
    message.mutable_payload()->assign(as_text(entry.payload));
    message.set_received_at_us(to_micros(entry.received_at));
    parts_.cursors.write(entry.after, *message.mutable_cursor());
    size_bytes_ += entry.payload.size() + kBytesBesidePayload;
    if (size_bytes_ >= kResponseBytes) flush(entry.after);
  }

  void flush(Sequence position) {
    call_.require_welcome();
    parts_.cursors.write(told_ = position, *response_.mutable_cursor());
    call_.write(response_);
    response_.Clear();
    size_bytes_ = 0;
  }

  const Parts& parts_;
  Call& call_;
  std::vector<frame::DeviceId> devices_;
  const Sequence end_;
  std::unique_ptr<journal::Reader> reader_;
  v1::SubscribeResponse response_;
  std::size_t size_bytes_ = 0;
  Sequence told_ = 0;
};

Sequence start_of(Parts& parts, const v1::SubscribeRequest& request) {
  parts.feed.refresh();
  const journal::Extent extent = parts.feed.extent();
  if (!v1::Start_IsValid(request.start())) throw Error(Fault::invalid, "there is no such start");
  Sequence start = request.start() == v1::START_NOW ? extent.end : extent.begin;
  if (request.has_cursor()) start = parts.cursors.parse(request.cursor(), extent.end);
  if (request.consumer().empty()) return start;

  require_simple_name("consumer", request.consumer());
  const journal::Consumers consumers = parts.feed.consumers();
  const auto known = consumers.find(request.consumer());
  if (known == consumers.end()) {
    parts.feed.set_consumer(request.consumer(), start);
    return start;
  }
  const bool says_where = request.has_cursor() || request.start() != v1::START_UNSPECIFIED;
  return says_where ? start : known->second;
}

void subscribe(Parts& parts, Call& call) {
  v1::SubscribeRequest request;
  call.read_only(request);
  require_at_most(request.device_ids().size(), kMaxFilteredDevices, "devices");
  Subscription(parts, call, request, start_of(parts, request)).run();
}

void commit(Parts& parts, Call&, v1::CommitRequest& request, v1::CommitResponse&) {
  require_simple_name("consumer", request.consumer());
  parts.feed.refresh();
  parts.feed.set_consumer(request.consumer(),
                          parts.cursors.parse(request.cursor(), parts.feed.extent().end));
}

}  // namespace

std::unique_ptr<grpc::Service> make_message_service(Parts& parts, Guard& guard) {
  auto routes = std::make_unique<Routes>("MessageService", Role::read, parts, guard);
  routes->add("Subscribe", subscribe).add("Commit", commit);
  return routes;
}

}  // namespace slicegate::rpc
