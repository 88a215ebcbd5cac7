#include "cli/forward/daemon_link.h"

#include "util/error.h"

namespace slicegate::forward {

// A daemon that has restarted may have another port, so its address is looked up again.
void DaemonLink::attempt(const std::stop_token& stop, const Call& call) {
  grpc::Status status(grpc::UNAVAILABLE, "");
  try {
    if (!connection_) connection_.emplace(daemon_);
    const auto context = connection_->context();
    const std::stop_callback cancel(stop, [&] { context->TryCancel(); });
    status = call(*connection_, *context);
    connection_->check(status);
  } catch (const Error& error) {
    if (!client::is_transient(status)) throw;
    connection_.reset();
    throw TransientError(error.what());
  }
}

void DaemonLink::call(const Call& call) {
  try {
    attempt({}, call);
  } catch (const TransientError& error) {
    throw Error(Fault::unavailable, "{}", error.what());
  }
  link_.set_working();
}

bool DaemonLink::retry(const std::stop_token& stop, const Call& call) {
  return link_.retry(stop, [&] { attempt(stop, call); });
}

}  // namespace slicegate::forward
