#include "server/udp/listener.h"

#include "util/chore.h"
#include "util/error.h"
#include "util/log.h"

namespace slicegate::udp {

using namespace std::chrono_literals;

constexpr std::size_t kWorthWaking = 64;
constexpr auto kNap = 100us;

Listener::Listener(const Socket& socket, Backend backend, pipeline::Core& core)
    : socket_(socket), core_(core) {
  std::promise<void> started;
  std::future<void> outcome = started.get_future();
  thread_ = std::thread(
      [this, backend, promise = std::move(started)]() mutable { run(backend, promise); });
  try {
    outcome.get();
  } catch (...) {
    thread_.join();
    throw;
  }
}

std::unique_ptr<Receiver> Listener::choose_receiver(Backend backend) {
  if (backend != Backend::recvmmsg) {
    try {
      backend_ = Backend::io_uring;
      return make_uring_receiver(socket_);
    } catch (const Error& error) {
      if (backend == Backend::io_uring) {
        throw Error(Fault::unavailable, "{}; allow it, or use --udp-backend recvmmsg",
                    error.what());
      }
      log(Level::warning, "{}; falling back to recvmmsg", error.what());
    }
  }
  backend_ = Backend::recvmmsg;
  return make_recvmmsg_receiver(socket_);
}

void Listener::run(Backend backend, std::promise<void>& started) {
  name_thread("udp");
  try {
    receiver_ = choose_receiver(backend);
  } catch (...) {
    return started.set_exception(std::current_exception());
  }
  started.set_value();

  while (!stopping_) {
    // Waking for each datagram costs more than reading it. While frames would wait anyway, let a
    // few gather.
    if (take(true) < kWorthWaking && core_.is_busy()) std::this_thread::sleep_for(kNap);
  }
  // Senders may go on for ever, so the last look is bounded.
  const auto deadline = std::chrono::steady_clock::now() + 500ms;
  while (take(false) + take(false) > 0 && std::chrono::steady_clock::now() < deadline) {
  }
  const std::lock_guard lock(receiver_mutex_);
  receiver_.reset();
}

std::size_t Listener::take(bool wait) {
  arrivals_.clear();
  try {
    receiver_->receive(arrivals_, wait);
  } catch (const Error& error) {
    log(Level::error, "{}", error.what());
    std::this_thread::sleep_for(1s);
    return 0;
  }
  if (arrivals_.empty()) return 0;
  datagrams_ += arrivals_.size();
  core_.submit(arrivals_, *this, {});
  return arrivals_.size();
}

void Listener::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(receiver_mutex_);
    stopping_ = true;
    receiver_->interrupt();
  }
  thread_.join();
}

}  // namespace slicegate::udp
