#include "server/pipeline/replier.h"

#include "util/invariant.h"
#include "util/limited_log.h"

namespace slicegate::pipeline {

void deliver_to(std::span<const Outcome> outcomes, ReplySink& sink) {
  try {
    sink.reply(outcomes);
  } catch (const std::bad_alloc&) {
    static LimitedLog failure_log{Level::error, 1};
    failure_log.write("out of memory while replying to frames; some replies are lost");
  }
}

void Replier::reply(const Batch& batch) {
  if (batch.abandoned) {
    for (const QueuedDatagram& queued : batch.datagrams) {
      const Datagram datagram{{batch.at(queued.offset), queued.size_bytes}, queued.route};
      reply_overloaded({&datagram, 1}, *queued.sink, counters_);
    }
    return;
  }
  // Counting comes first, so that whoever has a reply finds it in the metrics.
  count(batch);
  if (downlinks_) downlinks_->find(batch);

  std::uint8_t* end = acknowledgements_.get();
  ReplySink* sink = nullptr;
  bool wants_verdicts = false;
  const auto deliver = [&] {
    if (!outcomes_.empty()) deliver_to(outcomes_, *sink);
    outcomes_.clear();
  };
  std::size_t i = 0;
  for (const QueuedDatagram& datagram : batch.datagrams) {
    if (datagram.sink != sink) {
      deliver();
      sink = datagram.sink;
      wants_verdicts = sink->wants_verdicts();
    }
    const auto verdicts = std::span(batch.verdicts).subspan(i, datagram.end_frame - i);
    const std::uint8_t* begin = end;
    for (; i < datagram.end_frame; ++i) {
      if (!frame::is_acknowledged(batch.verdicts[i])) continue;
      check_invariant(batch.frames[i].authentic, "only an authentic frame is acknowledged");
      const frame::Header header = batch.header(i);
      if (!header.wants_reply()) continue;
      header.acknowledgement().write(end);
      crypto::write_word(end + frame::kHeaderBytes, batch.frames[i].acknowledgement_tag);
      end += frame::kEmptyFrameBytes;
    }
    if (!wants_verdicts && end == begin) continue;
    const Outcome outcome{&datagram.route, verdicts, {begin, end}};
    if (!downlinks_ || !downlinks_->defer(batch, datagram, outcome)) outcomes_.push_back(outcome);
  }
  deliver();
}

void Replier::count(const Batch& batch) {
  frame::VerdictCounts counts{};
  for (const Verdict verdict : batch.verdicts) ++counts.of(verdict);
  const std::size_t refused =
      batch.verdicts.size() - counts.of(Verdict::accepted) - counts.of(Verdict::duplicate);
  if (refused > 0) refusals_.note(batch, refused);
  if (scores_ != nullptr) scores_->note(batch, refused);
  ++counters_.batches;
  counters_.add(counts);
}

void reply_overloaded(std::span<const Datagram> datagrams, ReplySink& sink, Counters& counters) {
  std::array<Verdict, Batch::kMaxFrames> verdicts;
  const bool wants_verdicts = sink.wants_verdicts();
  for (const Datagram& datagram : datagrams) {
    frame::VerdictCounts counts{};
    std::size_t frames = 0;
    frame::for_each_frame(datagram.bytes, [&](ByteView, bool is_uplink) {
      const Verdict verdict = is_uplink ? Verdict::overloaded : Verdict::malformed;
      verdicts.at(frames++) = verdict;
      ++counts.of(verdict);
    });
    counters.add(counts);
    const Outcome outcome{&datagram.route, {verdicts.data(), frames}, {}};
    if (wants_verdicts) deliver_to({&outcome, 1}, sink);
  }
}

}  // namespace slicegate::pipeline
