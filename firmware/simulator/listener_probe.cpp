#include "firmware/simulator/listener_probe.h"

#include "firmware/library/src/slicegate_listener.h"

namespace slicegate::firmware {
namespace {

constexpr std::uint16_t kRoomOffset = 6;  // in slicegate_receiver, as avr-gcc lays it out

}  // namespace

ListenerProbe::ListenerProbe(const Program& program, ByteView eeprom, std::uint8_t room)
    : Probe(program, eeprom), room_(room) {
  chip().write(address("probe_receiver") + kRoomOffset, Bytes{room});
  chip().intercept("probe_deliver", [this](std::uint16_t data, std::uint16_t size) {
    delivered_.push_back(chip().read(data, size));
  });
}

slicegate_status ListenerProbe::last_status() const {
  return static_cast<slicegate_status>(last_call().result & 0xff);
}

slicegate_status ListenerProbe::start_listener() {
  const std::uint16_t size = narrow(chip().program().size("probe_schedule"));
  Bytes none;
  call(address("slicegate_listener_start"),
       {device, cipher(), schedule, size, address("probe_receiver")}, none);
  return last_status();
}

Sealed ListenerProbe::seal_listening(ByteView payload, std::size_t missing_bytes) {
  const std::uint16_t size = narrow(payload.size());
  const std::uint16_t capacity =
      narrow(SLICEGATE_LISTENING_BUFFER_SIZE(size, room_) - missing_bytes);
  Bytes data(payload.begin(), payload.end());
  data.resize(size + capacity, 0xa5);
  call(address("slicegate_listener_seal"), {device, buffer, size, narrow(buffer + size), capacity},
       data);

  if (!chip().powered() || last_status() != SLICEGATE_OK) return {last_status(), {}, last_call()};
  const auto frame = data.begin() + size;
  return {SLICEGATE_OK, Bytes(frame, frame + SLICEGATE_LISTENING_FRAME_SIZE(size)), last_call()};
}

slicegate_status ListenerProbe::check_reply(ByteView packet) {
  Bytes data(packet.begin(), packet.end());
  call(address("slicegate_listener_check_reply"), {device, buffer, narrow(packet.size())}, data);
  return last_status();
}

Bytes ListenerProbe::open(ByteView header, ByteView body) {
  Bytes data(header.begin(), header.end());
  data.insert(data.end(), body.begin(), body.end());
  call(2 * word_at(address("probe_receiver")),
       {device, buffer, narrow(buffer + header.size()), narrow(body.size() - 8)}, data);
  return {data.begin() + narrow(header.size()), data.end()};
}

}  // namespace slicegate::firmware
