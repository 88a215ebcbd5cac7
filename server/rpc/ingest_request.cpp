#include "server/rpc/ingest_request.h"

namespace slicegate::rpc {
namespace {

// A request is submitted in parts that are small beside a batch, so that batches fill.
constexpr std::size_t kPartBytes = pipeline::Batch::kBytes / 4;
// This covers both the wait for a thread and the wait for room in the pipeline.
constexpr Duration kQueueTimeout = std::chrono::seconds(1);

std::vector<pipeline::Datagram> split_frames(ByteView frames, pipeline::Route route) {
  std::vector<pipeline::Datagram> datagrams;
  while (!frames.empty()) {
    std::size_t size = frames.size() <= kPartBytes ? frames.size() : 0;
    while (size < std::min(kPartBytes, frames.size())) {
      const std::size_t next = frame::first_frame_bytes(frames.subspan(size));
      if (next == 0) break;
      size += next;
    }
    route.ticket = static_cast<std::uint32_t>(datagrams.size());
    datagrams.push_back({frames.first(size), route});
    // What cannot be split is one malformed frame, however long, as a part with no bytes is.
    frames = size == 0 ? ByteView() : frames.subspan(size);
  }
  return datagrams;
}

}  // namespace

std::shared_ptr<IngestRequest> IngestRequest::submit(service::MessageService& messages, Call& call,
                                                     ByteView frames, bool wants_downlinks,
                                                     Reservation memory, Duration waited) {
  std::vector<pipeline::Datagram> datagrams =
      split_frames(frames, {.source = call.peer(), .token_wants_downlinks = wants_downlinks});
  auto request = std::make_shared<IngestRequest>();
  request->call_ = call.weak_from_this();
  request->token_ = call.token();
  request->memory_ = std::move(memory);
  if (datagrams.empty()) return request;
  request->parts_.resize(datagrams.size());
  request->pending_ = datagrams.size();
  request->self_ = request;
  // A timeout of zero would claim the room that is kept for UDP.
  messages.submit(call.principal(), datagrams, *request,
                  std::max(kQueueTimeout - waited, Duration(1)));
  return request;
}

void IngestRequest::reply(std::span<const pipeline::Outcome> outcomes) {
  try {
    for (const auto& [route, verdicts, acknowledgements, has_downlinks] : outcomes) {
      parts_[route->ticket] = {{verdicts.begin(), verdicts.end()},
                               std::string(as_text(acknowledgements)),
                               has_downlinks};
    }
  } catch (const std::bad_alloc&) {
    has_lost_parts_ = true;
  }
  if (pending_.fetch_sub(outcomes.size()) > outcomes.size()) return;
  const std::shared_ptr<IngestRequest> self = std::move(self_);
  if (const std::shared_ptr<Call> call = call_.lock()) call->wake();
}

const std::vector<IngestRequest::Part>& IngestRequest::parts() const {
  if (has_lost_parts_) throw std::bad_alloc();
  return parts_;
}

}  // namespace slicegate::rpc
