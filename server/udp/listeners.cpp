#include "server/udp/listeners.h"

namespace slicegate::udp {

Listeners::Listeners(std::span<const Socket> sockets, Backend backend, pipeline::Core& core) {
  try {
    for (const Socket& socket : sockets) {
      // After one has fallen back, the rest do not try.
      if (listeners_.emplace_back(socket, backend, core).backend() == Backend::recvmmsg) {
        backend = Backend::recvmmsg;
      }
    }
  } catch (...) {
    stop();
    core.drain();
    throw;
  }
}

void Listeners::stop() {
  for (Listener& listener : listeners_) listener.stop();
}

Status Listeners::status() const {
  const Listener& last = listeners_.back();
  Status status{last.backend() == Backend::io_uring ? "io_uring" : "recvmmsg",
                last.socket().address()};
  for (const Listener& listener : listeners_) {
    status.datagrams += listener.datagrams();
    status.kernel_drops += listener.socket().kernel_drops();
    status.unsent_replies += listener.unsent_replies();
  }
  return status;
}

}  // namespace slicegate::udp
