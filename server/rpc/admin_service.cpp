#include "server/rpc/services.h"
#include "slicegate/v1/admin.pb.h"

namespace slicegate::rpc {
namespace {

constexpr auto kBackupTimeout = std::chrono::minutes(5);

static_assert(static_cast<int>(Role::admin) == v1::ROLE_ADMIN &&
              static_cast<int>(Role::send) == v1::ROLE_SEND);

void add_consumers(std::span<const service::ConsumerStats> consumers, const Services& services,
                   google::protobuf::RepeatedPtrField<v1::Consumer>& messages) {
  for (const auto& [name, position, lag] : consumers) {
    v1::Consumer& message = *messages.Add();
    message.set_name(name);
    message.set_cursor(name.ends_with(service::kWatchSuffix)
                           ? services.downlinks.cursor_of(static_cast<std::int64_t>(position))
                           : services.messages.cursors().text(position));
    message.set_lag(lag.value_or(0));
    message.set_lag_unknown(!lag);
  }
}

void add_groups(std::span<const service::GroupStats> groups,
                google::protobuf::RepeatedPtrField<v1::Group>& messages) {
  for (const service::GroupStats& group : groups) {
    v1::Group& message = *messages.Add();
    message.set_name(group.name);
    message.set_devices(group.devices);
    message.set_silent(group.silent);
    message.set_messages(group.messages);
    if (group.silent_after) message.set_silent_after_us(group.silent_after->count());
  }
}

void add_verdicts(const frame::VerdictCounts& frames, std::span<const double> per_second,
                  google::protobuf::RepeatedPtrField<v1::VerdictCount>& messages) {
  for (std::size_t i = 0; i < frames.size(); ++i) {
    v1::VerdictCount& count = *messages.Add();
    count.set_verdict(std::string(frame::kVerdictNames[i]));
    count.set_frames(frames[i]);
    count.set_per_second(per_second[i]);
  }
}

void describe_replica(const pipeline::ReplicaStats& replica, v1::ReplicaStatus& message) {
  message.set_id(to_hex(replica.id));
  message.set_partitions(replica.partitions);
  message.set_standby_partitions(replica.standby_partitions);
  message.set_devices(replica.devices);
  if (!replica.has_answered) return;
  message.set_answered(true);
  message.set_host(replica.host);
  message.set_ready(!replica.unready_reason);
  message.set_unready_reason(replica.unready_reason.value_or(""));
  add_verdicts(replica.frames, replica.frames_per_second, *message.mutable_verdicts());
  message.set_udp_kernel_drops(replica.udp_kernel_drops);
  message.set_cpu_seconds(replica.cpu_seconds);
  message.set_resident_bytes(replica.resident_bytes);
}

void describe_status(const service::Stats& status, v1::GetStatusResponse& message) {
  message.set_version(SLICEGATE_VERSION);
  message.set_started_at_us(to_micros(status.started_at));
  message.set_ready(!status.unready_reason);
  message.set_unready_reason(status.unready_reason.value_or(""));
  message.set_isa(std::string(status.facts.isa));
  message.set_engine(std::string(status.facts.engine));
  message.set_constant_time(status.facts.constant_time);
  message.set_udp_backend(std::string(status.udp.backend));
  message.set_udp_address(status.udp.address.text());
  message.set_devices(status.pipeline.devices);
  if (status.is_limited) return add_groups(status.groups, *message.mutable_groups());
  message.set_udp_kernel_drops(status.udp.kernel_drops);
  message.set_journal_bytes(status.journal.bytes);
  message.set_journal_messages(status.journal.end - status.journal.begin);
  message.set_cpu_seconds(status.cpu_seconds);
  message.set_resident_bytes(status.resident_bytes);
  if (const auto& cluster_stats = status.pipeline.cluster_stats) {
    v1::ClusterStatus& cluster = *message.mutable_cluster();
    cluster.set_replicas(cluster_stats->replicas);
    cluster.set_partitions(cluster_stats->partitions);
    cluster.set_unserved_partitions(cluster_stats->unserved_partitions);
    cluster.set_own_partitions(cluster_stats->own_partitions);
    cluster.set_own_devices(cluster_stats->own_devices);
    for (const auto& replica : status.replicas) describe_replica(replica, *cluster.add_members());
  }
  add_verdicts(status.pipeline.frames, status.frames_per_second, *message.mutable_verdicts());
  for (const crypto::Cipher cipher : crypto::kAllCiphers) {
    const auto& blocks = status.work[static_cast<std::size_t>(cipher)].blocks;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (blocks[i].value_or(0) == 0) continue;
      v1::EngineCount& count = *message.add_engines();
      count.set_cipher(std::string(crypto::name(cipher)));
      count.set_engine(std::string(service::kEngineNames[i]));
      count.set_blocks(*blocks[i]);
    }
  }
}

void get_status(Services& services, Call& call, v1::GetStatusRequest&,
                v1::GetStatusResponse& response) {
  const service::Stats status = services.admin.status(call.principal());
  describe_status(status, response);
  add_consumers(status.consumers, services, *response.mutable_consumers());
}

void list_groups(Services& services, Call& call, v1::ListGroupsRequest&,
                 v1::ListGroupsResponse& response) {
  add_groups(services.admin.list_groups(call.principal()), *response.mutable_groups());
}

void set_group(Services& services, Call& call, v1::SetGroupRequest& request,
               v1::SetGroupResponse&) {
  std::optional<Duration> silent_after;
  if (request.has_silent_after_us()) silent_after = span_of(request.silent_after_us());
  services.admin.set_silent_after(call.principal(), request.name(), silent_after);
}

void create_token(Services& services, Call& call, v1::CreateTokenRequest& request,
                  v1::CreateTokenResponse& response) {
  keystore::NewToken wanted{.name = request.name(), .groups = group_names(request.groups())};
  if (request.has_expires_in_us())
    wanted.expires_at = system_time() + span_of(request.expires_in_us());
  if (request.has_expires_at_us())
    wanted.expires_at = Time(span_of(std::max<std::int64_t>(request.expires_at_us(), 0)));
  for (const int role : request.roles()) {
    if (role == v1::ROLE_UNSPECIFIED || !v1::Role_IsValid(role)) {
      throw Error(Fault::invalid, "the roles are ingest, read, crypt, send, view and admin");
    }
    wanted.roles.push_back(static_cast<Role>(role));
  }
  response.set_token(services.tokens.create(call.principal(), std::move(wanted)));
}

void list_tokens(Services& services, Call& call, v1::ListTokensRequest&,
                 v1::ListTokensResponse& response) {
  for (const auto& [token, groups] : services.tokens.list(call.principal())) {
    v1::Token& message = *response.add_tokens();
    message.set_name(token->name);
    message.set_created_at_us(to_micros(token->created_at));
    for (const std::string& group : groups) message.add_groups(group);
    if (token->expires_at) message.set_expires_at_us(to_micros(*token->expires_at));
    if (const Time at = token->last_used_at; at != Time())
      message.set_last_used_at_us(to_micros(at));
    for (const Role role : keystore::kRoles) {
      if (token->has(role)) message.add_roles(static_cast<v1::Role>(role));
    }
  }
}

void revoke_token(Services& services, Call& call, v1::RevokeTokenRequest& request,
                  v1::RevokeTokenResponse&) {
  services.tokens.revoke(call.principal(), request.name());
}

void list_consumers(Services& services, Call& call, v1::ListConsumersRequest&,
                    v1::ListConsumersResponse& response) {
  add_consumers(services.messages.list_consumers(call.principal()), services,
                *response.mutable_consumers());
}

void delete_consumer(Services& services, Call& call, v1::DeleteConsumerRequest& request,
                     v1::DeleteConsumerResponse&) {
  services.messages.delete_consumer(call.principal(), request.name());
}

void list_audit(Services& services, Call& call, v1::ListAuditRequest& request,
                v1::ListAuditResponse& response) {
  for (const keystore::AuditEntry& entry :
       services.admin.audit_log(call.principal(), request.after())) {
    v1::AuditEntry& message = *response.add_entries();
    message.set_number(entry.number);
    message.set_at_us(to_micros(entry.at));
    message.set_actor(entry.actor);
    message.set_action(entry.action);
    message.set_detail(entry.detail);
  }
}

void change_sealing_key(Services& services, Call& call, v1::ChangeSealingKeyRequest& request,
                        v1::ChangeSealingKeyResponse& response) {
  response.set_key_file_updated(
      services.admin.change_sealing_key(call.principal(), SecretKey(as_bytes(request.key()))));
}

class BackupHandler final : public Handler {
 public:
  BackupHandler(Call& call, Services& services) : Handler(call), admin_(services.admin) {}

  void on_request(Message message) override {
    v1::BackupRequest request;
    parse(message, request);
    v1::BackupResponse piece;
    admin_.back_up(call().principal(), [&](const std::string& file, ByteView data) {
      call().wait_for_room(kBackupTimeout);
      piece.set_file(file);
      piece.set_data(data.data(), data.size());
      respond(call(), piece);
      call().notify();
    });
    call().finish();
  }

 private:
  service::AdminService& admin_;
};

}  // namespace

void add_admin_service(Router& router, Services& services) {
  constexpr std::string_view kService = "slicegate.v1.AdminService";
  Routes(router, services, kService, {.role = Role::view, .staleness = Staleness::allowed})
      .add("GetStatus", get_status);
  Routes(router, services, kService, {.role = Role::view})
      .add("ListGroups", list_groups)
      .add("ListConsumers", list_consumers);
  Routes(router, services, kService, {.role = Role::admin})
      .add("SetGroup", set_group)
      .add("CreateToken", create_token)
      .add("ListTokens", list_tokens)
      .add("RevokeToken", revoke_token)
      .add("DeleteConsumer", delete_consumer)
      .add("ListAudit", list_audit)
      .add("ChangeSealingKey", change_sealing_key)
      .add<BackupHandler>("Backup", Shape::download);
}

}  // namespace slicegate::rpc
