// Calls a method by its name, with a request and a response in protobuf's wire format.
#pragma once

#include <grpcpp/support/status.h>

#include "tests/support/daemon.h"

namespace slicegate::test {

struct Reply {
  grpc::StatusCode code;
  std::string bytes;  // of the first response
  std::string error;
  std::string second_bytes;
};

// Calls any method as a stream with one request.
Reply call(const Daemon& daemon, const std::string& method, const std::string& token,
           const std::string& request = "");

}  // namespace slicegate::test
