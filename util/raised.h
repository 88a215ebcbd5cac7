// Adds one to a count for as long as it lives.
#pragma once

#include <atomic>

namespace slicegate {

class Raised {
 public:
  explicit Raised(std::atomic<int>& count) : count_(count) { ++count_; }
  Raised(const Raised&) = delete;
  Raised& operator=(const Raised&) = delete;
  ~Raised() { --count_; }

 private:
  std::atomic<int>& count_;
};

}  // namespace slicegate
