// Drives the real stages, keystore and journal on a faulty disk and clock, one seeded step after
// another, and holds every verdict and every delivery against a model.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>

namespace slicegate::test {

// Bugs that it must catch.
enum class Sabotage : std::uint8_t {
  none,
  removed_sync,
  early_acknowledgement,
  no_rotation_after_restore
};

// How often each verdict and each kind of fault came up.
using Tally = std::map<std::string, std::uint64_t>;

// These throw, saying what went wrong. The second has devices that listen, on a sound disk, with
// lost replies, crashes and restores.
void simulate(std::uint64_t seed, Sabotage sabotage, Tally& tally);
void simulate_downlinks(std::uint64_t seed, Sabotage sabotage, Tally& tally);

// It throws no Error, which a step may take for the disk's.
template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw std::logic_error(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace slicegate::test
