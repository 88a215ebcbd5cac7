#include "tests/cluster/network.h"

#include <fmt/format.h>

#include "tests/support/namespaces.h"

namespace slicegate::test {
namespace {

void ip(const std::string& commands, const Arguments& wrapper = {}) {
  const Exit exit = run(wrapper + Arguments{"/bin/ip", "-batch", "-"}, commands);
  if (exit.status != 0) throw std::runtime_error(commands + exit.err);
}

}  // namespace

bool Network::enter() { return enter_namespace(CLONE_NEWNET); }

Network::Network(std::size_t size) {
  ip("link set lo up\n");
  std::ofstream("/proc/sys/net/ipv4/ip_forward") << "1";
  for (std::size_t i = 0; i < size; ++i) {
    Process& holder = holders_.emplace_back(
        Arguments{"unshare", "--net", "sh", "-c", "echo made; exec sleep 1d"});
    if (!eventually([&] { return !holder.out().empty(); })) throw std::runtime_error(holder.err());
    const Machine& machine = machines_.emplace_back(
        Machine{fmt::format("10.9.{}.2", i),
                {"nsenter", "--net", "--target", std::to_string(holder.id())}});
    ip(
        fmt::format("link add name machine{0} type veth peer name wire netns {1}\n"
                    "address add 10.9.{0}.1/24 dev machine{0}\n"
                    "link set machine{0} up\n",
                    i, holder.id()));
    ip(fmt::format("address add {}/24 dev wire\n"
                   "link set wire up\n"
                   "link set lo up\n"
                   "route add default via 10.9.{}.1\n",
                   machine.address, i),
       machine.wrapper);
  }
}

void Network::change_rules(const char* verb, std::size_t machine) const {
  for (std::size_t other = 0; other < machines_.size(); ++other) {
    if (other == machine) continue;
    ip(fmt::format("rule {0} from {1} to {2} blackhole\nrule {0} from {2} to {1} blackhole\n", verb,
                   machines_[machine].address, machines_[other].address));
  }
}

}  // namespace slicegate::test
