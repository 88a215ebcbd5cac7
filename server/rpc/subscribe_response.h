// Writes a SubscribeResponse in protobuf's wire format. An object for each message would cost more
// than receiving, decrypting and storing it.
#pragma once

#include "server/journal/cursor.h"
#include "server/rpc/wire.h"
#include "server/service/subscription.h"

namespace slicegate::rpc {

class SubscribeResponseWriter {
 public:
  explicit SubscribeResponseWriter(const journal::Cursors& cursors) : cursors_(cursors) {}

  // Says how many messages retention has removed before those of this response.
  void set_dropped(std::uint64_t dropped) { dropped_ = dropped; }
  // The response must not be full.
  void add(const service::Delivery& delivery);

  [[nodiscard]] bool is_empty() const { return size_bytes_ == 0 && dropped_ == 0; }
  [[nodiscard]] bool is_full() const { return size_bytes_ >= kFullBytes; }

  // Returns the response, with the cursor of `position`, and starts the next one. The bytes are
  // valid until the next call.
  ByteView finish(journal::Sequence position);

 private:
  // Well under the 4 MiB that clients take by default, and small enough to stay in the cache.
  static constexpr std::size_t kFullBytes = 256 << 10;
  // For the message that fills a response, and the fields after it.
  static constexpr std::size_t kSpareBytes =
      2 * frame::kMaxPayloadBytes + 2 * keystore::kMaxLabels * keystore::kMaxLabelValueBytes;

  const journal::Cursors& cursors_;
  std::unique_ptr<std::uint8_t[]> bytes_ =
      std::make_unique_for_overwrite<std::uint8_t[]>(kFullBytes + kSpareBytes);
  std::size_t size_bytes_ = 0;
  std::uint64_t dropped_ = 0;
  // Consecutive messages mostly have one gateway, whose text is then made once.
  std::string gateway_marker_, gateway_text_;
};

}  // namespace slicegate::rpc
