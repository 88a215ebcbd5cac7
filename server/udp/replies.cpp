#include "server/udp/replies.h"

#include <netinet/udp.h>

#include <algorithm>

namespace slicegate::udp {
namespace {

using Outcomes = std::span<const pipeline::Outcome>;

constexpr std::size_t kSendsPerCall = 64;
// Segments are never fragmented, so each must fit the smallest IPv6 link, and all one IP packet.
constexpr std::size_t kMaxSegmentBytes = 1232, kMaxSegments = 52;

// How many replies from the first on can be one send, which the kernel cuts up again.
std::size_t count_alike(Outcomes outcomes) {
  const pipeline::Route* route = outcomes.front().route;
  const ByteView first = outcomes.front().acknowledgements;
  if (first.size() > kMaxSegmentBytes) return 1;
  std::size_t count = 1;
  for (; count < std::min(outcomes.size(), kMaxSegments); ++count) {
    const ByteView next = outcomes[count].acknowledgements;
    const bool follows = next.data() == first.data() + count * first.size();
    if (!follows || next.size() != first.size() || *outcomes[count].route != *route) break;
  }
  return count;
}

// What a message points to.
struct Envelope {
  Outcomes outcomes;
  SocketAddress name;
  iovec contents;
  Control control;
};

template <class Value>
void attach(msghdr& message, int level, int type, const Value& value) {
  auto* item = reinterpret_cast<cmsghdr*>(static_cast<std::uint8_t*>(message.msg_control) +
                                          message.msg_controllen);
  *item = {.cmsg_len = CMSG_LEN(sizeof value), .cmsg_level = level, .cmsg_type = type};
  std::memcpy(CMSG_DATA(item), &value, sizeof value);
  message.msg_controllen += CMSG_SPACE(sizeof value);
}

// A device behind NAT hears only from the address that it sent to.
void attach_local_ip(msghdr& message, const pipeline::Route& route, bool is_v4) {
  if (is_v4) {
    in_pktinfo info{};
    std::memcpy(&info.ipi_spec_dst, route.local_ip.data(), sizeof info.ipi_spec_dst);
    attach(message, IPPROTO_IP, IP_PKTINFO, info);
  } else {
    in6_pktinfo info{};
    std::memcpy(&info.ipi6_addr, route.local_ip.data(), sizeof info.ipi6_addr);
    attach(message, IPPROTO_IPV6, IPV6_PKTINFO, info);
  }
}

msghdr pack(Envelope& envelope, Outcomes outcomes, const Address& local) {
  const pipeline::Route* route = outcomes.front().route;
  const ByteView bytes = outcomes.front().acknowledgements;
  const bool is_v4 = local.is_v4();
  envelope = {outcomes,
              route->source.to_socket(is_v4 ? AF_INET : AF_INET6),
              {const_cast<std::uint8_t*>(bytes.data()), outcomes.size() * bytes.size()}};
  if (!is_v4) envelope.name.v6.sin6_scope_id = route->interface;
  msghdr message{&envelope.name, envelope.name.size(), &envelope.contents, 1, &envelope.control};
  if (local.is_any()) attach_local_ip(message, *route, is_v4);
  if (outcomes.size() > 1) {
    attach(message, IPPROTO_UDP, UDP_SEGMENT, static_cast<std::uint16_t>(bytes.size()));
  }
  return message;
}

// Sends from the first on, and returns those that it did not get to. `failed` is a send that the
// kernel refused.
Outcomes send_some(const Socket& socket, Outcomes outcomes, bool may_segment, Outcomes& failed) {
  std::array<Envelope, kSendsPerCall> envelopes;
  std::array<mmsghdr, kSendsPerCall> messages;
  unsigned count = 0;
  for (Outcomes rest = outcomes; count < kSendsPerCall && !rest.empty(); ++count) {
    const Outcomes alike = rest.first(may_segment ? count_alike(rest) : 1);
    messages[count] = {pack(envelopes[count], alike, socket.address())};
    rest = rest.subspan(alike.size());
  }
  const int sent = sendmmsg(socket.fd(), messages.data(), count, MSG_DONTWAIT);
  const Outcomes last = envelopes[static_cast<std::size_t>(std::max(sent, 1) - 1)].outcomes;
  failed = sent > 0 ? Outcomes() : last;
  return outcomes.subspan(static_cast<std::size_t>(last.data() - outcomes.data()) + last.size());
}

std::size_t send_datagrams(const Socket& socket, Outcomes outcomes) {
  std::size_t unsent = 0;
  for (Outcomes joined, single; !outcomes.empty();) {
    outcomes = send_some(socket, outcomes, socket.can_segment(), joined);
    // Some routes and network cards refuse segments.
    for (; !joined.empty(); unsent += single.size())
      joined = send_some(socket, joined, false, single);
  }
  return unsent;
}

// Each downlink travels in a datagram of its own, and the acknowledgements in one more.
std::size_t send_with_downlinks(const Socket& socket, const pipeline::Outcome& outcome) {
  Bytes acknowledgements;
  std::vector<pipeline::Outcome> datagrams;
  frame::for_each_frame(outcome.acknowledgements, [&](ByteView reply, bool) {
    if (frame::Kind{reply.front()} == frame::Kind::downlink)
      return datagrams.push_back({outcome.route, {}, reply});
    acknowledgements.insert(acknowledgements.end(), reply.begin(), reply.end());
  });
  if (!acknowledgements.empty()) datagrams.push_back({outcome.route, {}, acknowledgements});
  return send_datagrams(socket, datagrams);
}

}  // namespace

std::size_t send_replies(const Socket& socket, Outcomes outcomes) {
  std::size_t unsent = 0;
  for (;;) {
    const auto mixed = std::ranges::find_if(outcomes, &pipeline::Outcome::has_downlinks);
    unsent += send_datagrams(socket, {outcomes.begin(), mixed});
    if (mixed == outcomes.end()) return unsent;
    unsent += send_with_downlinks(socket, *mixed);
    outcomes = {mixed + 1, outcomes.end()};
  }
}

}  // namespace slicegate::udp
