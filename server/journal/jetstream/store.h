// A cluster's three streams, and the sealing of their messages. docs/storage.md lists their
// subjects. These types are thread-safe, and throw Error on failure.
#pragma once

#include "server/nats/stream.h"
#include "util/sealing.h"

namespace slicegate::journal {

using nats::Revision;

struct Streams {
  // This subject of `state` holds the cluster metadata. It is the only one that is not sealed,
  // since the key for the others comes from it.
  static constexpr const char* kMetadata = "charter";

  Streams(nats::Connection& connection, const std::string& cluster)
      : journal(connection, cluster, "journal", nats::Stream::Keeps::all),
        bulk(connection, cluster, "bulk", nats::Stream::Keeps::all),
        state(connection, cluster, "state", nats::Stream::Keeps::last_of_each_subject) {}

  std::array<nats::Stream*, 3> all() { return {&journal, &bulk, &state}; }

  nats::Stream journal;  // accepted messages
  nats::Stream bulk;     // pieces of large values, valid once a value in `state` lists them
  nats::Stream state;    // the key-value store
};

class SealedStream {
 public:
  SealedStream(nats::Stream& stream, const SecretKey& key) : stream_(stream), key_(key) {}

  nats::Stream* operator->() const { return &stream_; }

  // Seals `head` followed by `body`, with the subject as associated data, and stores the result as
  // nats::Stream::put does.
  Revision put(const std::string& subject, ByteView head, ByteView body,
               std::optional<Revision> guard, nats::RequestOptions options = {}) const;
  // Decrypts a message in place, and returns its plaintext. Throws Error (Fault::damaged) if it
  // fails its check.
  ByteView open(nats::Stored& stored) const;
  // Returns one message's plaintext. Throws Error (Fault::not_found) if it has been purged.
  [[nodiscard]] Bytes get(const std::string& subject, Revision revision) const;

  // Stores one more piece of a large value, and adds its revision to `pieces`. If NATS has no room,
  // it first removes those pieces, which would otherwise keep it full.
  void add_piece(const std::string& subject, ByteView head, ByteView body,
                 std::vector<Revision>& pieces) const;

  [[noreturn]] void report_damage(Revision revision, std::string_view what) const;

 private:
  nats::Stream& stream_;
  SecretKey key_;
};

struct Store {
  Store(Streams& streams, const SecretKey& key)
      : journal(streams.journal, key.derive(KeyPurpose::journal_stream)),
        bulk(streams.bulk, key.derive(KeyPurpose::bulk_stream)),
        state(streams.state, key.derive(KeyPurpose::state_stream)) {}

  const SealedStream journal, bulk, state;
};

}  // namespace slicegate::journal
