#include <poll.h>

#include <thread>

#include "loadgen/gateway_socket.h"
#include "loadgen/link.h"

namespace slicegate::loadgen {
namespace {

constexpr std::size_t kMaxDatagrams = 64;

Address destination_of(const Options& options) {
  if (!options.udp.empty()) return Address::resolve(options.udp);
  const client::Target target = options.target.with_environment();
  if (target.data.empty())
    throw Error(Fault::invalid, "say where to send frames, with --udp HOST:PORT");
  return Address::resolve(client::local_endpoint(target.data, "udp"));
}

// Each simulated gateway is a socket, and the sockets send round-robin.
class UdpLink final : public Link {
 public:
  UdpLink(const RunContext& run, ChannelSimulator& channel, Receiver& receiver)
      : run_(run),
        channel_(channel),
        receiver_(receiver),
        destination_(destination_of(run.options)) {
    while (gateways_.size() < run.options.gateways)
      gateways_.push_back(connect_gateway(destination_));
    listener_ = std::jthread([this](const std::stop_token& stop) { listen(stop); });
  }

  [[nodiscard]] std::size_t max_bundles() const override { return kMaxDatagrams; }

  Duration send(std::span<const Duration> due_times) override {
    std::array<iovec, kMaxDatagrams> contents;
    std::array<mmsghdr, kMaxDatagrams> messages;
    for (std::size_t i = 0; i < due_times.size(); ++i) {
      std::string& datagram = datagrams_[i];
      datagram.clear();
      for (std::size_t n = 0; n < run_.options.bundle; ++n)
        channel_.append_next(datagram, due_times[i]);
      contents[i] = {datagram.data(), datagram.size()};
      messages[i] = {{.msg_iov = &contents[i], .msg_iovlen = 1}};
    }
    const int gateway = gateways_[next_gateway_++ % gateways_.size()].get();
    for (std::size_t sent = 0; sent < due_times.size();) {
      const int count =
          sendmmsg(gateway, &messages[sent], static_cast<unsigned>(due_times.size() - sent), 0);
      // ECONNREFUSED reports an earlier datagram, which will be counted as unaccounted.
      if (count < 0 && errno != ECONNREFUSED && errno != EINTR)
        throw_errno("cannot send to " + destination_.text());
      if (count > 0) sent += static_cast<std::size_t>(count);
    }
    channel_.change_gateway();
    return {};
  }

 private:
  void listen(const std::stop_token& stop) {
    std::vector<pollfd> sockets;
    sockets.reserve(gateways_.size());
    for (const Descriptor& gateway : gateways_) sockets.push_back({gateway.get(), POLLIN});
    Bytes buffers(kMaxDatagrams * frame::kMaxDatagramBytes);
    std::array<iovec, kMaxDatagrams> contents;
    std::array<mmsghdr, kMaxDatagrams> messages;
    for (std::size_t i = 0; i < kMaxDatagrams; ++i) {
      contents[i] = {&buffers[i * frame::kMaxDatagramBytes], frame::kMaxDatagramBytes};
      messages[i] = {{.msg_iov = &contents[i], .msg_iovlen = 1}};
    }
    while (poll(sockets.data(), sockets.size(), 50) > 0 || !stop.stop_requested()) {
      for (const pollfd& socket : sockets) {
        if (socket.revents == 0) continue;
        const int count =
            recvmmsg(socket.fd, messages.data(), kMaxDatagrams, MSG_DONTWAIT, nullptr);
        const Duration now = run_.tracker.stopwatch.now();
        const std::lock_guard lock(run_.tracker.answered.mutex);
        for (std::size_t i = 0; i < static_cast<std::size_t>(std::max(count, 0)); ++i) {
          const std::span reply(&buffers[i * frame::kMaxDatagramBytes], messages[i].msg_len);
          if (!reply.empty() && frame::Kind{reply.front()} == frame::Kind::downlink) {
            downlinks_.push_back(reply);
          } else {
            record_acknowledgements(reply, now);
          }
        }
        record_downlinks(now);
      }
    }
  }

  void record_acknowledgements(ByteView reply, Duration now) {
    Receipts& answered = run_.tracker.answered;
    for (; reply.size() >= frame::kEmptyFrameBytes;
         reply = reply.subspan(frame::kEmptyFrameBytes)) {
      const Serial serial = acknowledged_serial(run_, reply.data());
      if (serial == kNoSerial) {
        ++answered.wrong;
      } else if (answered.mark(serial)) {
        answered.add(run_.tracker.latency(serial, now));
        receiver_.note_acknowledged(serial);
      }
    }
    if (!reply.empty()) ++answered.wrong;
  }

  void record_downlinks(Duration now) {
    if (downlinks_.empty()) return;
    Receipts& answered = run_.tracker.answered;
    for (const Serial serial : receiver_.receive(downlinks_)) {
      if (serial != kNoSerial && answered.mark(serial))
        answered.add(run_.tracker.latency(serial, now));
    }
    downlinks_.clear();
  }

  const RunContext run_;
  ChannelSimulator& channel_;
  Receiver& receiver_;
  const Address destination_;
  std::vector<Descriptor> gateways_;
  std::size_t next_gateway_ = 0;
  std::array<std::string, kMaxDatagrams> datagrams_;
  std::vector<std::span<std::uint8_t>> downlinks_;
  std::jthread listener_;
};

}  // namespace

std::unique_ptr<Link> make_udp_link(const RunContext& run, ChannelSimulator& channel,
                                    Receiver& receiver) {
  return std::make_unique<UdpLink>(run, channel, receiver);
}

}  // namespace slicegate::loadgen
