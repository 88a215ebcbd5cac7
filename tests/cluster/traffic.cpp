#include "tests/cluster/traffic.h"

#include <csignal>

#include "proto/frame/frame.h"

namespace slicegate::test {
namespace {

constexpr std::size_t kFleets = 3;
constexpr auto kRoundTime = std::chrono::milliseconds(40);

std::string payload_of(std::uint64_t id, std::uint32_t counter) {
  return std::to_string(id) + "/" + std::to_string(counter);
}

}  // namespace

Traffic::Traffic(Cluster& cluster) : cluster_(cluster) {
  for (std::size_t i = 1; i <= kFleets; ++i) {
    const Fleet fleet(i << 32);
    import(cluster[0], fleet.rows());
    meters_.insert(meters_.end(), fleet.meters.begin(), fleet.meters.end());
  }
  for (std::size_t i = 0; i < cluster.replicas.size(); ++i) attach(i);
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  // A subscriber reconnects after a fault only if it had connected before it.
  const auto has_output = [](const auto& entry) { return !entry.second.value().out().empty(); };
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(subscribers_, has_output); }));
}

void Traffic::attach(std::size_t replica) {
  std::optional<Process>& subscriber = subscribers_[replica];
  if (subscriber) collect(*subscriber);
  subscriber.emplace(Arguments{kSlicegate, "tail", "--json", "--data", cluster_[replica].data()});
  const std::lock_guard lock(mutex_);
  if (const auto old = gateways_.extract(replica)) read_acknowledgements(old.mapped());
  gateways_.emplace(replica, cluster_[replica]);
}

// Each round sends a frame from every meter, and repeats the previous round as a retrying meter
// would. The sleep sets the rate of the load.
void Traffic::run(const std::stop_token& stop) {
  std::mt19937 random(1);
  for (std::string before; !stop.stop_requested(); std::this_thread::sleep_for(kRoundTime)) {
    const std::lock_guard lock(mutex_);
    std::string datagram;
    for (const Meter& meter : meters_)
      datagram += meter.confirmed(counter_, payload_of(meter.id, counter_));
    ++counter_;
    const std::size_t size = gateways_.size(), first = random() % size;
    gateways_.at(first).send(datagram);
    gateways_.at((first + 1 + random() % (size - 1)) % size).send(datagram + before);
    before = datagram;
    for (const auto& [replica, gateway] : gateways_) read_acknowledgements(gateway);
  }
}

void Traffic::read_acknowledgements(const Gateway& gateway) {
  for (std::string reply; !(reply = gateway.receive(0)).empty();) {
    for (std::size_t at = 0; at < reply.size(); at += frame::kEmptyFrameBytes) {
      const auto header = frame::Header::read(as_bytes(reply).data() + at);
      if (!acknowledged_.emplace(header.device_id, header.counter).second) continue;
      EXPECT_EQ(reply.substr(at, frame::kEmptyFrameBytes),
                Meter{header.device_id}.acknowledgement(header.counter));
    }
  }
}

void Traffic::disable_one(std::size_t replica) {
  const Meter& meter =
      meters_.at(kPartitions + refused_from_.size() % (meters_.size() - kPartitions));
  Exit exit{};
  const auto disable = [&] {
    return (exit = cluster_[replica].cli({"device", "disable", meter.name()})).status == 0;
  };
  ASSERT_TRUE(eventually(disable)) << exit.err;
  const std::lock_guard lock(mutex_);
  refused_from_.emplace(meter.id, counter_);
}

double Traffic::await_acknowledgements() {
  const auto started = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  const std::uint32_t first = counter_;
  lock.unlock();
  const auto is_acknowledged = [&](const Meter& meter) {
    const std::lock_guard again(mutex_);
    const auto next = acknowledged_.lower_bound({meter.id, first});
    return next != acknowledged_.end() && next->first == meter.id;
  };
  if (!eventually([&] {
        return std::ranges::all_of(std::span(meters_).first(kPartitions), is_acknowledged);
      })) {
    throw std::runtime_error("a partition stays silent\n" + cluster_.logs());
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count();
}

void Traffic::collect(Process& subscriber) {
  subscriber.signal(SIGKILL);
  Exit seen = subscriber.wait();
  seen.out.erase(seen.out.rfind('\n') + 1);
  EXPECT_THAT(seen.err, Not(HasSubstr("damaged")));
  std::ranges::move(seen.json_lines(), std::back_inserter(followed_));
}

void Traffic::check() {
  await_acknowledgements();
  thread_ = {};
  for (auto& [replica, subscriber] : subscribers_) collect(subscriber.value());

  for (Daemon& replica : cluster_.replicas) {
    if (!replica.is_running()) continue;
    std::map<MessageId, std::string> cursors;
    const auto name_of = [](const nlohmann::json& message) {
      return MessageId{std::stoull(message["device_id"].get<std::string>(), nullptr, 16),
                       message["counter"]};
    };
    // NATS may hold one more election when a server has come back.
    Exit tail{};
    const auto read_all = [&] {
      return (tail = replica.cli({"tail", "--no-follow", "--json"})).status == 0;
    };
    ASSERT_TRUE(eventually(read_all)) << tail.err;
    for (const nlohmann::json& message : tail.json_lines()) {
      const auto [id, counter] = name_of(message);
      ASSERT_TRUE(cursors.emplace(name_of(message), message["cursor"]).second)
          << "twice: " << message;
      ASSERT_EQ(message["payload"], to_hex(as_bytes(payload_of(id, counter))));
      ASSERT_TRUE(!refused_from_.contains(id) || counter < refused_from_[id])
          << "disabled: " << message;
    }
    for (const MessageId& name : acknowledged_)
      ASSERT_TRUE(cursors.contains(name)) << "lost: " << payload_of(name.first, name.second);
    for (const nlohmann::json& message : followed_)
      ASSERT_EQ(message["cursor"], cursors[name_of(message)]);
  }
  EXPECT_THAT(followed_, Not(IsEmpty()));
  std::cout << acknowledged_.size() << " frames were acknowledged, and subscribers heard "
            << followed_.size() << " messages on the way\n";
}

}  // namespace slicegate::test
