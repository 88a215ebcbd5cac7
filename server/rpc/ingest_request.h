// One Ingest request on its way through the pipeline.
#pragma once

#include "server/rpc/transport/call.h"

namespace slicegate::rpc {

class IngestRequest final : public pipeline::ReplySink {
 public:
  static constexpr std::size_t kMaxBytes = 4 << 20;

  // The answer to one part of the request's frames.
  struct Part {
    std::vector<frame::Verdict> verdicts;
    std::string acknowledgements;
    bool has_downlinks;  // whether `acknowledgements` also holds downlinks
  };

  // Submits a copy of the frames, waiting a little if the pipeline is full. The call is woken once
  // all have their verdicts. Until then the request keeps itself alive, even if the call has gone.
  static std::shared_ptr<IngestRequest> submit(service::MessageService& messages, Call& call,
                                               ByteView frames, bool wants_downlinks,
                                               Reservation memory, Duration waited);

  [[nodiscard]] bool is_answered() const { return pending_ == 0; }
  // These two are for a request that is answered. The parts are in order. The first throws
  // std::bad_alloc if one could not be kept.
  [[nodiscard]] const std::vector<Part>& parts() const;
  Reservation take_memory() { return std::move(memory_); }

  void reply(std::span<const pipeline::Outcome> outcomes) override;
  [[nodiscard]] bool wants_verdicts() const override { return true; }

 private:
  std::weak_ptr<Call> call_;
  service::TokenPointer token_;  // the datagrams refer to it
  Reservation memory_;
  std::vector<Part> parts_;
  std::atomic<std::size_t> pending_ = 0;
  std::atomic<bool> has_lost_parts_ = false;
  std::shared_ptr<IngestRequest> self_;
};

}  // namespace slicegate::rpc
