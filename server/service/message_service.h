// Frames coming in, messages going out, and the positions of named consumers.
#pragma once

#include "keystore/keystore.h"
#include "server/journal/cursor.h"
#include "server/journal/feed.h"
#include "server/pipeline/interfaces.h"
#include "server/service/consumer_namespace.h"
#include "server/service/principal.h"
#include "server/service/subscription.h"

namespace slicegate::service {

struct SubscribeOptions {
  enum class Start : std::uint8_t { consumer_or_oldest, oldest, now };

  std::string consumer;  // may be empty
  Start start = Start::consumer_or_oldest;
  std::optional<std::string> cursor;  // takes the place of `start`
  std::optional<Time> time;           // and so does this
  bool keeps_unread = false;          // the start is no later than the consumer's position
  Shard shard;
  std::vector<frame::DeviceId> devices;  // empty for all
  keystore::GroupNames groups;           // empty for all of the caller's
  bool wants_details = false;
  bool stop_at_end = false;
};

class MessageService {
 public:
  MessageService(keystore::Keystore& keystore, pipeline::Ingest& ingest, journal::Feed& feed,
                 std::uint64_t journal_id)
      : keystore_(keystore), ingest_(ingest), feed_(feed), cursors_(journal_id) {}

  // Needs the ingest role, and works as pipeline::Ingest::submit does. The caller's token must stay
  // alive until the datagrams have been answered.
  void submit(const Principal& caller, std::span<pipeline::Datagram> datagrams,
              pipeline::ReplySink& sink, Duration timeout);

  // These two need the read role. A consumer that does not exist is created at the start.
  // A commit that moves one backwards is audited.
  Subscription subscribe(const Principal& caller, SubscribeOptions options);
  void commit(const Principal& caller, const std::string& consumer, Shard shard,
              const std::string& cursor);

  // Needs the view role.
  std::vector<ConsumerStats> list_consumers(const Principal& caller);
  // Needs the admin role, and takes the name as the list shows it.
  void delete_consumer(const Principal& caller, const std::string& consumer);

  [[nodiscard]] const journal::Cursors& cursors() const { return cursors_; }
  // For waiting until there are new messages.
  [[nodiscard]] const journal::Feed& feed() const { return feed_; }

 private:
  journal::Sequence start_of(const SubscribeOptions& options, const keystore::Actor& actor);
  // Returns nullopt if the options leave the start to the consumer.
  [[nodiscard]] std::optional<journal::Sequence> requested_start(
      const SubscribeOptions& options) const;

  keystore::Keystore& keystore_;
  pipeline::Ingest& ingest_;
  journal::Feed& feed_;
  const journal::Cursors cursors_;
  MessageIndex index_{feed_};
};

}  // namespace slicegate::service
