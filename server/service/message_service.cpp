#include "server/service/message_service.h"

#include "util/text.h"

namespace slicegate::service {

void MessageService::submit(const Principal& caller, std::span<pipeline::Datagram> datagrams,
                            pipeline::ReplySink& sink, Duration timeout) {
  const keystore::Actor& actor = caller.require(Role::ingest);
  for (pipeline::Datagram& datagram : datagrams) datagram.route.token = &actor;
  ingest_.submit(datagrams, sink, timeout);
}

Subscription MessageService::subscribe(const Principal& caller, SubscribeOptions options) {
  const keystore::Actor& actor = caller.require(Role::read);
  keystore_.groups.require_in_scope(options.groups, actor);
  const journal::Sequence start = start_of(options, actor.scope);
  keystore::sort_and_deduplicate(options.devices);
  return {
      keystore_,
      feed_,
      index_,
      {actor.scope, std::move(options.groups), std::move(options.devices), options.wants_details},
      start,
      options.stop_at_end ? feed_.extent().end : ~journal::Sequence{0}};
}

journal::Sequence MessageService::start_of(const SubscribeOptions& options, const Scope& scope) {
  using Start = SubscribeOptions::Start;
  feed_.refresh();
  const journal::Extent extent = feed_.extent();
  journal::Sequence start = options.start == Start::now ? extent.end : extent.begin;
  if (options.cursor) start = cursors_.parse(*options.cursor, extent.end);
  if (options.consumer.empty()) return start;

  const ConsumerNamespace own = namespace_of(scope);
  const std::string name = own.stored_name(options.consumer);
  const journal::Consumers consumers = feed_.consumers();
  const auto known = consumers.find(name);
  if (known == consumers.end()) {
    own.require_room(consumers);
    feed_.set_consumer(name, start);
    return start;
  }
  return options.cursor || options.start != Start::consumer_or_oldest ? start : known->second;
}

// The audit entry comes first, so that a failure cannot leave the move without one.
void MessageService::commit(const Principal& caller, const std::string& consumer,
                            const std::string& cursor) {
  const keystore::Actor& actor = caller.require(Role::read);
  const ConsumerNamespace own = namespace_of(actor.scope);
  const std::string name = own.stored_name(consumer);
  feed_.refresh();
  const journal::Sequence position = cursors_.parse(cursor, feed_.extent().end);
  const journal::Consumers consumers = feed_.consumers();
  if (const auto known = consumers.find(name); known == consumers.end()) {
    own.require_room(consumers);
  } else if (position < known->second) {
    keystore_.audit.record(
        actor.name, "move consumer back",
        fmt::format("{}: from {} to {}", name, cursors_.text(known->second), cursor), actor.scope);
  }
  feed_.set_consumer(name, position);
}

std::vector<ConsumerStats> MessageService::list_consumers(const Principal& caller) {
  const ConsumerNamespace own = namespace_of(caller.require(Role::view).scope);
  feed_.refresh();
  return own.select(consumer_stats(feed_));
}

void MessageService::delete_consumer(const Principal& caller, const std::string& consumer) {
  const keystore::Actor& actor = caller.require(Role::admin);
  feed_.refresh();
  const bool is_stored_name = caller.is_operator() && feed_.consumers().contains(consumer);
  const std::string name =
      is_stored_name ? consumer : namespace_of(actor.scope).stored_name(consumer);
  feed_.set_consumer(name, std::nullopt);
  keystore_.audit.record(actor.name, "delete consumer", name, actor.scope);
}

}  // namespace slicegate::service
