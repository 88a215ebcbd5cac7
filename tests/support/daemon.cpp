#include "tests/support/daemon.h"

#include <csignal>

#include "util/sealing.h"

namespace slicegate::test {

Arguments replica_options(const Nats& nats, const Folder& folder) {
  const std::string key = folder / "cluster.key";
  if (!std::filesystem::exists(key)) {
    Bytes bytes(32);
    fill_random(bytes);
    folder.write("cluster.key", to_hex(bytes));
  }
  return {"--nats-url",         nats.urls(), "--nats-copies", std::to_string(nats.size()),
          "--sealing-key-file", key};
}

struct Daemon::Company {
  Folder folder;
  Nats nats{loopback_machines(1)};
  const Arguments options = replica_options(nats, folder);
  Daemon other{{options}};
};

Daemon::Daemon(const Launch& launch) {
  if (kAsReplica && std::ranges::count(launch.options, "--nats-url") == 0) {
    company_ = std::make_unique<Company>();
  }
  start(launch);
}

Daemon::~Daemon() = default;

Arguments Daemon::command(const Launch& launch) const {
  const std::string any_port = launch.host + ":0";
  return launch.wrapper + Arguments{kSlicegate, "serve",  "--data", data(),      "--udp",
                                    any_port,   "--grpc", any_port, "--metrics", any_port} +
         (company_ ? company_->options : Arguments()) + launch.options;
}

void Daemon::start(const Launch& launch) {
  const std::string endpoints = data() + "/endpoints.json";
  std::filesystem::remove(endpoints);
  process_.emplace(command(launch), "", launch.prepare);
  eventually([&] { return !process_->is_running() || std::filesystem::exists(endpoints); },
             std::chrono::seconds(200));
  if (!std::filesystem::exists(endpoints))
    throw std::runtime_error("it did not start: " + process_->err());
  endpoints_ = nlohmann::json::parse(contents(endpoints));
}

Exit Daemon::try_start(const Launch& launch) const {
  Process process(command(launch), "", launch.prepare);
  eventually(
      [&] { return !process.is_running() || process.err().find("is ready") != std::string::npos; });
  process.signal(SIGTERM);
  return process.wait();
}

Exit Daemon::stop() {
  process_->signal(SIGTERM);
  return process_->wait();
}

void Daemon::kill() { process_.reset(); }

Exit Daemon::cli(const Arguments& arguments, const std::string& input) const {
  return run(Arguments{kSlicegate} + arguments + Arguments{"--data", data()}, input);
}

void Daemon::must(const Arguments& arguments, const std::string& input) const {
  const Exit exit = cli(arguments, input);
  if (exit.status != 0) throw std::runtime_error(arguments.at(0) + " failed: " + exit.err);
}

std::vector<nlohmann::json> Daemon::messages(const Arguments& options) const {
  const Exit exit = cli(Arguments{"tail", "--no-follow", "--json"} + options);
  if (exit.status != 0) throw std::runtime_error("tail failed: " + exit.err);
  return exit.json_lines();
}

double Daemon::metric(const std::string& series) const {
  const std::string page = get("/metrics").body;
  const std::size_t at = page.find("\n" + series + " ");
  if (at == std::string::npos) throw std::runtime_error("there is no metric " + series);
  return std::stod(page.substr(at + series.size() + 2));
}

}  // namespace slicegate::test
