#include "server/rpc/transport/router.h"

#include <algorithm>

#include "util/text.h"

namespace slicegate::rpc {
namespace {

using keystore::Role;

// Many admin calls may wait for the keystore, and `status` must still find a thread.
constexpr std::size_t kAdminThreads = 32;

// More than the workers, since these calls also wait for the disk and for other replicas.
std::size_t threads_for(std::size_t workers) { return std::clamp<std::size_t>(4 * workers, 8, 64); }

}  // namespace

Router::Router(const service::Services& services, const Limits& limits, std::size_t workers,
               service::ApiCounters& counters)
    : counters_(counters),
      authorizer_(services),
      budget_(std::make_shared<Budget>(limits, counters)),
      pools_{{{"ingest calls", threads_for(workers)},
              {"read calls", threads_for(workers)},
              {"crypt calls", threads_for(workers)},
              {"admin calls", kAdminThreads},
              {"view calls", kAdminThreads},
              {"send calls", threads_for(workers)}}} {}

void Router::add(std::string_view service, std::string_view name, Method method) {
  if (std::ranges::count(services_, service) == 0) services_.emplace_back(service);
  methods_.emplace(fmt::format("/{}/{}", service, name), std::move(method));
}

Admission Router::admit(std::string_view path, std::string_view authorization,
                        const Address& peer) {
  const auto found = methods_.find(path);
  if (found == methods_.end()) {
    throw StatusException{
        {grpc::UNIMPLEMENTED, "there is no method " + printable(path.substr(0, 200))}};
  }
  const Method& method = found->second;
  Admission admission{.method = method, .authorizer = authorizer_, .peer = peer};
  admission.token = authorizer_.authorize(method, path, authorization, peer);
  std::optional<Role> pool = method.role;
  if (pool == Role::admin || pool == Role::view) {
    admission.is_operator_call = service::Principal(*admission.token).is_operator();
    pool = admission.is_operator_call ? Role::admin : Role::view;
  }
  if (pool) admission.pool = &pools_.at(static_cast<std::size_t>(*pool) - 1);
  if (admission.token)
    admission.account = budget_->account_of(admission.token->name, admission.is_operator_call);
  return admission;
}

void Router::note_end(const grpc::Status& status, std::string_view actor, const Address& peer) {
  const grpc::StatusCode code = status.error_code();
  if (code == grpc::UNAUTHENTICATED || code == grpc::PERMISSION_DENIED) {
    ++counters_.refused_unauthenticated;
  }
  // Anyone could make an alert fire, if calls with no token counted.
  if (code != grpc::RESOURCE_EXHAUSTED || actor.empty()) return;
  ++counters_.refused_over_limit;
  refusals_.write("refused a call of {} from {}: {}", actor, describe_peer(peer),
                  status.error_message());
}

void Router::join() {
  for (ThreadPool& pool : pools_) pool.stop();
}

}  // namespace slicegate::rpc
