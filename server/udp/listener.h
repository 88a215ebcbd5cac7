// Feeds the pipeline from one UDP socket, and sends its acknowledgements back.
#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "server/pipeline/core.h"
#include "server/udp/receiver.h"
#include "server/udp/replies.h"

namespace slicegate::udp {

enum class Backend : std::uint8_t { automatic, io_uring, recvmmsg };

// Drain the core after `stop`, and before this goes.
class Listener final : public pipeline::Sender {
 public:
  // Throws Error if a back end that was asked for cannot run.
  Listener(const Socket& socket, Backend backend, pipeline::Core& core);
  ~Listener() override { stop(); }

  // Takes in what is waiting in the socket, and then no more.
  void stop();

  [[nodiscard]] const Socket& socket() const { return socket_; }
  // Never `automatic`.
  [[nodiscard]] Backend backend() const { return backend_; }
  [[nodiscard]] std::uint64_t datagrams() const { return datagrams_; }
  [[nodiscard]] std::uint64_t unsent_replies() const { return unsent_replies_; }

  void reply(std::span<const pipeline::Outcome> outcomes) override {
    unsent_replies_ += send_replies(socket_, outcomes);
  }
  [[nodiscard]] bool wants_verdicts() const override { return false; }

 private:
  std::unique_ptr<Receiver> choose_receiver(Backend backend);
  void run(Backend backend, std::promise<void>& started);
  std::size_t take(bool wait);

  const Socket& socket_;
  pipeline::Core& core_;
  Backend backend_ = Backend::automatic;
  std::vector<pipeline::Arrival> arrivals_;
  std::atomic<std::uint64_t> datagrams_ = 0, unsent_replies_ = 0;

  std::mutex receiver_mutex_;  // keeps it alive while it is interrupted
  std::unique_ptr<Receiver> receiver_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace slicegate::udp
