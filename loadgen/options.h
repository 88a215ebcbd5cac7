// The load generator's options. docs/load-testing.md explains each of them.
#pragma once

#include <optional>
#include <vector>

#include "cli/client/target.h"
#include "crypto/modes/mode_rules.h"
#include "keystore/key_file/key_file.h"
#include "util/clock.h"

namespace slicegate::loadgen {

enum class Transport : std::uint8_t { udp, ingest, decrypt };
inline const std::vector<std::string_view> kTransportNames{"udp", "ingest", "decrypt"};

// The fraction of frames, from 0 to 1, that each fault affects.
struct Faults {
  double duplicates = 0, reordered = 0, reboots = 0, invalid = 0;
  double lost = 0;  // the share of uplinks, and also of downlinks, that the radio loses
};

// The limits that a trial must meet to pass.
struct Limits {
  Duration p99 = std::chrono::milliseconds(50);
  double loss = 0.001;
};

struct Options {
  client::Target target;
  std::string udp;

  std::size_t devices = 1000;
  std::uint64_t seed = 1;
  std::vector<crypto::Cipher> ciphers{crypto::Cipher::present_80};
  std::string key_file;
  keystore::KeyFileOptions key_file_options;
  bool remove = false;

  Transport transport = Transport::udp;
  std::size_t bundle = 0;  // frames in a datagram, or items in a call
  std::size_t gateways = 4;
  std::vector<std::size_t> payloads{16};
  double confirmed = 0.1;
  crypto::Mode raw_mode = crypto::Mode::eax;  // of Decrypt calls, for every cipher but Ascon
  Faults faults;

  double listening = 0;  // a share of the devices
  std::size_t downlinks = 0;
  bool rotate = false;

  double rate = 10'000;
  Duration duration = std::chrono::seconds(10);
  std::optional<Duration> burst_at;
  Duration burst_over = std::chrono::seconds(1);
  bool check_live = true;

  bool find_rate = false;
  Limits limits;

  bool json = false, quiet = false;
  std::string html;
};

// Adds the flags to `program`, whose action then validates them and calls `body`.
void add_options(Command& program, const std::function<void(const Options&)>& body);

}  // namespace slicegate::loadgen
