// libmosquitto alone, as the baseline for `slicegate forward`.
#pragma once

#include <cstdint>
#include <string>

namespace slicegate::bench {

struct Publishing {
  int port = 0;  // on the loopback address
  bool is_version_5 = true;
  std::uint64_t count = 0;
  std::string topic, body;
};

// Publishes one body again and again with QoS 1, and returns how many the broker confirmed in a
// second. Throws Error.
double publications_per_second(const Publishing& publishing);

}  // namespace slicegate::bench
