#include "server/service/message_service.h"

#include "util/text.h"

namespace slicegate::service {
namespace {

using journal::Sequence;

// Returns the position of the first message received at or after `time`, or else the feed's end.
Sequence first_position_since(const journal::Feed& feed, Time time) {
  const Sequence end = feed.extent().end;
  const std::unique_ptr<journal::Reader> reader = feed.read_from(feed.position_before(time));
  std::optional<Sequence> found;
  const auto search = [&](const journal::RecordView& record) {
    if (found || record.time < time) return;  // no message is younger than its record
    pipeline::for_each_message(record, record.first, [&](const pipeline::MessageEntry& message) {
      if (!found && message.received_at >= time) found = message.after - 1;
    });
  };
  for (; !found && reader->position() < end; reader->skip_dropped()) reader->read(search);
  return found.value_or(end);
}

}  // namespace

void MessageService::submit(const Principal& caller, std::span<pipeline::Datagram> datagrams,
                            pipeline::ReplySink& sink, Duration timeout) {
  const keystore::Actor& actor = caller.require(Role::ingest);
  for (pipeline::Datagram& datagram : datagrams) datagram.route.token = &actor;
  ingest_.submit(datagrams, sink, timeout);
}

Subscription MessageService::subscribe(const Principal& caller, SubscribeOptions options) {
  const keystore::Actor& actor = caller.require(Role::read);
  keystore_.groups.require_in_scope(options.groups, actor);
  const Sequence start = start_of(options, actor);
  keystore::sort_and_deduplicate(options.devices);
  return {keystore_,
          feed_,
          index_,
          {actor.scope, std::move(options.groups), std::move(options.devices), options.shard,
           options.wants_details},
          start,
          options.stop_at_end ? feed_.extent().end : ~Sequence{0}};
}

std::optional<Sequence> MessageService::requested_start(const SubscribeOptions& options) const {
  using Start = SubscribeOptions::Start;
  const journal::Extent extent = feed_.extent();
  if (options.cursor) return cursors_.parse(*options.cursor, extent.end);
  if (options.time) return first_position_since(feed_, *options.time);
  if (options.start == Start::consumer_or_oldest) return std::nullopt;
  return options.start == Start::now ? extent.end : extent.begin;
}

Sequence MessageService::start_of(const SubscribeOptions& options, const keystore::Actor& actor) {
  ConsumerNamespace consumers(keystore_, feed_, actor);
  const std::optional<Sequence> requested = requested_start(options);
  Sequence start = requested.value_or(feed_.extent().begin);
  if (options.consumer.empty()) return start;

  require_simple_name("consumer", options.consumer);
  const std::string name = options.shard.consumer_name(options.consumer);
  const std::optional<Sequence> own = consumers.find(name);
  const std::optional<Sequence> unread =
      own ? own : consumers.find_under_other_count(options.consumer, options.shard);
  if (unread && (!requested || (options.keeps_unread && *unread < start))) start = *unread;
  if (!own) consumers.set(name, start, cursors_);
  return start;
}

void MessageService::commit(const Principal& caller, const std::string& consumer, Shard shard,
                            const std::string& cursor) {
  ConsumerNamespace consumers(keystore_, feed_, caller.require(Role::read));
  const std::string name = consumer.substr(0, consumer.find(':'));
  require_simple_name("consumer", name);
  if (name != consumer) shard = Shard::parse(consumer.substr(name.size() + 1));
  consumers.set(shard.consumer_name(name), cursors_.parse(cursor, feed_.extent().end), cursors_);
}

std::vector<ConsumerStats> MessageService::list_consumers(const Principal& caller) {
  const Scope& scope = caller.require(Role::view).scope;
  feed_.refresh();
  return select_consumers(consumer_stats(feed_), *keystore_.groups.all(), scope);
}

void MessageService::delete_consumer(const Principal& caller, const std::string& consumer) {
  ConsumerNamespace(keystore_, feed_, caller.require(Role::admin)).remove(consumer);
}

}  // namespace slicegate::service
