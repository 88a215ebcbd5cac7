#include "server/pipeline/inspector.h"

#include <fmt/core.h>

#include "proto/frame/downlink.h"
#include "server/pipeline/opener.h"

namespace slicegate::pipeline {
namespace {

std::string explain_malformed(ByteView rest) {
  if (rest.size() < frame::kEmptyFrameBytes) {
    return fmt::format("there are {} bytes here, and the shortest frame has {}", rest.size(),
                       frame::kEmptyFrameBytes);
  }
  if (frame::first_frame_bytes(rest) == 0) {
    return fmt::format(
        "its length field, the big-endian bytes 2 and 3, says {}; that counts the ciphertext and "
        "the tag, must be 8 to 1032, and must fit the {} bytes after the header",
        rest[2] << 8 | rest[3], rest.size() - frame::kHeaderBytes);
  }
  if (frame::Kind{rest[0]} == frame::Kind::acknowledgement) {
    return "it is an acknowledgement, which goes to a device and not from one";
  }
  const frame::Header header = frame::Header::read(rest.data());
  if (frame::is_downlink(header)) {
    return fmt::format(
        "it is the downlink {:08x}, with {} bytes of data or key, which goes to a device and not "
        "from one",
        frame::downlink_id_of(rest.data()), header.payload_bytes - frame::kDownlinkIdBytes - 1);
  }
  if (header.kind == frame::Kind::listening) {
    return "it is a listening uplink, which needs five bytes for `handled` and `room` before its "
           "payload";
  }
  return fmt::format(
      "its first byte is {:#04x}; an uplink starts with 0x10, or 0x11 if confirmed, or 0x13 if "
      "listening",
      rest[0]);
}

std::string live_versions(frame::DeviceId id, const keystore::KeyTable& table) {
  std::string versions;
  for (std::uint32_t version = 0; version <= 255; ++version) {
    if (table.find(id, version, keystore::Usage::framed).outcome != keystore::Search::found)
      continue;
    versions += fmt::format("{}{}", versions.empty() ? "" : " and ", version);
  }
  return versions;
}

std::string explain(Verdict verdict, const frame::Header& header, Slot slot, const Window& window,
                    const keystore::KeyTable& table) {
  const std::string id = to_hex(header.device_id);
  switch (verdict) {
    case Verdict::unknown_device:
      return fmt::format("no device has the id {}", id);
    case Verdict::wrong_usage:
      return fmt::format("device {} is registered as raw, so its key opens no frames", id);
    case Verdict::disabled:
      return fmt::format("device {0} is disabled; `device enable {0}` lets it in again", id);
    case Verdict::unknown_key_version:
      return fmt::format("the frame is under key version {}, and device {} has only version {}",
                         header.key_version, id, live_versions(header.device_id, table));
    case Verdict::bad_tag:
      return fmt::format(
          "the tag does not match: the frame was altered, or the device has another key or "
          "another cipher than {}; compare the key_check of `device show {}` with the factory's",
          crypto::name(table.hot(slot).cipher), id);
    case Verdict::too_old:
      if (header.counter < table.cold(slot).first_counter) {
        return fmt::format("counter {} is not above the floor, {}, that was given as last_counter",
                           header.counter, table.cold(slot).first_counter - 1);
      }
      return fmt::format(
          "counter {} is more than {} below the highest accepted, {}: it is a replay, or the "
          "device has lost its counter and needs a new key version",
          header.counter, Window::kWidth - 1, window.highest);
    case Verdict::counter_reused:
      return fmt::format(
          "another frame was accepted with counter {}: the device repeats its counters, which "
          "exposes its payloads; fix its firmware, and give it a new key version",
          header.counter);
    case Verdict::duplicate:
      return fmt::format("it is authentic, and counter {} has been accepted already",
                         header.counter);
    default:
      return fmt::format("it is authentic under {}, and counter {} is new",
                         crypto::name(table.hot(slot).cipher), header.counter);
  }
}

}  // namespace

std::vector<Inspection> inspect(ByteView datagram, const keystore::KeyTable& table,
                                const Windows& windows, const crypto::Planner& planner) {
  if (datagram.size() > frame::kMaxDatagramBytes) {
    return {{Verdict::malformed, fmt::format("a datagram has at most {} bytes, and this has {}",
                                             frame::kMaxDatagramBytes, datagram.size())}};
  }
  Batch batch;
  batch.add({datagram}, nullptr, {});
  Counters uncounted;
  Opener(table, planner, uncounted).open(batch);

  const auto windows_lock = windows.read_lock();
  const auto table_lock = table.read_lock();
  // A frame is judged as if those before it had been taken.
  std::map<Slot, Window> copies;
  std::vector<Inspection> inspections;
  for (std::size_t i = 0; i < batch.frames.size(); ++i) {
    const Frame& frame = batch.frames[i];
    const ByteView rest = datagram.subspan(frame.offset);
    Inspection& inspection = inspections.emplace_back(Inspection{batch.verdicts[i]});
    if (frame::first_frame_bytes(rest) != 0) inspection.header = batch.header(i);
    if (inspection.verdict == Verdict::malformed) {
      inspection.explanation = explain_malformed(rest);
      continue;
    }
    const frame::Header header = batch.header(i);
    Window window{};
    if (frame.authentic) {
      const Window stored = windows.get(frame.slot, header.device_id, header.key_version);
      Window& copy = copies.try_emplace(frame.slot, stored).first->second;
      const crypto::Block tag = frame::tag_of(rest.data(), header);
      inspection.verdict = copy.judge(header.counter, tag);
      if (inspection.verdict == Verdict::accepted) copy.accept(header.counter, tag);
      window = copy;
    }
    inspection.explanation = explain(inspection.verdict, header, frame.slot, window, table);
    if (frame.authentic && header.kind == frame::Kind::listening) {
      const auto [handled, room] =
          frame::Listening::read(batch.at(frame.offset) + frame::kHeaderBytes);
      inspection.explanation +=
          fmt::format("; it listens, with room for {} bytes, and has handled the downlink {:08x}",
                      room, handled);
    }
  }
  crypto::wipe(batch.at(0), batch.size_bytes());
  return inspections;
}

}  // namespace slicegate::pipeline
