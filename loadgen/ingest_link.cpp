#include "loadgen/call_link.h"
#include "slicegate/v1/ingest.grpc.pb.h"

namespace slicegate::loadgen {
namespace {

struct IngestCall {
  v1::IngestRequest request;
  v1::IngestResponse response;
  std::vector<Serial> serials;
};

class IngestLink final : public CallLink<IngestCall> {
 public:
  IngestLink(const RunContext& run, ChannelSimulator& channel, Receiver& receiver)
      : CallLink(run),
        channel_(channel),
        receiver_(receiver),
        stub_(run.connection.stub<v1::IngestService>()) {}
  ~IngestLink() override { finish(); }

 private:
  void fill(IngestCall& call, Duration due) override {
    std::string& frames = *call.request.mutable_frames();
    frames.clear();
    call.request.set_want_downlinks(!run_.listeners.all().empty());
    call.serials.clear();
    while (call.serials.size() < run_.options.bundle)
      call.serials.push_back(channel_.append_next(frames, due));
    channel_.change_gateway();
  }

  Reader start(grpc::ClientContext& context, const IngestCall& call,
               grpc::CompletionQueue& queue) override {
    return stub_->AsyncIngest(&context, call.request, &queue);
  }

  // The verdicts accepted and duplicate promise that the frame is stored, so they count as
  // acknowledgements.
  void record(IngestCall& call, Duration latency) override {
    Receipts& answered = run_.tracker.answered;
    if (std::cmp_not_equal(call.response.verdicts_size(), call.serials.size())) {
      answered.wrong += call.serials.size();
      return;
    }
    ByteView acknowledgements = as_bytes(call.response.acknowledgements());
    std::uint64_t newly_acknowledged = 0;
    for (auto number = call.response.verdicts().begin(); const Serial serial : call.serials) {
      const auto verdict =
          static_cast<frame::Verdict>(std::clamp<int>(*number++, 1, v1::Verdict_MAX) - 1);
      ++run_.tracker.verdicts.of(verdict);
      if (!frame::is_acknowledged(verdict)) continue;
      if (serial == kNoSerial || !take_reply(acknowledgements, serial)) {
        ++answered.wrong;
      } else if (answered.mark(serial)) {
        ++newly_acknowledged;
        receiver_.note_acknowledged(serial);
      }
    }
    if (!acknowledgements.empty()) ++answered.wrong;
    answered.add(latency, newly_acknowledged);
    record_downlinks(call.response);
  }

  // Returns false if the frame's acknowledgement is wrong or missing. A listening frame that has
  // none is noted, since it must have a downlink instead.
  bool take_reply(ByteView& acknowledgements, Serial serial) {
    if (run_.listeners.all().empty() || run_.listeners.find(serial % run_.fleet.size()) == nullptr)
      return !run_.pattern.is_confirmed(serial) || take(acknowledgements, serial);
    if (ByteView rest = acknowledgements; take(rest, serial)) {
      acknowledgements = rest;
    } else {
      awaiting_downlink_.push_back(serial);
    }
    return true;
  }

  void record_downlinks(v1::IngestResponse& response) {
    if (response.downlinks().empty() && awaiting_downlink_.empty()) return;
    std::vector<std::span<std::uint8_t>> downlinks;
    for (std::string& downlink : *response.mutable_downlinks())
      downlinks.emplace_back(reinterpret_cast<std::uint8_t*>(downlink.data()), downlink.size());
    const std::span<const Serial> received = receiver_.receive(downlinks);
    std::vector<Serial> answered(received.begin(), received.end());
    std::ranges::sort(answered);
    std::ranges::sort(awaiting_downlink_);
    if (answered != awaiting_downlink_) ++run_.tracker.answered.wrong;
    awaiting_downlink_.clear();
  }

  bool take(ByteView& acknowledgements, Serial serial) const {
    if (acknowledgements.size() < frame::kEmptyFrameBytes) return false;
    const std::uint8_t* first = acknowledgements.data();
    acknowledgements = acknowledgements.subspan(frame::kEmptyFrameBytes);
    return acknowledged_serial(run_, first) == serial;
  }

  ChannelSimulator& channel_;
  Receiver& receiver_;
  std::vector<Serial> awaiting_downlink_;
  std::unique_ptr<v1::IngestService::Stub> stub_;
};

}  // namespace

std::unique_ptr<Link> make_ingest_link(const RunContext& run, ChannelSimulator& channel,
                                       Receiver& receiver) {
  return std::make_unique<IngestLink>(run, channel, receiver);
}

}  // namespace slicegate::loadgen
