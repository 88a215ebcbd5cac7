#include "server/cluster/forward_batch.h"

#include <algorithm>

namespace slicegate::cluster {

using frame::Verdict;

// Each run is submitted as one datagram, so it must be small beside a batch.
constexpr std::size_t kMaxRunBytes = 32 << 10;

void ForwardBatch::Share::add(ByteView frame, const Address& source, std::uint32_t token) {
  if (frame_count++ == 0 || source != last_source || token != last_token ||
      *frames.run_bytes().rbegin() >= kMaxRunBytes) {
    last_source = source;
    last_token = token;
    frames.add_run_tokens(token);
    frames.add_run_bytes(0);
    frames.add_run_frames(0);
    frames.mutable_source_ips()->append(as_text(source.ip));
    frames.add_source_ports(source.port);
  }
  frames.mutable_frames()->append(as_text(frame));
  *frames.mutable_run_bytes()->rbegin() += static_cast<std::uint32_t>(frame.size());
  ++*frames.mutable_run_frames()->rbegin();
}

std::uint32_t ForwardBatch::number_of(const pipeline::Route& route) {
  if (route.token == nullptr) return 0;
  const std::pair token(route.token, route.token_wants_downlinks);
  auto known = std::ranges::find(tokens_, token);
  if (known == tokens_.end()) known = tokens_.insert(known, token);
  return static_cast<std::uint32_t>(known - tokens_.begin()) + 1;
}

void ForwardBatch::add(const pipeline::Datagram& datagram, pipeline::ReplySink& sink) {
  const std::uint32_t token = number_of(datagram.route);
  frame::for_each_frame(datagram.bytes, [&](ByteView frame, bool is_uplink) {
    if (!is_uplink) return frames_.push_back({});
    const frame::Header header = frame::Header::read(frame.data());
    const Partition partition = partition_of(header.device_id, shares_.size());
    frames_.push_back({partition, true, header.wants_reply()});
    shares_[partition].add(frame, datagram.route.source, token);
  });
  origins_.push_back({&sink, datagram.route, static_cast<std::uint32_t>(frames_.size())});
  weight_ += weight_of(datagram);
}

peer::Request ForwardBatch::request_for(std::span<const Partition> partitions) const {
  peer::Request request;
  for (const Partition partition : partitions) {
    peer::Frames& frames = *request.mutable_forward()->add_partitions() = shares_[partition].frames;
    frames.set_partition(partition);
  }
  for (const auto& [token, wants_downlinks] : tokens_) {
    peer::Token& message = *request.mutable_forward()->add_tokens();
    message.set_name(token->name);
    message.set_scope(token->scope.encode());
    message.set_wants_downlinks(wants_downlinks);
  }
  return request;
}

void ForwardBatch::take_response(std::span<const Partition> partitions,
                                 std::optional<peer::Response> response) {
  const auto is_unknown = [](unsigned char verdict) {
    return verdict >= frame::kVerdictNames.size();
  };
  for (int i = 0; const Partition partition : partitions) {
    Share& share = shares_[partition];
    share.results.Clear();
    if (response && i < response->forward_size())
      share.results = std::move(*response->mutable_forward(i++));
    std::string& verdicts = *share.results.mutable_verdicts();
    if (verdicts.size() != share.frame_count || std::ranges::any_of(verdicts, is_unknown)) {
      verdicts.assign(share.frame_count, static_cast<char>(Verdict::storage_failed));
    }
  }
}

bool ForwardBatch::should_retry(Partition partition) const {
  const auto has = [&verdicts = shares_[partition].results.verdicts()](Verdict verdict) {
    return verdicts.find(static_cast<char>(verdict)) != std::string::npos;
  };
  return has(Verdict::storage_failed) && !has(Verdict::accepted);
}

// Each partition's results are in the order of its frames.
void ForwardBatch::gather() {
  verdicts_.resize(frames_.size());
  std::size_t reply_bytes = 0;
  for (const Share& share : shares_) reply_bytes += share.results.acknowledgements().size();
  acknowledgements_.resize(reply_bytes);
  std::uint8_t* end = acknowledgements_.data();
  std::size_t i = 0;
  for (const Origin& origin : origins_) {
    const auto verdicts = std::span(verdicts_).subspan(i, origin.end_frame - i);
    const std::uint8_t* begin = end;
    bool has_downlinks = false;
    for (; i < origin.end_frame; ++i) {
      const auto [partition, is_uplink, wants_reply] = frames_[i];
      Share& share = shares_[partition];
      verdicts_[i] = is_uplink
                         ? static_cast<Verdict>(share.results.verdicts()[share.next_verdict++])
                         : Verdict::malformed;
      if (!wants_reply || !frame::is_acknowledged(verdicts_[i])) continue;
      const ByteView rest =
          as_bytes(share.results.acknowledgements()).subspan(share.next_acknowledgement);
      const std::size_t size = frame::first_frame_bytes(rest);
      has_downlinks |= size > frame::kEmptyFrameBytes;
      end = copy_bytes(rest.first(size), end);
      share.next_acknowledgement += size;
    }
    outcomes_.push_back({&origin.route, verdicts, {begin, end}, has_downlinks});
  }
}

void ForwardBatch::reply(pipeline::Counters& counters, pipeline::Refusals& refusals) {
  gather();
  frame::VerdictCounts counts{};
  for (const Verdict verdict : verdicts_) ++counts.of(verdict);
  counters.add(counts);
  // Malformed frames reach no partition, so one of them is recorded here as a sample.
  if (counts.of(Verdict::malformed) > 0) {
    const auto outcome = std::ranges::find_if(outcomes_, [](const pipeline::Outcome& each) {
      return std::ranges::count(each.verdicts, Verdict::malformed) > 0;
    });
    refusals.add_recent({Verdict::malformed, system_time(), {}, outcome->route->source, 1});
  }

  for (std::size_t begin = 0, end = 0; begin < origins_.size(); begin = end) {
    pipeline::ReplySink* sink = origins_[begin].sink;
    while (end < origins_.size() && origins_[end].sink == sink) ++end;
    std::span outcomes = std::span(outcomes_).subspan(begin, end - begin);
    if (!sink->wants_verdicts()) {
      const auto is_silent = [](const pipeline::Outcome& each) {
        return each.acknowledgements.empty();
      };
      outcomes = {outcomes.begin(), std::ranges::remove_if(outcomes, is_silent).begin()};
    }
    if (!outcomes.empty()) sink->reply(outcomes);
  }

  origins_.clear();
  frames_.clear();
  tokens_.clear();
  outcomes_.clear();
  weight_ = 0;
  for (Share& share : shares_) {
    share.frames.Clear();
    share.results.Clear();
    share.frame_count = share.next_verdict = share.next_acknowledgement = 0;
  }
}

}  // namespace slicegate::cluster
