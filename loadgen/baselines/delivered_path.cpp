#include "loadgen/baselines/delivered_path.h"

#include <thread>

#include "loadgen/baselines/bare_servers.h"
#include "loadgen/sealer.h"
#include "slicegate/v1/admin.grpc.pb.h"
#include "slicegate/v1/message.grpc.pb.h"
#include "util/error.h"

namespace slicegate::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kPayloadBytes = 16, kFrameBytes = frame::kEmptyFrameBytes + kPayloadBytes;

// Reads and counts every message from now on, as an app would.
class Subscriber {
 public:
  explicit Subscriber(const client::Connection& connection)
      : stub_(connection.stub<v1::MessageService>()), context_(connection.context()) {
    v1::SubscribeRequest request;
    request.set_start(v1::START_NOW);
    stream_ = stub_->Subscribe(context_.get(), request);
    if (!stream_->Read(&response_)) connection.check(stream_->Finish());
    thread_ = std::jthread([this] {
      while (stream_->Read(&response_)) messages_ += response_.messages_size();
    });
  }
  ~Subscriber() { context_->TryCancel(); }

  void wait_for(std::uint64_t messages) const {
    for (const Steady::time_point start = Steady::now(); messages_ < messages;) {
      if (time_since(start) > 60s)
        throw Error(Fault::damaged, "{} of {} frames were delivered", messages_.load(), messages);
      std::this_thread::sleep_for(1ms);
    }
  }

 private:
  std::unique_ptr<v1::MessageService::Stub> stub_;
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::ClientReader<v1::SubscribeResponse>> stream_;
  v1::SubscribeResponse response_;
  std::atomic<std::uint64_t> messages_ = 0;
  std::jthread thread_;
};

struct SealedFrames {
  Bytes bytes;
  std::uint64_t tag_sum = 0;  // of their acknowledgements
};

SealedFrames seal_frames(loadgen::Sealer& sealer, std::size_t count) {
  SealedFrames frames{Bytes(count * kFrameBytes)};
  for (std::size_t i = 0; i < count; ++i) {
    const loadgen::SealedFrame& frame = sealer.next();
    copy_bytes(frame.bytes, &frames.bytes[i * kFrameBytes]);
    frames.tag_sum += frame.acknowledgement_tag;
  }
  return frames;
}

void send_to_daemon(const Address& daemon, const SealedFrames& frames, const Load& load,
                    Histogram& latency) {
  if (send_frames(daemon, frames.bytes, kFrameBytes, load, latency) != frames.tag_sum)
    throw Error(Fault::damaged, "the daemon's acknowledgements are wrong");
}

// Waits until the daemon has finished any checkpoint that the load made due, which it checks once a
// second, and returns its CPU time.
double cpu_seconds_once_idle(const client::Connection& connection) {
  const auto read = [&] {
    return connection.call(&v1::AdminService::Stub::GetStatus).cpu_seconds();
  };
  for (double before = read();;) {
    std::this_thread::sleep_for(1100ms);
    const double now = read();
    if (now - std::exchange(before, now) < 0.01) return now;
  }
}

struct Totals {
  double cpu_seconds = 0, seconds = 0;
  Histogram latency;

  [[nodiscard]] Json per_frame(std::size_t frames) const {
    const auto count = static_cast<double>(frames);
    return {{"cpu_ns", 1e9 * cpu_seconds / count},
            {"frames_per_second", count / seconds},
            {"latency_us", percentiles(latency)}};
  }
};

}  // namespace

Json compare_with_bare_server(const Comparison& comparison) {
  const Load& load = comparison.load;
  const client::Connection connection(comparison.target);
  const Address daemon = Address::resolve(client::local_endpoint(comparison.target.data, "udp"));
  const loadgen::Options options{
      .devices = comparison.devices, .payloads = {kPayloadBytes}, .confirmed = 1};
  const loadgen::Fleet fleet(options, connection);
  const loadgen::TrafficPattern pattern(options, fleet);
  const crypto::Planner planner;
  loadgen::Listeners listeners(options.listening, fleet, pattern);
  loadgen::Sealer sealer(fleet, pattern, listeners, planner);

  // Every device sends once beforehand, so that all replay windows exist, as in a running fleet.
  Histogram ignored;
  const Load warm_up{32, 64};
  const std::size_t warm_up_frames =
      crypto::divide_up(fleet.size(), warm_up.bundle) * warm_up.bundle;
  send_to_daemon(daemon, seal_frames(sealer, warm_up_frames), warm_up, ignored);

  std::optional<Subscriber> subscriber;
  if (comparison.subscribes) subscriber.emplace(connection);
  BareServer bare_server(comparison.bare_file, kFrameBytes, load.bundle > 1);
  Totals bare, ours;
  const double cpu_at_start = cpu_seconds_once_idle(connection);
  const std::size_t round_frames =
      crypto::divide_up(comparison.frames_per_round, load.bundle) * load.bundle;
  for (std::size_t round = 1; round <= comparison.rounds; ++round) {
    const SealedFrames frames = seal_frames(sealer, round_frames);
    Steady::time_point start = Steady::now();
    send_frames(bare_server.address(), frames.bytes, kFrameBytes, load, bare.latency);
    bare.seconds += to_seconds(time_since(start));

    start = Steady::now();
    send_to_daemon(daemon, frames, load, ours.latency);
    if (subscriber) subscriber->wait_for(round * round_frames);
    ours.seconds += to_seconds(time_since(start));
    ours.cpu_seconds = cpu_seconds_once_idle(connection) - cpu_at_start;
  }
  bare.cpu_seconds = bare_server.stop();
  const std::size_t frames = comparison.rounds * round_frames;
  return {{"frames", frames}, {"daemon", ours.per_frame(frames)}, {"bare", bare.per_frame(frames)}};
}

}  // namespace slicegate::bench
