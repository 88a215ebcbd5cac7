// What the pipeline's tests share.
#pragma once

#include <condition_variable>
#include <mutex>
#include <string>

#include "crypto/planner/planner.h"
#include "server/pipeline/batch.h"

namespace slicegate::test {

inline const crypto::Planner& shared_planner() {
  static const crypto::Planner planner;
  return planner;
}

inline std::string names_of(std::span<const frame::Verdict> verdicts) {
  std::string names;
  for (const frame::Verdict verdict : verdicts)
    names.append(names.empty() ? "" : " ").append(frame::name(verdict));
  return names;
}

// A transport in memory.
class Inbox final : public pipeline::ReplySink {
 public:
  struct Answer {
    std::vector<frame::Verdict> verdicts;
    std::string acknowledgements;
    std::size_t datagrams = 0;
  };

  // Waits until that many datagrams have been answered, and returns all answers so far.
  Answer take(std::size_t datagrams = 0) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return answer_.datagrams >= datagrams; });
    return std::exchange(answer_, {});
  }

  void reply(std::span<const pipeline::Outcome> outcomes) override {
    const std::lock_guard lock(mutex_);
    for (const auto& [route, verdicts, acknowledgements, has_downlinks] : outcomes) {
      answer_.verdicts.insert(answer_.verdicts.end(), verdicts.begin(), verdicts.end());
      answer_.acknowledgements += as_text(acknowledgements);
      ++answer_.datagrams;
    }
    arrived_.notify_all();
  }
  [[nodiscard]] bool wants_verdicts() const override { return true; }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  Answer answer_;
};

}  // namespace slicegate::test
