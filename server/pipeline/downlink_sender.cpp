#include "server/pipeline/downlink_sender.h"

#include "proto/frame/downlink.h"
#include "server/pipeline/replier.h"

namespace slicegate::pipeline {
namespace {

// While this many frames wait for the sender, further listening uplinks get plain acknowledgements.
// The limit also keeps a transaction short.
constexpr std::size_t kMaxWaitingFrames = 32768;

// Returns a downlink that is not sealed yet, with room for its data.
Bytes start_downlink(const frame::Header& uplink, keystore::DownlinkId id, frame::DownlinkType type,
                     std::size_t data_bytes) {
  const frame::Header header = frame::downlink_header(uplink, data_bytes);
  Bytes bytes(header.frame_bytes());
  header.write(bytes.data());
  crypto::write_word(&bytes[frame::kHeaderBytes], crypto::big_endian(id));
  bytes[frame::kDownlinkTextOffset] = static_cast<std::uint8_t>(type);
  return bytes;
}

std::uint8_t* data_of(Bytes& downlink) { return &downlink[frame::kDownlinkTextOffset + 1]; }

}  // namespace

DownlinkSender::DownlinkSender(keystore::DownlinkStore& store, const keystore::KeyHierarchy& keys,
                               const crypto::Planner& planner, Thread thread)
    : store_(store), keys_(keys), executor_(planner) {
  if (thread == Thread::own)
    task_.emplace("downlinks", std::chrono::hours(1), [this] { send_waiting(); });
}

bool DownlinkSender::defer(DeferredReply reply) {
  const std::lock_guard lock(mutex_);
  if (is_stopped_ || waiting_frames_ >= kMaxWaitingFrames) return false;
  waiting_frames_ += waiting_.emplace_back(std::move(reply)).verdicts.size();
  if (task_ && waiting_.size() == 1) task_->wake();
  return true;
}

void DownlinkSender::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopped_ = true;
  }
  if (task_) task_->stop();
  send_waiting();
}

void DownlinkSender::send_waiting() {
  std::vector<DeferredReply> replies;
  {
    const std::lock_guard lock(mutex_);
    replies.swap(waiting_);
    waiting_frames_ = 0;
  }
  std::vector<Draft> drafts;
  try {
    drafts = make_downlinks(replies);
  } catch (const std::bad_alloc&) {
    failure_log_.write("out of memory while sealing downlinks; devices get only acknowledgements");
  }
  auto draft = drafts.begin();
  for (DeferredReply& reply : replies) {
    Outcome outcome{&reply.route, reply.verdicts, reply.acknowledgements};
    Bytes mixed;
    try {
      std::size_t copied = 0;
      for (const DrawingUplink& uplink : reply.uplinks) {
        if (draft == drafts.end() || draft->uplink != &uplink) continue;
        const std::size_t at = uplink.acknowledgement * frame::kEmptyFrameBytes;
        mixed.insert(mixed.end(), &reply.acknowledgements[copied], &reply.acknowledgements[at]);
        mixed.insert(mixed.end(), draft->frame.begin(), draft->frame.end());
        copied = at + frame::kEmptyFrameBytes;
        ++(uplink.next_version ? sent_keys_ : sent_data_);
        ++draft;
      }
      const ByteView rest = outcome.acknowledgements.subspan(copied);
      mixed.insert(mixed.end(), rest.begin(), rest.end());
      outcome = {&reply.route, reply.verdicts, mixed, copied > 0};
    } catch (const std::bad_alloc&) {
      draft = drafts.end();
    }
    deliver_to({&outcome, 1}, *reply.sink);
  }
}

// Picks each uplink's data downlink. If the changes of state cannot be stored, it picks none.
std::vector<keystore::DownlinkRequest> DownlinkSender::draw(
    std::span<const DeferredReply> replies) {
  std::vector<keystore::DownlinkRequest> requests;
  for (const DeferredReply& reply : replies) {
    for (const DrawingUplink& uplink : reply.uplinks) {
      if (!uplink.concerns_queue) continue;
      requests.push_back(
          {uplink.header.device_id, uplink.listening, uplink.may_draw && !uplink.next_version});
    }
  }
  try {
    if (!requests.empty()) store_.draw(requests);
  } catch (const Error& error) {
    failure_log_.write("{}; devices get only acknowledgements", error.what());
    for (keystore::DownlinkRequest& request : requests) request.drawn_id = 0;
  }
  return requests;
}

std::vector<DownlinkSender::Draft> DownlinkSender::make_downlinks(
    std::span<const DeferredReply> replies) {
  const std::vector<keystore::DownlinkRequest> requests = draw(replies);
  auto next_request = requests.begin();
  std::vector<Draft> drafts;
  for (const DeferredReply& reply : replies) {
    for (const DrawingUplink& uplink : reply.uplinks) {
      const keystore::DownlinkRequest* request = uplink.concerns_queue ? &*next_request++ : nullptr;
      if (uplink.next_version) {
        drafts.push_back({&uplink, key_downlink(uplink)});
      } else if (request != nullptr && request->drawn_id != 0) {
        drafts.push_back(
            {&uplink, start_downlink(uplink.header, request->drawn_id, frame::DownlinkType::data,
                                     request->drawn_data.size())});
        copy_bytes(request->drawn_data, data_of(drafts.back().frame));
      }
    }
  }
  for (std::span<Draft> rest = drafts; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), frame::Deriver::kBatch);
    seal(rest.first(count));
    rest = rest.subspan(count);
  }
  return drafts;
}

// The id is a keyed hash of the plaintext, so it needs no storage and changes whenever that does.
Bytes DownlinkSender::key_downlink(const DrawingUplink& uplink) const {
  const ByteView key = ByteView(uplink.next_root.bytes).first(crypto::key_bytes(uplink.cipher));
  std::array<std::uint8_t, sizeof(frame::DeviceId) + 1 + sizeof(crypto::Key)> hashed{};
  crypto::write_word(hashed.data(), uplink.header.device_id);
  hashed[sizeof(frame::DeviceId)] = *uplink.next_version;
  copy_bytes(key, &hashed[sizeof(frame::DeviceId) + 1]);
  const auto id = static_cast<keystore::DownlinkId>(keys_.downlink_hashes.fingerprint(hashed) | 1);
  crypto::wipe(hashed.data(), hashed.size());
  Bytes downlink = start_downlink(uplink.header, id, frame::DownlinkType::key, 1 + key.size());
  *data_of(downlink) = *uplink.next_version;
  copy_bytes(key, data_of(downlink) + 1);
  return downlink;
}

void DownlinkSender::seal(std::span<Draft> drafts) {
  std::vector<frame::Derivation> derivations;
  derivations.reserve(drafts.size());
  for (const auto& [uplink, bytes] : drafts) {
    const frame::Header& header = uplink->header;
    derivations.push_back({uplink->cipher, header.key_version, frame::segment_of(header.counter),
                           header.device_id, &uplink->root, frame::downlink_id_of(bytes.data())});
  }
  const std::span<const frame::TrafficKey> keys = deriver_.derive(executor_, derivations);
  std::vector<crypto::AeadJob> jobs;
  for (const crypto::Cipher cipher : crypto::kAllCiphers) {
    jobs.clear();
    for (std::size_t i = 0; i < drafts.size(); ++i) {
      if (derivations[i].cipher != cipher) continue;
      std::uint8_t* bytes = drafts[i].frame.data();
      jobs.push_back(
          frame::downlink_job(frame::KeyParts::of(keys[i]), frame::Header::read(bytes), bytes));
    }
    if (jobs.empty()) continue;
    crypto::aead_seal(executor_, cipher, jobs);
    for (const crypto::AeadJob& job : jobs)
      crypto::write_word(job.data.data() + job.data.size(), job.tag);
  }
}

}  // namespace slicegate::pipeline
