// The table of methods, and the checks that a call passes before any of its body is kept.
#pragma once

#include "server/rpc/transport/call.h"

namespace slicegate::rpc {

class Router {
 public:
  // Each role's calls run on a pool of their own, so that no kind of call can hold up another.
  // A limited admin's admin calls use the view role's pool. The pools grow with `workers`.
  Router(const service::Services& services, const Limits& limits, std::size_t workers,
         service::ApiCounters& counters);

  // Adds a method, before the first call arrives. `service` is a full name.
  void add(std::string_view service, std::string_view name, Method method);
  // Returns the full names of the services.
  [[nodiscard]] const std::vector<std::string>& services() const { return services_; }

  // Finds the method and checks the token, on any thread. Throws StatusException.
  Admission admit(std::string_view path, std::string_view authorization, const Address& peer);
  // Counts and logs a call that ended at a limit, or for its token. `actor` may be empty.
  void note_end(const grpc::Status& status, std::string_view actor, const Address& peer);

  [[nodiscard]] Budget& budget() const { return *budget_; }

  // Calls fail from now on, once their current step is done.
  void set_stopping() { authorizer_.set_stopping(); }
  // Waits for the handlers that are running. All calls must have been closed.
  void join();

 private:
  std::map<std::string, Method, std::less<>> methods_;
  std::vector<std::string> services_;
  service::ApiCounters& counters_;
  Authorizer authorizer_;
  const std::shared_ptr<Budget> budget_;
  LimitedLog refusals_{Level::warning, 5};
  std::array<ThreadPool, keystore::kRoles.size()> pools_;
};

}  // namespace slicegate::rpc
