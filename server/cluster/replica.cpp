#include "server/cluster/replica.h"

#include "server/cluster/forwarded_request.h"
#include "server/cluster/partition_server.h"
#include "util/log.h"
#include "util/scoped_increment.h"

namespace slicegate::cluster {

using namespace std::chrono_literals;

// A leaving replica serves at least until a load balancer has seen that it is unready, and at most
// as long as the others may need to take over.
constexpr auto kShortestHandOver = 4s, kLongestHandOver = 10s;

// After a failure a heartbeat is sent sooner, so that the lease returns soon after NATS does.
constexpr auto kHeartbeatRetryPause = 100ms;

Replica::Replica(ClusterState& state, const Settings& cluster, const crypto::Planner& planner,
                 const pipeline::Settings& settings)
    : state_(state),
      has_standbys_(cluster.has_standbys),
      members_(state.kv, state.metadata.partitions),
      changes_(state, members_, peers_, [this] { heartbeat_task_.wake(); }),
      keystore_(state.file, changes_),
      partitions_(state, members_, keystore_, planner, shard_counters_, settings,
                  [this](std::uint64_t version) { return changes_.await(version); }),
      space_(state, members_),
      directory_(members_, peers_),
      peer_calls_("peer calls", std::max<std::size_t>(settings.workers, 2)),
      peers_(state.connection, cluster.name, state.file.keys().cluster, members_.self(),
             std::bind_front(&Replica::serve, this)),
      router_(peers_, members_.self(), state.metadata.partitions,
              std::bind_front(&Replica::choose_server, this), settings),
      client_(peers_, state.metadata.partitions, std::bind_front(&Replica::choose_server, this),
              router_.refusals()),
      heartbeat_task_("heartbeat", Members::kInterval, recording_damage(&Replica::send_heartbeat)),
      keys_task_("key log", Members::kInterval, recording_damage(&Replica::follow_keys)),
      rebalance_task_("rebalance", Members::kInterval, recording_damage(&Replica::rebalance)),
      primaries_task_("primaries", 1s, [this] { partitions_.maintain_primaries(); }),
      standbys_task_("standbys", Members::kInterval, [this] { partitions_.follow_standbys(); }),
      retention_task_("retention", 1s, [this] { apply_retention(); }),
      space_task_("space", Members::kInterval, [this] { space_.maintain(is_coordinator()); }),
      snapshot_task_("snapshots", 10s,
                     [this] {
                       if (is_coordinator() && !space_.pause_reason()) changes_.compact();
                     }),
      keystore_task_("keystore", 1s, [this] {
        if (is_current()) keystore_.maintain();
      }) {
  keys_task_.wake();
}

std::function<void()> Replica::recording_damage(void (Replica::*task)()) {
  return [this, task] {
    try {
      (this->*task)();
    } catch (const Error& error) {
      const std::lock_guard lock(damage_mutex_);
      if (error.fault() == Fault::damaged) damage_ = error;
      throw;
    }
  };
}

Heartbeat Replica::heartbeat() const {
  const std::uint64_t flags = (is_leaving_ ? Heartbeat::leaving : 0) |
                              (changes_.is_changing() ? Heartbeat::changing_keys : 0) |
                              (backups_ > 0 ? Heartbeat::backing_up : 0) |
                              (has_standbys_ ? 0 : Heartbeat::no_standby) |
                              (space_.has_found_full() ? Heartbeat::out_of_space : 0);
  return {changes_.applied(), flags, partitions_.loaded(), changes_.imported()};
}

// A replica that cannot apply changes, or lags far behind, sends no heartbeat. The others then take
// its partitions, and no change waits for it.
void Replica::send_heartbeat() {
  try {
    if (state_.connection.is_closed() ||
        Steady::now() - last_contact_ > nats::kRequestTimeout + 2 * Members::kInterval) {
      last_contact_ = Steady::now() - 2 * Members::kInterval;
      state_.connection.reconnect();
    }
    if (keys_are_behind()) {
      state_.kv.sync();
    } else {
      const Steady::time_point sent_at = Steady::now();
      members_.send(heartbeat());
      lease_.renew(sent_at, changes_.latest());
      rebalance_task_.wake();
    }
    if (changes_.applied() < changes_.latest()) keys_task_.wake();
    last_contact_ = Steady::now();
  } catch (const Error& error) {
    std::this_thread::sleep_for(kHeartbeatRetryPause);
    heartbeat_task_.wake();
    throw Error(error.fault(), "{}; this replica is unready while that lasts", error.what());
  }
}

void Replica::follow_keys() {
  const std::uint64_t before = changes_.imported();
  if (should_refresh_keys_.exchange(false)) state_.kv.sync();
  try {
    changes_.catch_up();
  } catch (...) {
    cannot_apply_keys_ = true;
    throw;
  }
  if (cannot_apply_keys_.exchange(false) || changes_.imported() != before) heartbeat_task_.wake();
}

void Replica::rebalance() {
  if (is_current() && partitions_.rebalance()) heartbeat_task_.wake();
}

void Replica::apply_retention() {
  state_.feed.review();
  if (!is_coordinator()) return;
  state_.feed.put_index_point();
  if (backups_ > 0 || members_.refresh()->has_other(members_.self(), Heartbeat::backing_up)) return;
  state_.feed.trim(state_.metadata.partitions);
}

void Replica::without_retention(const std::function<void()>& work) {
  const ScopedIncrement backing_up(backups_);
  heartbeat_task_.wake();
  std::this_thread::sleep_for(Members::kInterval);  // lets a trim that has begun finish
  work();
}

void Replica::catch_up() {
  state_.kv.sync();
  changes_.catch_up();
}

bool Replica::keys_are_behind() const {
  return cannot_apply_keys_ || lease_.is_overdue(changes_.applied());
}

bool Replica::is_coordinator() const {
  return is_current() && members_.view()->partitions.front().primary() == members_.self();
}

// If every candidate is suspected, the fault is probably here, so they are all tried.
MemberId Replica::choose_server(Partition partition, std::size_t failed_attempts) const {
  if (!is_current()) return kNoMember;
  const std::shared_ptr<const View> view = members_.view();
  std::vector<MemberId> candidates = view->partitions[partition].candidates;
  const auto is_suspected = [&](MemberId member) { return peers_.is_suspected(member); };
  if (!std::ranges::all_of(candidates, is_suspected)) std::erase_if(candidates, is_suspected);
  return candidates.empty() ? kNoMember : candidates[failed_attempts % candidates.size()];
}

void Replica::serve(peer::Request request, Peers::Done done) {
  if (request.has_refresh_keys()) {
    should_refresh_keys_ = true;
    keys_task_.wake();
    return done(peer::Response());
  }
  if (request.has_forward()) {
    if (!is_current() || space_.pause_reason()) return done(std::nullopt);
    return serve_frames(partitions_, std::move(*request.mutable_forward()), std::move(done));
  }
  peer_calls_.add([this, request = std::move(request), done = std::move(done)]() mutable {
    done(answer_call(request));
  });
}

std::optional<peer::Response> Replica::answer_call(peer::Request& request) const {
  try {
    if (request.has_status()) return directory_.answer();
    const std::shared_ptr<pipeline::Shard> shard = partitions_.shard(request.partition());
    if (!shard || !is_current()) return std::nullopt;
    peer::Response response = answer(request, *shard);
    if (is_current()) return response;  // the lease may have run out meanwhile
  } catch (const std::exception& error) {
    log(Level::warning, "cannot answer another replica: {}", error.what());
  }
  return std::nullopt;
}

bool Replica::has_joined() const {
  if (const std::lock_guard lock(damage_mutex_); damage_) throw Error(*damage_);
  const auto is_served = [self = members_.self()](const Placement& partition) {
    return partition.belongs_at(self) ? partition.is_loaded_at(self)
                                      : partition.primary() != kNoMember;
  };
  const auto view = members_.view();
  return std::ranges::all_of(view->partitions, is_served) && view->all_are_alive && is_current();
}

std::optional<std::string> Replica::unready_reason() const {
  if (std::optional<std::string> reason = space_.pause_reason()) return reason;
  if (keys_are_behind()) return "its keys are behind the cluster's";
  if (!is_current()) return "it is out of touch with NATS";
  if (!partitions_.is_writable()) return "the journal in NATS cannot be written";
  return std::nullopt;
}

pipeline::PipelineStats Replica::stats() const {
  const auto view = members_.view();
  const View::Share share = view->share_of(members_.self());
  const auto unserved = std::ranges::count(view->partitions, kNoMember, &Placement::primary);
  return {view->devices(), router_.verdicts(), &shard_counters_,
          pipeline::ClusterStats{.replicas = view->members.size(),
                                 .partitions = view->partitions.size(),
                                 .unserved_partitions = static_cast<std::uint64_t>(unserved),
                                 .own_partitions = share.partitions,
                                 .own_devices = share.devices,
                                 .standby_partitions = share.standby_partitions,
                                 .forwarded_frames = router_.forwarded(),
                                 .retried_frames = router_.retried(),
                                 .failovers = peers_.failovers(),
                                 .is_out_of_space = space_.pause_reason().has_value()}};
}

void Replica::hand_over_partitions() {
  is_leaving_ = true;
  heartbeat_task_.wake();
  const auto has_successor = [&] {
    return std::ranges::any_of(members_.view()->staying(),
                               [&](MemberId member) { return member != members_.self(); });
  };
  const Steady::time_point started = Steady::now();
  while (is_current() && has_successor() &&
         Steady::now() - started <
             (partitions_.loaded().empty() ? kShortestHandOver : kLongestHandOver)) {
    std::this_thread::sleep_for(50ms);
  }
}

void Replica::stop() {
  if (has_stopped_.exchange(true)) return;
  router_.drain();
  for (PeriodicTask* task : {&rebalance_task_, &primaries_task_, &standbys_task_, &retention_task_,
                             &space_task_, &snapshot_task_, &keystore_task_}) {
    task->stop();
  }
  if (is_current()) keystore_.flush();
  peers_.stop();
  peer_calls_.stop();
  partitions_.drop_all();
  keys_task_.stop();
  heartbeat_task_.stop();
  lease_.end();
  try {
    members_.leave();
  } catch (const Error& error) {
    log(Level::warning, "{}; the other replicas will find out by themselves", error.what());
  }
}

}  // namespace slicegate::cluster
