// Records in order, of which retention removes the oldest. Every function is safe from any thread,
// and throws Error.
#pragma once

#include <memory>

#include "server/journal/record.h"

namespace slicegate::journal {

class Reader {
 public:
  virtual ~Reader() = default;

  // Visits the next megabyte or so of records. The first may begin before `position`. Throws
  // Error (Fault::damaged), naming the place, at a record that fails its check.
  virtual void read(const VisitRecord& visit) = 0;

  // After what has been visited.
  [[nodiscard]] virtual Sequence position() const = 0;

  // Steps over what retention has removed, and returns how many entries that was.
  virtual std::uint64_t skip_dropped() = 0;
};

struct Extent {
  Sequence begin, end;
  std::uint64_t bytes;
};

struct Retention {
  Duration age = std::chrono::days(7);
  std::uint64_t bytes = std::uint64_t{10} << 30;
};

class Log {
 public:
  virtual ~Log() = default;

  // As far as this process knows.
  [[nodiscard]] virtual Extent extent() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Reader> read_from(Sequence position) const = 0;
};

}  // namespace slicegate::journal
