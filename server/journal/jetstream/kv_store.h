// The cluster's key-value store, which lives in the state stream, with this replica's cache of it.
// KvStore is thread-safe.
#pragma once

#include <map>

#include "server/journal/jetstream/store.h"
#include "util/error.h"
#include "util/packing.h"

namespace slicegate::journal {

struct KvEntry {
  Revision revision = 0;  // 0 if the key does not exist
  Bytes text;

  // Decodes a T from the start of the value. Returns a zeroed T if the value is empty or the key
  // does not exist, and throws Error if the value is too short.
  template <Packable T>
  [[nodiscard]] T as() const {
    return text.empty() ? T{} : Unpacker(text).take<T>();
  }
};

class KvStore {
 public:
  explicit KvStore(const Store& store) : state_(store.state) {}

  // Updates the cache with every put that finished before this call. Throws Error on failure.
  void sync();
  // Stores a value, and then syncs. With a `guard`, throws Error (Fault::conflict) unless that is
  // the key's current revision. After any other Error, the value may or may not be stored.
  void put(const std::string& name, ByteView text, std::optional<Revision> guard = std::nullopt);
  // As `put`, for a key that nobody else writes. Such a request can be repeated, so it succeeds as
  // soon as NATS has elected a leader.
  void put_own(const std::string& name, ByteView text);
  // Deletes the key from the stream and this cache, unless its value is newer than `revision`.
  // Other replicas keep it in their caches. Throws Error on failure.
  void remove(const std::string& name, Revision revision);
  // Drops the key from this cache only.
  void forget(const std::string& name);

  // Rethrows an error from reading the bulk pieces that revision `revision` of the key refers to. A
  // missing piece becomes Fault::unavailable if the key has been replaced since, and otherwise
  // Fault::damaged, because pieces are purged only after a replacement.
  [[noreturn]] void rethrow(const Error& error, const std::string& name, Revision revision);

  // Returns the cached entry, without contacting NATS.
  [[nodiscard]] KvEntry get(const std::string& name) const;
  // Returns the cached entries whose keys start with `prefix`, keyed by the rest of the key.
  [[nodiscard]] std::map<std::string, KvEntry> list(const std::string& prefix) const;

 private:
  void sync_to(Revision revision);

  const SealedStream& state_;
  mutable std::mutex mutex_;
  std::map<std::string, KvEntry> entries_;
  std::atomic<Revision> synced_revision_ = 0;
};

}  // namespace slicegate::journal
