// Answers the datagrams whose listening uplinks may get or confirm a downlink, or get a pending
// key. It has a thread of its own, since it must store the downlinks' changes of state first, which
// no other frame should wait for. Safe to use from any thread.
#pragma once

#include "keystore/downlink_store.h"
#include "proto/frame/traffic_keys.h"
#include "server/pipeline/batch.h"
#include "util/limited_log.h"
#include "util/periodic_task.h"

namespace slicegate::pipeline {

// All that is needed to answer one listening uplink, without the key table.
struct DrawingUplink {
  DrawingUplink() = default;
  DrawingUplink(const DrawingUplink&) = default;
  DrawingUplink& operator=(const DrawingUplink&) = default;
  ~DrawingUplink() {
    crypto::wipe(&root, sizeof root);
    crypto::wipe(&next_root, sizeof next_root);
  }

  frame::Header header;
  frame::Listening listening;
  std::size_t acknowledgement;  // index of the datagram's acknowledgement that a downlink replaces
  bool concerns_queue, may_draw;
  crypto::Cipher cipher;
  std::optional<std::uint8_t> next_version;  // set if the reply is a pending key
  crypto::Key root, next_root;
};

struct DeferredReply {
  ReplySink* sink;
  Route route;
  std::vector<Verdict> verdicts;
  Bytes acknowledgements;
  std::vector<DrawingUplink> uplinks;
};

class DownlinkSender {
 public:
  enum class Thread : std::uint8_t { own, none };
  struct Sent {
    std::uint64_t data, keys;
  };

  DownlinkSender(keystore::DownlinkStore& store, const keystore::KeyHierarchy& keys,
                 const crypto::Planner& planner, Thread thread = Thread::own);
  ~DownlinkSender() { stop(); }

  // Takes over the reply to a datagram. Returns false if too many are waiting, or after `stop`.
  bool defer(DeferredReply reply);
  // Sends the replies that are waiting. Its own thread calls this, if it has one.
  void send_waiting();
  // Sends the replies that are waiting, and takes no more.
  void stop();

  [[nodiscard]] const keystore::DownlinkIndex& index() const { return store_.index(); }
  // Counts every transmission, so a downlink may be counted several times.
  [[nodiscard]] Sent sent() const { return {sent_data_, sent_keys_}; }

 private:
  struct Draft {
    const DrawingUplink* uplink;
    Bytes frame;
  };

  std::vector<keystore::DownlinkRequest> draw(std::span<const DeferredReply> replies);
  std::vector<Draft> make_downlinks(std::span<const DeferredReply> replies);
  Bytes key_downlink(const DrawingUplink& uplink) const;
  void seal(std::span<Draft> drafts);

  keystore::DownlinkStore& store_;
  const keystore::KeyHierarchy& keys_;
  crypto::Executor executor_;
  frame::Deriver deriver_;
  LimitedLog failure_log_{Level::error, 1};
  std::atomic<std::uint64_t> sent_data_ = 0, sent_keys_ = 0;

  std::mutex mutex_;
  std::vector<DeferredReply> waiting_;
  std::size_t waiting_frames_ = 0;
  bool is_stopped_ = false;
  std::optional<PeriodicTask> task_;
};

}  // namespace slicegate::pipeline
