// A daemon that two customers share: acme has meter 1, and zenith has meter 2.
#pragma once

#include "tests/daemon/gateway.h"

namespace slicegate::test {

class Customers : public testing::Test {
 protected:
  void SetUp() override {
    import_into("acme", own.row());
    import_into("zenith", other.row());
  }

  void import_into(const std::string& group, const std::string& rows) const {
    daemon.must({"device", "import", "-", "--group", group}, Meter::kHeader + rows);
  }

  // Creates a token, and returns the options with which a command uses it.
  Arguments token(const std::string& name, const std::string& role,
                  const Arguments& options = {"--group", "acme"}) {
    const Exit made = daemon.cli(Arguments{"token", "create", name, "--role", role} + options);
    EXPECT_EQ(made.status, 0) << made.err;
    return {"--token-file", daemon.scratch().write(name, made.out)};
  }

  // Runs a command with --json, and returns one field of each line.
  [[nodiscard]] nlohmann::json column(const std::string& field, const Arguments& command) const {
    const Exit listed = daemon.cli(command + Arguments{"--json"});
    EXPECT_EQ(listed.status, 0) << listed.err;
    nlohmann::json values = nlohmann::json::array();
    for (const nlohmann::json& line : listed.json_lines()) values.push_back(line.at(field));
    return values;
  }

  [[nodiscard]] nlohmann::json show(const Meter& meter) const {
    return daemon.cli({"device", "show", meter.name(), "--json"}).json();
  }

  const Meter own{1}, other{2};
  Daemon daemon;
};

inline nlohmann::json list_of(std::initializer_list<nlohmann::json> values) {
  return std::vector<nlohmann::json>(values);
}

}  // namespace slicegate::test
