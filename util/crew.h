// A few threads that do jobs in the order given. They finish all before they go.
#pragma once

#include <condition_variable>
#include <deque>
#include <utility>
#include <vector>

#include "util/chore.h"

namespace slicegate {

class Crew {
 public:
  Crew(const char* name, std::size_t size) {
    while (threads_.size() < size) threads_.emplace_back([this, name] { work(name); });
  }
  ~Crew() { stop(); }

  // The job must not throw. After `stop`, the caller does it.
  void add(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    if (stopping_) return lock.unlock(), job();
    jobs_.push_back(std::move(job));
    changed_.notify_one();
  }

  void stop() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
      changed_.notify_all();
    }
    for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  }

 private:
  void work(const char* name) {
    name_thread(name);
    for (std::unique_lock lock(mutex_);; lock.lock()) {
      changed_.wait(lock, [&] { return stopping_ || !jobs_.empty(); });
      if (jobs_.empty()) return;
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      job();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace slicegate
