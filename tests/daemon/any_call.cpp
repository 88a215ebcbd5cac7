#include "tests/daemon/any_call.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

namespace slicegate::test {

Reply call(const Daemon& daemon, const std::string& method, const std::string& token,
           const std::string& request) {
  grpc::GenericStub stub(
      grpc::CreateChannel(daemon.endpoint("grpc"), grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  grpc::CompletionQueue queue;
  const auto stream = stub.PrepareCall(&context, method, &queue);
  const auto step = [&] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  grpc::Slice slice(request), first, second;
  grpc::ByteBuffer response;
  grpc::Status status;
  stream->StartCall(&queue);
  step();
  stream->WriteLast({&slice, 1}, {}, &queue);
  step();
  for (int count = 0;; ++count) {
    stream->Read(&response, &queue);
    if (!step()) break;
    if (count < 2) (void)response.DumpToSingleSlice(count == 0 ? &first : &second);
  }
  stream->Finish(&status, &queue);
  step();
  return {status.error_code(),
          {first.begin(), first.end()},
          status.error_message(),
          {second.begin(), second.end()}};
}

}  // namespace slicegate::test
