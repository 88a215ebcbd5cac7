// A Probe for the calls of slicegate_listener.h. Its second store is at byte 256 of the EEPROM.
#pragma once

#include <vector>

#include "firmware/simulator/probe.h"

namespace slicegate::firmware {

class ListenerProbe : public Probe {
 public:
  ListenerProbe(const Program& program, ByteView eeprom, std::uint8_t room);

  slicegate_status start_listener();
  // The buffer is `missing_bytes` smaller than it should be.
  Sealed seal_listening(ByteView payload, std::size_t missing_bytes = 0);
  slicegate_status check_reply(ByteView packet);
  // Returns what the cipher's slicegate_opener makes of a body, which ends in a tag.
  Bytes open(ByteView header, ByteView body);

  // Returns the data of each call of the handler so far.
  [[nodiscard]] const std::vector<Bytes>& delivered() const { return delivered_; }

 private:
  [[nodiscard]] slicegate_status last_status() const;

  std::uint8_t room_;
  std::vector<Bytes> delivered_;
};

}  // namespace slicegate::firmware
