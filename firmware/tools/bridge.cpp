#include "firmware/tools/bridge.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <stdexcept>

#include "util/error.h"

namespace slicegate::firmware {
namespace {

constexpr std::size_t kHeaderBytes = 16;
constexpr std::size_t kMaxDatagramBytes = 9000;

// This is four seconds of data at 9600 baud. By then a device has stopped waiting for its
// reply. The longest downlink takes at most 570 bytes in SLIP.
constexpr std::size_t kMaxUnwrittenBytes = 4096;

bool try_again() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Descriptor connect_udp(const Address& daemon) {
  if (daemon.port == 0) throw std::invalid_argument("the daemon cannot be at port 0");
  const SocketAddress address = daemon.to_socket();
  Descriptor udp(socket(address.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (udp.get() < 0 || connect(udp.get(), &address.any, address.size()) != 0) {
    throw_errno("cannot reach " + daemon.text());
  }
  return udp;
}

Bridge::Bridge(Descriptor port, Descriptor socket, std::ostream& log, bool verbose)
    : port_(std::move(port)), socket_(std::move(socket)), log_(log), verbose_(verbose) {}

void Bridge::run(const Descriptor& stop) {
  for (;;) {
    const short port_events = unwritten_.empty() ? POLLIN : POLLIN | POLLOUT;
    std::array<pollfd, 3> ready{
        {{stop.get(), POLLIN}, {port_.get(), port_events}, {socket_.get(), POLLIN}}};
    if (poll(ready.data(), ready.size(), -1) < 0 && errno != EINTR) throw_errno("poll");
    if (ready[0].revents) return;
    if (ready[1].revents & ~POLLOUT) read_port();
    if (ready[1].revents & POLLOUT) write_port();
    if (ready[2].revents) read_socket();
  }
}

Bridge::Counts Bridge::counts() const {
  return {counts_.to_daemon, counts_.to_device, counts_.dropped + decoder_.dropped()};
}

void Bridge::read_port() {
  std::array<std::uint8_t, 1024> bytes;
  const ssize_t size = read(port_.get(), bytes.data(), bytes.size());
  if (size < 0 && try_again()) return;
  if (size <= 0) throw std::runtime_error("the serial port went away; was the board unplugged?");
  for (const Bytes& packet : decoder_.feed(ByteView(bytes).first(size))) send_to_daemon(packet);
}

void Bridge::write_port() {
  const ssize_t size = write(port_.get(), unwritten_.data(), unwritten_.size());
  if (size < 0 && try_again()) return;
  if (size < 0) throw_errno("cannot write to the serial port");
  unwritten_.erase(unwritten_.begin(), unwritten_.begin() + size);
}

void Bridge::send_to_daemon(const Bytes& packet) {
  if (send(socket_.get(), packet.data(), packet.size(), 0) < 0) {
    report_network_error();
    ++counts_.dropped;
    return;
  }
  ++counts_.to_daemon;
  if (verbose_) log_ << "up   " << to_hex(packet) << '\n';
}

// A datagram holds one downlink, or acknowledgements back to back. The serial line takes one frame
// to a packet.
void Bridge::read_socket() {
  std::array<std::uint8_t, kMaxDatagramBytes> bytes;
  const ssize_t size = recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (size < 0) {
    if (!try_again()) report_network_error();
    return;
  }
  reported_error_ = 0;
  for (ByteView rest = ByteView(bytes).first(size); !rest.empty();) {
    const std::size_t frame_bytes = kHeaderBytes + (rest.size() < 4 ? 0 : rest[2] << 8 | rest[3]);
    if (frame_bytes > std::min(rest.size(), kMaxPacketBytes)) {
      ++counts_.dropped;
      return;
    }
    queue_for_device(rest.first(frame_bytes));
    rest = rest.subspan(frame_bytes);
  }
}

void Bridge::queue_for_device(ByteView frame) {
  const Bytes packet = slip_encode(frame);
  if (unwritten_.size() + packet.size() > kMaxUnwrittenBytes) {
    ++counts_.dropped;
    return;
  }
  unwritten_.insert(unwritten_.end(), packet.begin(), packet.end());
  ++counts_.to_device;
  if (verbose_) log_ << "down " << to_hex(frame) << '\n';
}

// Logs errno, but only once for each outage.
void Bridge::report_network_error() {
  const int error = errno;
  if (std::exchange(reported_error_, error) == error) return;
  log_ << "the daemon cannot be reached (" << std::strerror(error) << "); is it running?\n";
}

}  // namespace slicegate::firmware
