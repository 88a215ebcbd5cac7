// Machines in network namespaces. The test moves into one more, which routes between them, so all
// of it ends with the test's process.
#pragma once

#include "tests/support/nats.h"

namespace slicegate::test {

class Network {
 public:
  // False if this user may not make namespaces. Call it before any thread starts.
  static bool enter();

  explicit Network(std::size_t size);

  [[nodiscard]] const std::vector<Machine>& machines() const { return machines_; }
  // Packets between it and the others vanish. The test still reaches it.
  void cut_off(std::size_t machine) const { change_rules("add", machine); }
  void reconnect(std::size_t machine) const { change_rules("delete", machine); }

 private:
  void change_rules(const char* verb, std::size_t machine) const;

  std::deque<Process> holders_;
  std::vector<Machine> machines_;
};

}  // namespace slicegate::test
