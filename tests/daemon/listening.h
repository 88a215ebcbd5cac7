// A daemon whose devices listen.
#pragma once

#include "slicegate/v1/ingest.grpc.pb.h"
#include "tests/daemon/customers.h"

namespace slicegate::test {

class ListeningFleet : public Customers {
 protected:
  // Queues data, and returns the downlink's id.
  std::uint32_t send(const Meter& meter, const std::string& hex,
                     const Arguments& options = {}) const {
    const Exit sent =
        daemon.cli(Arguments{"downlink", "send", meter.name(), hex, "--json"} + options);
    return static_cast<std::uint32_t>(
        std::stoul(sent.json()["downlink_id"].get<std::string>(), nullptr, 16));
  }

  [[nodiscard]] nlohmann::json states(const Arguments& options = {}) const {
    return column("state", Arguments{"downlink", "list"} + options);
  }

  [[nodiscard]] std::string ask(const std::string& datagram) const {
    return Gateway(daemon).ask(datagram);
  }

  [[nodiscard]] v1::IngestResponse relay(const std::string& frames,
                                         bool wants_downlinks = true) const {
    v1::IngestRequest request;
    request.set_frames(frames);
    request.set_want_downlinks(wants_downlinks);
    return connect(daemon).call(&v1::IngestService::Stub::Ingest, request);
  }

  void back_up() const { daemon.must({"backup", daemon.scratch() / "backup"}); }
  void restore(const Arguments& options = {}) {
    daemon.stop();
    EXPECT_THAT(
        daemon.cli(Arguments{"restore", daemon.scratch() / "backup", "--replace"} + options),
        AllOf(Prints("--over-the-air"), Prints("Downlinks")));
    daemon.start();
  }
};

// Returns a data downlink's plaintext.
inline std::string as_data(std::string_view text) { return '\0' + std::string(text); }

}  // namespace slicegate::test
