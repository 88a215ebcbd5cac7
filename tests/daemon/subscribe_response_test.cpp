// Compares the daemon's own serializer for SubscribeResponse with protobuf's.
#include "server/rpc/subscribe_response.h"

#include <random>

#include "slicegate/v1/message.pb.h"
#include "tests/support/errors.h"

namespace slicegate::test {
namespace {

TEST(SubscribeResponseWriter, WritesTheSameBytesAsProtobuf) {
  std::mt19937_64 random(1);
  const auto number = [&] { return random() % 4 == 0 ? 0 : random() >> random() % 64; };
  const journal::Cursors cursors(random());
  rpc::SubscribeResponseWriter writer(cursors);
  int full_responses = 0;
  for (int round = 0; round < 200; ++round) {
    v1::SubscribeResponse expected;
    for (auto count = number() % 4000; count-- > 0 && !writer.is_full();) {
      const Bytes payload(std::min(number() % 1200, frame::kMaxPayloadBytes),
                          static_cast<std::uint8_t>(random()));
      const std::string group(number() % 65, 'g'), gateway(number() % 65, 't');
      // Protobuf writes several labels in no fixed order.
      const keystore::Labels labels{{"key", std::string(number() % 256 + 1, 'v')}};
      const keystore::Row device{.name = std::string(number() % 257, 'n'),
                                 .labels = keystore::encode_labels(labels)};
      const bool has_details = random() % 2 == 0;
      pipeline::Gateway::Buffer marker;
      const pipeline::MessageEntry entry{
          .after = number(),
          .received_at = from_micros(static_cast<std::int64_t>(number())),
          .header = {.key_version = static_cast<std::uint8_t>(number()),
                     .counter = static_cast<std::uint32_t>(number()),
                     .device_id = number()},
          .payload = payload,
          .gateway = pipeline::Gateway::of_token(gateway, marker)};
      writer.add({entry, group, has_details ? &device : nullptr});
      v1::Message& message = *expected.add_messages();
      message.set_device_id(entry.header.device_id);
      message.set_key_version(entry.header.key_version);
      message.set_counter(entry.header.counter);
      message.set_payload(std::string(as_text(payload)));
      message.set_received_at_us(to_micros(entry.received_at));
      message.set_cursor(cursors.text(entry.after));
      message.set_group(group);
      message.set_gateway(gateway);
      if (!has_details) continue;
      message.set_name(device.name);
      message.mutable_labels()->insert(labels.begin(), labels.end());
    }
    if (writer.is_full()) ++full_responses;
    const journal::Sequence position = number();
    expected.set_cursor(cursors.text(position));
    expected.set_dropped(number());
    writer.set_dropped(expected.dropped());
    ASSERT_TRUE(as_text(writer.finish(position)) == expected.SerializeAsString()) << round;
    ASSERT_TRUE(writer.is_empty());
  }
  EXPECT_GT(full_responses, 0);
}

}  // namespace
}  // namespace slicegate::test
