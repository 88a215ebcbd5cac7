// The options and the result of an import or a rotation.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "util/clock.h"

namespace slicegate::keystore {

struct ImportOptions {
  bool rotate = false;  // the devices exist, and each gets a second version
  bool dry_run = false;
  bool over_the_air = false;  // only with `rotate`; the daemon makes the keys that rows leave out
  std::optional<Duration> grace;
  // Called with values from 0 to 1 during a large import. If it throws, nothing is imported.
  std::function<void(double)> progress;
};

struct Finding {
  std::uint32_t line;
  std::string text;
};

struct ImportReport {
  static constexpr std::size_t kMaxConflicts = 20;

  bool applied = false;
  std::size_t added = 0, updated = 0, unchanged = 0, conflicting = 0;
  std::vector<Finding> conflicts;  // the first few, in order of line
  std::vector<Finding> warnings;
  std::array<std::size_t, 256> rows_by_version{};  // of the rows whose version is live
};

}  // namespace slicegate::keystore
