#include "server/rpc/ingest_request.h"

namespace slicegate::rpc {
namespace {

// Small beside a batch, so that batches fill.
constexpr std::size_t kPartBytes = pipeline::Batch::kBytes / 4;
constexpr auto kPatience = std::chrono::seconds(1);

}  // namespace

IngestRequest::IngestRequest(pipeline::Core& core, ByteView frames, const Address& source) {
  std::vector<pipeline::Arrival> arrivals;
  while (!frames.empty()) {
    std::size_t size = frames.size() <= kPartBytes ? frames.size() : 0;
    while (size < std::min(kPartBytes, frames.size())) {
      const std::size_t next = frame::first_frame_bytes(frames.subspan(size));
      if (next == 0) break;
      size += next;
    }
    const auto ticket = static_cast<std::uint32_t>(arrivals.size());
    arrivals.push_back({frames.first(size), {.source = source, .ticket = ticket}});
    // What cannot be split is one malformed frame, however long, as a part with no bytes is.
    frames = size == 0 ? ByteView() : frames.subspan(size);
  }
  parts_.resize(pending_ = arrivals.size());
  core.submit(arrivals, *this, kPatience);
}

void IngestRequest::reply(std::span<const pipeline::Outcome> outcomes) {
  for (const auto& [route, verdicts, acknowledgements] : outcomes) {
    parts_[route->ticket] = {{verdicts.begin(), verdicts.end()},
                             std::string(as_text(acknowledgements))};
  }
  const std::lock_guard lock(mutex_);
  pending_ -= outcomes.size();
  if (pending_ == 0) answered_.notify_one();
}

const std::vector<IngestRequest::Part>& IngestRequest::wait() {
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [&] { return pending_ == 0; });
  return parts_;
}

}  // namespace slicegate::rpc
