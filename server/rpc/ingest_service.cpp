#include <deque>

#include "server/rpc/ingest_request.h"
#include "server/rpc/services.h"
#include "slicegate/v1/ingest.pb.h"

namespace slicegate::rpc {
namespace {

ByteView frames_of(const std::string& bytes) {
  require_at_most(bytes.size(), IngestRequest::kMaxBytes, "bytes of frames");
  return as_bytes(bytes);
}

template <class Response>
void answer(IngestRequest& request, Response& response) {
  for (const IngestRequest::Part& part : request.wait()) {
    const int count = static_cast<int>(part.verdicts.size());
    response.mutable_verdicts()->Reserve(response.verdicts_size() + count);
    std::ranges::transform(part.verdicts, response.mutable_verdicts()->AddNAlreadyReserved(count),
                           [](frame::Verdict verdict) { return static_cast<int>(verdict) + 1; });
    response.mutable_acknowledgements()->append(part.acknowledgements);
  }
}

// Answers a stream's requests in order on a thread of its own, so that reading goes on meanwhile.
class Answerer {
 public:
  explicit Answerer(Call& call) : thread_([this, &call] { run(call); }) {}
  // Every request that was read is answered, however the stream ends.
  ~Answerer() {
    add(nullptr, 0);
    thread_.join();
  }

  // Returns when there is room for another.
  void add(std::unique_ptr<IngestRequest> request, std::size_t size_bytes) {
    std::unique_lock lock(mutex_);
    queue_.emplace_back(std::move(request), size_bytes);
    bytes_ahead_ += size_bytes;
    changed_.notify_one();
    changed_.wait(lock, [&] { return queue_.size() < kMaxAhead && bytes_ahead_ < kMaxBytesAhead; });
  }

 private:
  static constexpr std::size_t kMaxAhead = 1024, kMaxBytesAhead = IngestRequest::kMaxBytes;

  void run(Call& call) {
    name_thread("ingest stream");
    for (v1::IngestStreamResponse response;; response.Clear()) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return !queue_.empty(); });
      const auto [request, size_bytes] = std::move(queue_.front());
      queue_.pop_front();
      bytes_ahead_ -= size_bytes;
      changed_.notify_one();
      lock.unlock();
      if (!request) return;
      answer(*request, response);
      call.try_write(response);
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<std::unique_ptr<IngestRequest>, std::size_t>> queue_;
  std::size_t bytes_ahead_ = 0;
  std::thread thread_;
};

void ingest(Parts& parts, Call& call, v1::IngestRequest& request, v1::IngestResponse& response) {
  IngestRequest submitted(parts.core, frames_of(request.frames()), call.address());
  answer(submitted, response);
}

void ingest_stream(Parts& parts, Call& call) {
  const Address source = call.address();
  Answerer answerer(call);
  for (v1::IngestStreamRequest request; call.read(request);) {
    const ByteView frames = frames_of(request.frames());
    answerer.add(std::make_unique<IngestRequest>(parts.core, frames, source), frames.size());
  }
}

}  // namespace

std::unique_ptr<grpc::Service> make_ingest_service(Parts& parts, Guard& guard) {
  auto routes = std::make_unique<Routes>("IngestService", Role::ingest, parts, guard);
  // Their frames then get `storage_failed`.
  routes->add("Ingest", ingest, Staleness::allowed)
      .add("IngestStream", ingest_stream, Staleness::allowed);
  return routes;
}

}  // namespace slicegate::rpc
