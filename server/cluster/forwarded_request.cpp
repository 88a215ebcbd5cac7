#include "server/cluster/forwarded_request.h"

#include <numeric>

#include "server/cluster/peer_messages.h"
#include "util/text.h"

namespace slicegate::cluster {
namespace {

// Each run of frames is submitted as one datagram. The object deletes itself when all are answered.
class ForwardedRequest final : public pipeline::ReplySink {
 public:
  ForwardedRequest(peer::Forward request, Peers::Done done)
      : request_(std::move(request)), done_(std::move(done)) {
    for (const peer::Token& token : request_.tokens()) {
      require_simple_name("token", token.name());
      tokens_.push_back({token.name(), keystore::Scope::decode(token.scope())});
    }
    for (peer::Frames& frames : *request_.mutable_partitions()) add_runs(frames);
  }

  void submit(const PartitionManager& partitions) {
    std::span<const pipeline::Datagram> rest = datagrams_;
    for (const peer::Frames& frames : request_.partitions()) {
      const auto runs = rest.first(frames.run_bytes().size());
      rest = rest.subspan(runs.size());
      const std::shared_ptr<pipeline::Shard> shard = partitions.shard(frames.partition());
      if (!shard) continue;
      pending_ += runs.size();
      shard->submit(runs, *this, {});
    }
    release(1);
  }

  // The shard has copied the run by now, so its acknowledgements, which are shorter, overwrite it.
  // Replies with downlinks may be longer, and get a buffer of their own.
  void reply(std::span<const pipeline::Outcome> outcomes) override {
    for (const auto& [route, verdicts, acknowledgements, has_downlinks] : outcomes) {
      Run& run = runs_[route->ticket];
      std::ranges::transform(verdicts.first(std::min(verdicts.size(), run.verdicts.size())),
                             run.verdicts.begin(),
                             [](frame::Verdict verdict) { return static_cast<char>(verdict); });
      if (has_downlinks) {
        keep_with_downlinks(acknowledgements, run);
      } else {
        run.acknowledgements = {run.bytes, copy_bytes(acknowledgements, run.bytes)};
      }
    }
    release(outcomes.size());
  }
  [[nodiscard]] bool wants_verdicts() const override { return true; }

 private:
  struct Run {
    std::uint8_t* bytes;       // within the request
    std::span<char> verdicts;  // within the response
    ByteView acknowledgements{};
    Bytes with_downlinks{};
  };

  // If the replies cannot be kept, the run's frames must fail. The forwarding replica would
  // otherwise give them the replies of later frames.
  static void keep_with_downlinks(ByteView replies, Run& run) {
    try {
      run.with_downlinks.assign(replies.begin(), replies.end());
      run.acknowledgements = run.with_downlinks;
    } catch (const std::bad_alloc&) {
      std::ranges::fill(run.verdicts, static_cast<char>(frame::Verdict::storage_failed));
    }
  }

  void add_runs(peer::Frames& frames) {
    constexpr std::size_t kIpBytes = sizeof Address::ip;
    const int count = frames.run_bytes_size();
    const auto sum = [](const auto& list) {
      return std::reduce(list.begin(), list.end(), std::size_t{0});
    };
    require_well_formed(frames.run_frames_size() == count && frames.source_ports_size() == count &&
                        frames.run_tokens_size() == count &&
                        frames.source_ips().size() == count * kIpBytes &&
                        sum(frames.run_bytes()) == frames.frames().size() &&
                        sum(frames.run_frames()) <= frames.frames().size());
    std::string& all_verdicts = *response_.add_forward()->mutable_verdicts();
    all_verdicts.assign(sum(frames.run_frames()),
                        static_cast<char>(frame::Verdict::storage_failed));
    auto* bytes = reinterpret_cast<std::uint8_t*>(frames.mutable_frames()->data());
    char* verdicts = all_verdicts.data();
    for (int i = 0; i < count; ++i) {
      const Address source = decode_address(
          std::string_view(frames.source_ips()).substr(i * kIpBytes), frames.source_ports(i));
      const std::uint32_t token = frames.run_tokens(i);
      require_well_formed(token <= tokens_.size());
      datagrams_.push_back(
          {{bytes, frames.run_bytes(i)},
           {.source = source,
            .ticket = static_cast<std::uint32_t>(runs_.size()),
            .token = token == 0 ? nullptr : &tokens_[token - 1],
            .token_wants_downlinks =
                token != 0 && request_.tokens(static_cast<int>(token) - 1).wants_downlinks()}});
      runs_.push_back({bytes, {verdicts, frames.run_frames(i)}});
      bytes += frames.run_bytes(i);
      verdicts += frames.run_frames(i);
    }
  }

  void release(std::size_t runs) {
    if (pending_.fetch_sub(runs) > runs) return;
    const std::unique_ptr<ForwardedRequest> self(this);
    auto run = runs_.begin();
    for (int i = 0; i < request_.partitions_size(); ++i) {
      std::string& acknowledgements = *response_.mutable_forward(i)->mutable_acknowledgements();
      for (const auto end = run + request_.partitions(i).run_bytes_size(); run != end; ++run) {
        acknowledgements += as_text(run->acknowledgements);
      }
    }
    done_(std::move(response_));
  }

  peer::Forward request_;
  peer::Response response_;
  const Peers::Done done_;
  std::vector<keystore::Actor> tokens_;
  std::vector<Run> runs_;
  std::vector<pipeline::Datagram> datagrams_;  // one for each run
  std::atomic<std::size_t> pending_ = 1;       // the unanswered runs, and one for submit()
};

}  // namespace

void serve_frames(const PartitionManager& partitions, peer::Forward request, Peers::Done done) {
  (new ForwardedRequest(std::move(request), std::move(done)))->submit(partitions);
}

}  // namespace slicegate::cluster
