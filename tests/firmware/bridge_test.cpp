// The bridge, between a pseudo-terminal and a UDP socket on loopback.

#include "firmware/tools/bridge.h"

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <termios.h>
#include <unistd.h>

#include <future>
#include <numeric>

#include "firmware/tools/serial_port.h"
#include "tests/firmware/support.h"
#include "tests/support/process.h"

namespace slicegate::firmware {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

bool readable(const Descriptor& file, int wait_ms = 10'000) {
  pollfd ready{file.get(), POLLIN};
  return poll(&ready, 1, wait_ms) == 1;
}

// A UDP socket that takes the daemon's place.
class FakeDaemon {
 public:
  FakeDaemon() {
    socklen_t size = self_.size();
    EXPECT_EQ(bind(socket_.get(), &self_.any, size), 0);
    getsockname(socket_.get(), &self_.any, &size);
  }

  [[nodiscard]] Address address() const { return Address::of(self_); }

  Bytes receive() {
    Bytes datagram(2000);
    socklen_t size = sizeof peer_;
    if (!readable(socket_)) return {};
    datagram.resize(
        recvfrom(socket_.get(), datagram.data(), datagram.size(), 0, &peer_.any, &size));
    return datagram;
  }

  void reply(ByteView datagram) {
    EXPECT_EQ(sendto(socket_.get(), datagram.data(), datagram.size(), 0, &peer_.any, peer_.size()),
              datagram.size());
  }

  // A connected socket refuses all other senders as a closed port does, yet keeps its number.
  void refuse() { EXPECT_EQ(connect(socket_.get(), &self_.any, self_.size()), 0); }
  void accept_only(const Address& sender) {
    peer_ = sender.to_socket();
    EXPECT_EQ(connect(socket_.get(), &peer_.any, peer_.size()), 0);
  }

 private:
  Descriptor socket_{socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  SocketAddress self_ = Address::resolve("127.0.0.1:0").to_socket();
  SocketAddress peer_{};
};

class SerialBridge : public testing::Test {
 protected:
  SerialBridge() {
    // A real port starts out with echo and line editing, which the bridge must turn off.
    termios settings{};
    tcgetattr(terminal.port.get(), &settings);
    settings.c_lflag |= ECHO | ICANON | ISIG;
    settings.c_iflag |= ICRNL | IXON;
    settings.c_oflag |= OPOST | ONLCR;
    tcsetattr(terminal.port.get(), TCSANOW, &settings);

    Descriptor socket = connect_udp(daemon.address());
    SocketAddress own{};
    socklen_t size = sizeof own;
    getsockname(socket.get(), &own.any, &size);
    bridge_address = Address::of(own);
    bridge.emplace(open_serial_port(terminal.path, 115200), std::move(socket), log, false);
    running = std::async(std::launch::async, [this] { bridge->run(stop_); });
  }

  ~SerialBridge() override { eventfd_write(stop_.get(), 1); }

  Bridge::Counts stop() {
    eventfd_write(stop_.get(), 1);
    running.get();
    return bridge->counts();
  }

  void device_writes(ByteView bytes) const { write_all(terminal.device, "pty", as_text(bytes)); }

  // Waits until the bridge has sent everything that the device wrote. The bridge reads the port
  // again only after sending, so this follows the data with an empty packet and waits for both.
  [[nodiscard]] bool await_forwarding() const {
    const auto is_drained = [&] { return !readable(terminal.port, 0); };
    if (!test::eventually(is_drained)) return false;
    device_writes(slip_encode({}));
    return test::eventually(is_drained);
  }

  std::vector<Bytes> device_reads(std::size_t count) const {
    std::vector<Bytes> packets;
    SlipDecoder decoder;
    std::uint8_t byte = 0;
    while (packets.size() < count && readable(terminal.device) &&
           read(terminal.device.get(), &byte, 1) == 1) {
      for (Bytes& packet : decoder.feed({&byte, 1})) packets.push_back(std::move(packet));
    }
    return packets;
  }

  const Descriptor stop_{eventfd(0, EFD_CLOEXEC)};
  PseudoTerminal terminal;
  FakeDaemon daemon;
  Address bridge_address;
  std::ostringstream log;
  std::optional<Bridge> bridge;
  std::future<void> running;
};

Bytes frame_of_every_byte() {
  Bytes frame(16 + 256);
  std::iota(frame.begin() + 16, frame.end(), 0);
  frame[2] = 1;
  return frame;
}

TEST(Slip, EscapesAsTheRfcSays) {
  EXPECT_EQ(to_hex(slip_encode(Bytes{0x01, 0xc0, 0xdb, 0xdc})), "c001dbdcdbdddcc0");
}

TEST_F(SerialBridge, CarriesEveryByteValueBothWays) {
  const Bytes frame = frame_of_every_byte();
  for (const std::uint8_t byte : slip_encode(frame)) device_writes({&byte, 1});
  ASSERT_EQ(daemon.receive(), frame);
  daemon.reply(frame);
  EXPECT_EQ(device_reads(1), std::vector<Bytes>{frame});

  termios settings{};
  tcgetattr(terminal.port.get(), &settings);
  EXPECT_EQ(cfgetospeed(&settings), B115200);
}

TEST_F(SerialBridge, DropsBadPacketsAndKeepsTheNext) {
  device_writes(Bytes{0xc0, 0xc0, 0xc0});
  device_writes(Bytes{1, 0xdb, 2, 3, 0xc0});
  device_writes(Bytes{1, 0xdb, 0xc0});
  device_writes(slip_encode(Bytes(1049, 7)));
  device_writes(slip_encode(Bytes(1048, 0xc0)));
  EXPECT_EQ(daemon.receive(), Bytes(1048, 0xc0));
  const Bridge::Counts counts = stop();
  EXPECT_EQ(counts.to_daemon, 1);
  EXPECT_EQ(counts.dropped, 3);
}

TEST_F(SerialBridge, GivesEachFrameOfAReplyItsOwnPacket) {
  const Bytes first = model_frame(example_device(), kAck, 1);
  const Bytes second = model_frame(example_device(), kAck, 2);
  daemon.accept_only(bridge_address);
  daemon.reply(from_hex(to_hex(first) + to_hex(second) + "1200").value());
  EXPECT_EQ(device_reads(2), (std::vector{first, second}));
  EXPECT_EQ(stop().dropped, 1);
}

TEST_F(SerialBridge, CarriesTheLongestDownlinkBehindAnAcknowledgement) {
  const Bytes ack = model_frame(example_device(), kAck, 1);
  Bytes downlink = model_downlink(example_device(), 2, 7, data_text(Bytes(255)));
  ASSERT_EQ(downlink.size(), 284);
  std::fill(downlink.begin() + 4, downlink.end(), 0xc0);  // SLIP doubles each of these.
  daemon.accept_only(bridge_address);
  daemon.reply(ack);
  daemon.reply(downlink);
  EXPECT_EQ(device_reads(2), (std::vector{ack, downlink}));
  EXPECT_EQ(stop().dropped, 0);
}

TEST_F(SerialBridge, KeepsSendingWhileTheDeviceDoesNotRead) {
  daemon.accept_only(bridge_address);
  for (int i = 0; i < 1000; ++i) {
    daemon.reply(frame_of_every_byte());
    device_writes(slip_encode(Bytes{1}));
    ASSERT_EQ(daemon.receive(), Bytes{1});
  }
  EXPECT_GT(stop().dropped, 0);
}

TEST_F(SerialBridge, OutlivesAnAbsentDaemonAndSaysSoOnce) {
  daemon.refuse();
  for (int i = 0; i < 5; ++i) {
    device_writes(slip_encode(Bytes{1}));
    ASSERT_TRUE(await_forwarding());
  }
  daemon.accept_only(bridge_address);
  device_writes(slip_encode(Bytes{2}));
  EXPECT_EQ(daemon.receive(), Bytes{2});
  stop();
  EXPECT_EQ(log.str(), "the daemon cannot be reached (Connection refused); is it running?\n");
}

TEST_F(SerialBridge, FailsWhenThePortIsUnplugged) {
  terminal.device = Descriptor();
  ASSERT_EQ(running.wait_for(std::chrono::seconds(10)), std::future_status::ready);
  EXPECT_THROW(running.get(), std::runtime_error);
}

TEST_F(SerialBridge, RefusesABusyPortAndAnOddSpeed) {
  EXPECT_THAT([&] { open_serial_port(terminal.path, 9600); },
              ThrowsMessage<std::runtime_error>(HasSubstr("is in use")));
  EXPECT_THAT([&] { open_serial_port(terminal.path, 9601); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("9600")));
}

}  // namespace
}  // namespace slicegate::firmware
