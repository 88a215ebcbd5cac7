// The commands `status` and `consumer`.

#include "cli/client/connection.h"
#include "cli/commands.h"
#include "cli/groups.h"
#include "slicegate/v1/admin.grpc.pb.h"
#include "slicegate/v1/message.grpc.pb.h"

namespace slicegate::cli {
namespace {

using Admin = v1::AdminService::Stub;
using Consumers = google::protobuf::RepeatedPtrField<v1::Consumer>;
using Verdicts = google::protobuf::RepeatedPtrField<v1::VerdictCount>;

Json to_json(const v1::Consumer& consumer) {
  return {{"name", consumer.name()},
          {"cursor", consumer.cursor()},
          {"lag", only_if(!consumer.lag_unknown(), consumer.lag())}};
}

void print_consumers(const Consumers& consumers) {
  fmt::print("{:24}{:>14}\n", "CONSUMER", "LAG");
  for (const v1::Consumer& each : consumers) {
    fmt::print("{:24}{:>14}\n", each.name(), each.lag_unknown() ? "-" : std::to_string(each.lag()));
  }
}

void add_verdicts(const Verdicts& verdicts, Json& object) {
  for (const v1::VerdictCount& count : verdicts) {
    object["frames"][count.verdict()] = count.frames();
    object["frames_per_second"][count.verdict()] = count.per_second();
  }
}

// Returns the verdicts of all replicas together.
Verdicts sum_verdicts(const v1::ClusterStatus& cluster) {
  Verdicts sums;
  for (const v1::ReplicaStatus& replica : cluster.members()) {
    if (sums.empty()) {
      sums = replica.verdicts();
      continue;
    }
    for (int i = 0; i < std::min(sums.size(), replica.verdicts_size()); ++i) {
      sums[i].set_frames(sums[i].frames() + replica.verdicts(i).frames());
      sums[i].set_per_second(sums[i].per_second() + replica.verdicts(i).per_second());
    }
  }
  return sums;
}

Json to_json(const v1::ReplicaStatus& replica) {
  Json object{{"id", replica.id()},
              {"answered", replica.answered()},
              {"partitions", replica.partitions()},
              {"standby_partitions", replica.standby_partitions()},
              {"devices", replica.devices()}};
  if (!replica.answered()) return object;
  object.update({{"host", replica.host()},
                 {"ready", replica.ready()},
                 {"udp_kernel_drops", replica.udp_kernel_drops()},
                 {"cpu_seconds", replica.cpu_seconds()},
                 {"resident_bytes", replica.resident_bytes()}});
  if (!replica.ready()) object["unready_reason"] = replica.unready_reason();
  add_verdicts(replica.verdicts(), object);
  return object;
}

template <class Status>
std::string readiness_text(const Status& status) {
  if (status.ready()) return "ready";
  const std::string& reason = status.unready_reason();
  return reason.empty() ? "NOT READY" : "NOT READY, since " + printable(reason);
}

void print_replicas(const v1::ClusterStatus& cluster) {
  constexpr std::string_view kRow = "{:18}{:24}{:>10}{:>9}{:>11}{:>10}{:>11}  {}\n";
  fmt::print("\n");
  fmt::print(kRow, "REPLICA", "HOST", "PARTITIONS", "STANDBY", "DEVICES", "FRAMES/S", "MEMORY",
             "STATE");
  for (const v1::ReplicaStatus& replica : cluster.members()) {
    double rate = 0;
    for (const v1::VerdictCount& count : replica.verdicts()) rate += count.per_second();
    const auto if_known = [&](const std::string& text) { return replica.answered() ? text : "-"; };
    fmt::print(kRow, printable(replica.id()), if_known(printable(replica.host())),
               replica.partitions(), replica.standby_partitions(), replica.devices(),
               if_known(fmt::format("{:.1f}", rate)),
               if_known(format_size(replica.resident_bytes())),
               replica.answered() ? readiness_text(replica) : "NO ANSWER");
  }
}

// A token that is limited to groups gets none of the whole daemon's counts.
bool is_limited(const v1::GetStatusResponse& status) { return !status.groups().empty(); }

void print_status_json(const v1::GetStatusResponse& status) {
  Json object{{"version", status.version()},
              {"started_at", time_text(status.started_at_us())},
              {"ready", status.ready()},
              {"isa", status.isa()},
              {"engine", status.engine()},
              {"constant_time", status.constant_time()},
              {"udp_backend", status.udp_backend()},
              {"devices", status.devices()},
              {"consumers", Json::array()}};
  if (!status.ready()) object["unready_reason"] = status.unready_reason();
  for (const v1::Consumer& consumer : status.consumers())
    object["consumers"].push_back(to_json(consumer));
  for (const v1::Group& group : status.groups()) object["groups"].push_back(group_json(group));
  if (is_limited(status)) return print_json(object);

  object.update({{"udp_kernel_drops", status.udp_kernel_drops()},
                 {"journal_bytes", status.journal_bytes()},
                 {"journal_messages", status.journal_messages()},
                 {"cpu_seconds", status.cpu_seconds()},
                 {"resident_bytes", status.resident_bytes()},
                 {"engines", Json::array()}});
  add_verdicts(status.verdicts(), object);
  for (const v1::EngineCount& count : status.engines()) {
    object["engines"].push_back(
        {{"cipher", count.cipher()}, {"engine", count.engine()}, {"blocks", count.blocks()}});
  }
  if (const v1::ClusterStatus& cluster = status.cluster(); status.has_cluster()) {
    object["cluster"] = {{"replicas", cluster.replicas()},
                         {"partitions", cluster.partitions()},
                         {"unserved_partitions", cluster.unserved_partitions()},
                         {"own_partitions", cluster.own_partitions()},
                         {"own_devices", cluster.own_devices()},
                         {"members", Json::array()}};
    add_verdicts(sum_verdicts(cluster), object["cluster"]);
    for (const v1::ReplicaStatus& replica : cluster.members())
      object["cluster"]["members"].push_back(to_json(replica));
  }
  print_json(object);
}

void print_daemon_counts(const v1::GetStatusResponse& status) {
  fmt::print("engine    {} on {}{}\n", status.engine(), status.isa(),
             status.constant_time() ? ", constant time" : "");
  fmt::print("UDP       {} through {}; the kernel dropped {}\n", status.udp_address(),
             status.udp_backend(), count_of(status.udp_kernel_drops(), "datagram"));
  fmt::print("journal   {} in {}\n", count_of(status.journal_messages(), "message"),
             format_size(status.journal_bytes()));
  if (const v1::ClusterStatus& cluster = status.cluster(); status.has_cluster()) {
    fmt::print("cluster   {}; this one serves {} of {}, with {}; {} unserved\n",
               count_of(cluster.replicas(), "replica"), cluster.own_partitions(),
               count_of(cluster.partitions(), "partition"),
               count_of(cluster.own_devices(), "device"), cluster.unserved_partitions());
  }
  const bool has_members = !status.cluster().members().empty();
  if (has_members) print_replicas(status.cluster());

  fmt::print("\n{:24}{:>14}{:>14}\n", has_members ? "VERDICT, ALL REPLICAS" : "VERDICT", "FRAMES",
             "PER SECOND");
  const Verdicts verdicts = has_members ? sum_verdicts(status.cluster()) : status.verdicts();
  for (const v1::VerdictCount& count : verdicts) {
    if (count.frames() == 0 && count.verdict() != "accepted") continue;
    fmt::print("{:24}{:>14}{:>14.1f}\n", count.verdict(), count.frames(), count.per_second());
  }
  if (!status.engines().empty()) fmt::print("\n{:15}{:9}{:>14}\n", "CIPHER", "ENGINE", "BLOCKS");
  for (const v1::EngineCount& count : status.engines()) {
    fmt::print("{:15}{:9}{:>14}\n", count.cipher(), count.engine(), count.blocks());
  }
}

void print_status(const v1::GetStatusResponse& status) {
  fmt::print("slicegate {}, started {}: {}\n", status.version(), age_text(status.started_at_us()),
             readiness_text(status));
  fmt::print("devices   {}\n", status.devices());
  if (is_limited(status)) {
    fmt::print("\n");
    print_groups(status.groups());
  } else {
    print_daemon_counts(status);
  }
  if (status.consumers().empty()) return;
  fmt::print("\n");
  print_consumers(status.consumers());
}

}  // namespace

void add_status(Command& program, CommonOptions& common) {
  common.add_command(program, "status", "Rates, engines, the journal and consumers")
      .action([&common] {
        (common.json ? print_status_json
                     : print_status)(client::Connection(common.target).call(&Admin::GetStatus));
      });

  Command consumer = program.add_command("consumer", "Named readers of the journal");
  common.add_command(consumer, "list", "List them, with how many messages each is behind")
      .action([&common] {
        const v1::ListConsumersResponse response =
            client::Connection(common.target).call(&Admin::ListConsumers);
        if (!common.json) return print_consumers(response.consumers());
        for (const v1::Consumer& each : response.consumers()) print_json(to_json(each));
      });
  const auto commit = std::make_shared<v1::CommitRequest>();
  common.add_command(consumer, "commit", "Set one's position to just after a processed message")
      .option(
          "name", "", "Its name",
          [=](const std::string& text) { commit->set_consumer(printable(text)); }, kRequired)
      .option(
          "cursor", "", "The message's cursor, from `tail --json`",
          [=](const std::string& text) { commit->set_cursor(printable(trim(text))); }, kRequired)
      .action([commit, &common] {
        client::Connection(common.target).call(&v1::MessageService::Stub::Commit, *commit);
      });
  const auto request = std::make_shared<v1::DeleteConsumerRequest>();
  common.add_command(consumer, "delete", "Forget one's position")
      .option("name", "", "Its name", *request->mutable_name(), kRequired)
      .action([request, &common] {
        client::Connection(common.target).call(&Admin::DeleteConsumer, *request);
      });
}

}  // namespace slicegate::cli
