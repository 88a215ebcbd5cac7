#include "server/rpc/guard.h"

#include <algorithm>

#include "util/error.h"
#include "util/log.h"
#include "util/text.h"

namespace slicegate::rpc {
namespace {

constexpr const char* kCutOff = "this replica is out of touch with NATS; call again, or another";

grpc::StatusCode code_of(Fault fault) {
  switch (fault) {
    case Fault::invalid:
      return grpc::INVALID_ARGUMENT;
    case Fault::not_found:
      return grpc::NOT_FOUND;
    case Fault::conflict:
      return grpc::FAILED_PRECONDITION;
    case Fault::over_limit:
      return grpc::RESOURCE_EXHAUSTED;
    case Fault::damaged:
      return grpc::DATA_LOSS;
    default:
      return grpc::UNAVAILABLE;
  }
}

grpc::Status outcome_of(const Handler& body, Call call) {
  try {
    body(call);
    return grpc::Status::OK;
  } catch (const Ending& ending) {
    return ending.status;
  } catch (const Error& error) {
    // Clients drop a status of over 8 KiB.
    return {code_of(error.fault()), std::string(error.what()).substr(0, 2000)};
  } catch (const std::bad_alloc&) {
    return {grpc::RESOURCE_EXHAUSTED, "the daemon is out of memory"};
  } catch (const std::exception& error) {
    log(Level::error, "a call failed: {}", error.what());
    return {grpc::INTERNAL, error.what()};
  }
}

}  // namespace

std::shared_ptr<const keystore::Token> Guard::token_of(
    const grpc::ServerContextBase& context) const {
  constexpr std::string_view kScheme = "bearer ";
  const auto header = context.client_metadata().find("authorization");
  if (header == context.client_metadata().end()) return nullptr;
  const std::string_view value(header->second.data(), header->second.size());
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  if (!std::ranges::equal(value.substr(0, kScheme.size()), kScheme, {}, lower)) return nullptr;
  return tokens_.find(trim(value.substr(kScheme.size())));
}

void Guard::require_open(Staleness staleness) const {
  if (stopping_) throw Error(Fault::unavailable, "the daemon is stopping; call again");
  if (staleness == Staleness::refused && !core_.is_current()) {
    throw Error(Fault::unavailable, "{}", kCutOff);
  }
}

grpc::Status Guard::run(grpc::ServerContext& context, Call::Stream& stream, Role role,
                        Staleness staleness, const Handler& body) {
  std::shared_ptr<const keystore::Token> token = token_of(context);
  // It may be one that this replica has not heard of yet.
  if (!token)
    return core_.is_current() ? unauthenticated() : grpc::Status(grpc::UNAVAILABLE, kCutOff);
  if (!token->may(role)) {
    return {grpc::PERMISSION_DENIED,
            fmt::format("this call needs the {} role, which the token {} lacks", name(role),
                        token->name)};
  }
  std::atomic<int>& running = running_.at(static_cast<std::size_t>(role) - 1);
  grpc::Status status =
      ++running <= kMaxCallsPerRole
          ? outcome_of(body, Call(context, stream, std::move(token),
                                  [=, this] { require_open(staleness); }))
          : grpc::Status(grpc::RESOURCE_EXHAUSTED,
                         fmt::format("{} calls and streams of the {} role are running, which is "
                                     "the limit; try again, with fewer and larger ones",
                                     kMaxCallsPerRole, name(role)));
  --running;
  return status;
}

}  // namespace slicegate::rpc
