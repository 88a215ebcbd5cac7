#include "server/journal/jetstream/store.h"

#include <algorithm>

#include "util/error.h"

namespace slicegate::journal {

Revision SealedStream::put(const std::string& subject, ByteView head, ByteView body,
                           std::optional<Revision> guard, nats::RequestOptions options) const {
  const std::size_t size = head.size() + body.size() + SecretKey::kOverheadBytes;
  const auto memory = std::make_unique_for_overwrite<std::uint8_t[]>(size);
  const std::span box(memory.get(), size);
  copy_bytes(body, copy_bytes(head, SecretKey::text_of(box).data()));
  key_.seal(box, as_bytes(subject));
  return stream_.put(subject, box, guard, std::move(options));
}

ByteView SealedStream::open(nats::Stored& stored) const {
  if (!key_.open(stored.data, as_bytes(stored.subject))) {
    report_damage(stored.revision, "fails its check");
  }
  return SecretKey::text_of(stored.data);
}

Bytes SealedStream::get(const std::string& subject, Revision revision) const {
  std::vector<nats::Stored> found = stream_.read(subject, revision, 1, revision);
  if (found.empty() || found.front().revision != revision) {
    throw Error(Fault::not_found, "NATS stream {} no longer has message {}", stream_.name(),
                revision);
  }
  const ByteView text = open(found.front());
  return {text.begin(), text.end()};
}

void SealedStream::add_piece(const std::string& subject, ByteView head, ByteView body,
                             std::vector<Revision>& pieces) const {
  try {
    pieces.push_back(put(subject, head, body, std::nullopt));
  } catch (const nats::ApiError& error) {
    if (!error.is_out_of_space()) throw;
    for (const Revision piece : pieces) stream_.remove(piece);
    throw;
  }
}

void SealedStream::report_damage(Revision revision, std::string_view what) const {
  throw Error(Fault::damaged,
              "NATS stream {} is damaged: message {} {}; see \"Damage\" in docs/cluster.md",
              stream_.name(), revision, what);
}

}  // namespace slicegate::journal
