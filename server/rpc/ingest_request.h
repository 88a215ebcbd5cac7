// One Ingest request on its way through the pipeline.
#pragma once

#include <condition_variable>
#include <mutex>

#include "server/pipeline/core.h"

namespace slicegate::rpc {

class IngestRequest final : public pipeline::Sender {
 public:
  static constexpr std::size_t kMaxBytes = 4 << 20;

  // What became of one stretch of the frames.
  struct Part {
    std::vector<frame::Verdict> verdicts;
    std::string acknowledgements;
  };

  // Submits a copy of the frames, waiting a little if the pipeline is full.
  IngestRequest(pipeline::Core& core, ByteView frames, const Address& source);
  ~IngestRequest() override { wait(); }

  // In order, once all have their verdicts.
  const std::vector<Part>& wait();

  void reply(std::span<const pipeline::Outcome> outcomes) override;
  [[nodiscard]] bool wants_verdicts() const override { return true; }

 private:
  std::vector<Part> parts_;
  std::mutex mutex_;
  std::condition_variable answered_;
  std::size_t pending_ = 0;
};

}  // namespace slicegate::rpc
