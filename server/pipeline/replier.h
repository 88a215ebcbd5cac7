// The last stage of the pipeline, which the workers run in parallel. It counts a batch's verdicts,
// and passes them and the acknowledgements to the adapters that submitted the frames.
#pragma once

#include "server/pipeline/batch.h"
#include "server/pipeline/counters.h"
#include "server/pipeline/downlink_finder.h"
#include "server/pipeline/refusals.h"
#include "server/pipeline/source_scores.h"

namespace slicegate::pipeline {

// Not thread-safe; each worker has its own.
class Replier {
 public:
  // If `scores` is given, it is updated with every batch.
  Replier(Counters& counters, Refusals& refusals, SourceScores* scores = nullptr)
      : counters_(counters), refusals_(refusals), scores_(scores) {
    outcomes_.reserve(Batch::kMaxDatagrams);
  }

  // Makes the replier pass the datagrams that may get or confirm a downlink to `sender`.
  void send_downlinks(const keystore::KeyTable& table, DownlinkSender& sender) {
    downlinks_.emplace(table, sender);
  }

  // This replies even if memory has run out.
  void reply(const Batch& batch);

 private:
  void count(const Batch& batch);

  Counters& counters_;
  Refusals& refusals_;
  SourceScores* scores_;
  std::optional<DownlinkFinder> downlinks_;
  // Acknowledgements are never larger than the frames that they answer.
  std::unique_ptr<std::uint8_t[]> acknowledgements_ =
      std::make_unique_for_overwrite<std::uint8_t[]>(Batch::kBytes);
  std::vector<Outcome> outcomes_;
};

// Passes the outcomes to a sink. If the sink runs out of memory, that is only logged, so that other
// sinks still get their replies.
void deliver_to(std::span<const Outcome> outcomes, ReplySink& sink);

// Answers datagrams that found no room in the queue. None may be larger than a batch.
void reply_overloaded(std::span<const Datagram> datagrams, ReplySink& sink, Counters& counters);

}  // namespace slicegate::pipeline
