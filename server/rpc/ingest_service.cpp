#include "server/rpc/ingest_request.h"
#include "server/rpc/services.h"
#include "server/rpc/wire.h"
#include "slicegate/v1/ingest.pb.h"

namespace slicegate::rpc {
namespace {

// Both methods have the same messages on the wire.
static_assert(int{v1::IngestRequest::kFramesFieldNumber} ==
                  v1::IngestStreamRequest::kFramesFieldNumber &&
              int{v1::IngestResponse::kVerdictsFieldNumber} ==
                  v1::IngestStreamResponse::kVerdictsFieldNumber &&
              int{v1::IngestResponse::kAcknowledgementsFieldNumber} ==
                  v1::IngestStreamResponse::kAcknowledgementsFieldNumber &&
              int{v1::IngestRequest::kWantDownlinksFieldNumber} ==
                  v1::IngestStreamRequest::kWantDownlinksFieldNumber &&
              int{v1::IngestResponse::kDownlinksFieldNumber} ==
                  v1::IngestStreamResponse::kDownlinksFieldNumber);

// The request, its acknowledgements, and their copy in the response.
constexpr std::size_t memory_for_frames(std::size_t request_bytes) {
  return 1024 + 3 * request_bytes;
}

struct IngestFields {
  ByteView frames;
  bool wants_downlinks = false;
};

IngestFields fields_of(Bytes& request) {
  constexpr auto kFramesTag = wire::tag(v1::IngestRequest::kFramesFieldNumber, wire::with_length);
  constexpr auto kWantTag = wire::tag(v1::IngestRequest::kWantDownlinksFieldNumber, wire::varint);
  IngestFields found;
  for (wire::Fields fields(request); fields.has_more();) {
    const wire::Field field = fields.next();
    if (field.tag == kFramesTag) found.frames = field.bytes;
    if (field.tag == kWantTag) found.wants_downlinks = field.number != 0;
  }
  require_at_most(found.frames.size(), IngestRequest::kMaxBytes, "bytes of frames");
  return found;
}

void add_replies(const IngestRequest::Part& part, v1::IngestResponse& response) {
  if (!part.has_downlinks) {
    response.mutable_acknowledgements()->append(part.acknowledgements);
    return;
  }
  frame::for_each_frame(as_bytes(part.acknowledgements), [&](ByteView reply, bool) {
    const bool is_downlink = frame::Kind{reply.front()} == frame::Kind::downlink;
    (is_downlink ? response.add_downlinks() : response.mutable_acknowledgements())
        ->append(as_text(reply));
  });
}

v1::IngestResponse response_to(const IngestRequest& request) {
  v1::IngestResponse response;
  for (const IngestRequest::Part& part : request.parts()) {
    const int count = static_cast<int>(part.verdicts.size());
    response.mutable_verdicts()->Reserve(response.verdicts_size() + count);
    std::ranges::transform(part.verdicts, response.mutable_verdicts()->AddNAlreadyReserved(count),
                           [](frame::Verdict verdict) { return static_cast<int>(verdict) + 1; });
    add_replies(part, response);
  }
  return response;
}

// Submits each request as it comes, and answers them in order. Every request that was submitted is
// answered, however the stream ends.
class IngestHandler final : public Handler {
 public:
  IngestHandler(Call& call, Services& services) : Handler(call), messages_(services.messages) {}

  void on_request(Message request) override {
    const auto waited = std::chrono::duration_cast<Duration>(call().request_age());
    const auto [frames, wants_downlinks] = fields_of(request.bytes);
    submitted_.push_back(IngestRequest::submit(messages_, call(), frames, wants_downlinks,
                                               std::move(request.memory), waited));
    on_wake();
  }

  void on_wake() override {
    for (; !submitted_.empty() && submitted_.front()->is_answered(); submitted_.pop_front()) {
      IngestRequest& request = *submitted_.front();
      respond(call(), response_to(request), request.take_memory());
      if (call().method().shape == Shape::unary) call().finish();
    }
  }

  [[nodiscard]] bool owes_responses() const override { return !submitted_.empty(); }

 private:
  service::MessageService& messages_;
  std::list<std::shared_ptr<IngestRequest>> submitted_;
};

}  // namespace

void add_ingest_service(Router& router, Services& services) {
  // On a replica that is cut off, their frames get `storage_failed`.
  Routes(router, services, "slicegate.v1.IngestService",
         {.role = Role::ingest, .staleness = Staleness::allowed, .memory_for = memory_for_frames})
      .add<IngestHandler>("Ingest", Shape::unary)
      .add<IngestHandler>("IngestStream", Shape::pipelined);
}

}  // namespace slicegate::rpc
