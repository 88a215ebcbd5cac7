// Any bytes as the entries of a record: they are reported as damaged, or read as what they spell.
#include "server/pipeline/entry.h"
#include "tests/fuzz/target.h"

namespace slicegate::test {

namespace {

std::string describe(const pipeline::MessageEntry& entry) {
  return fmt::format("{} {} {} {}", to_hex(entry.frame), to_micros(entry.received_at), entry.group,
                     entry.gateway.text());
}

}  // namespace

void test_one(ByteView input) {
  if (input.size() < 2) return;
  constexpr journal::Sequence kFirst = 1000;
  const journal::RecordView record{kFirst, input[0] % 8U, from_micros(1'800'000'000'000'000),
                                   input.subspan(2)};
  const journal::Sequence from = kFirst + input[1] % 8, end = kFirst + record.count;

  static pipeline::EntryWriter writer;
  const journal::Record& rewritten = writer.record();
  writer.start(record.time);
  std::vector<std::string> messages;
  try {
    pipeline::for_each_message(record, 0, [&](const pipeline::MessageEntry& entry) {
      expect(entry.payload.size() <= frame::kMaxPayloadBytes, "a payload is within its limit");
      Bytes bytes(entry.header.frame_bytes());
      entry.header.write(bytes.data());
      const std::size_t fields =
          entry.header.kind == frame::Kind::listening ? frame::Listening::kBytes : 0;
      copy_bytes(entry.payload, copy_bytes(entry.frame.subspan(frame::kHeaderBytes, fields),
                                           &bytes[frame::kHeaderBytes]));
      crypto::write_word(&bytes[bytes.size() - frame::kTagBytes], entry.tag);
      writer.set_gateway(entry.gateway);
      writer.add(bytes, entry.received_at, entry.group);
      messages.push_back(describe(entry));
    });
    expect(rewritten.count() == record.count, "no entry is passed over in silence");
  } catch (const Error& error) {
    expect(error.fault() == Fault::damaged && rewritten.count() < record.count,
           "a refusal is for damage", error.what());
  }
  pipeline::for_each_message(rewritten.view_at(0), 0, [&](const pipeline::MessageEntry& entry) {
    expect(describe(entry) == messages.at(entry.after - 1),
           "messages are written again as they were");
  });
  if (rewritten.count() < record.count) return;

  journal::Sequence position = from;
  pipeline::for_each_message(record, from, [&](const pipeline::MessageEntry& entry) {
    expect(entry.after == ++position, "entries come in order from the position");
  });
  expect(position == std::max(from, end), "every entry after the position comes");
}

}  // namespace slicegate::test
