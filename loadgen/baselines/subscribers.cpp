#include "loadgen/baselines/subscribers.h"

#include <future>
#include <list>

#include "cli/client/connection.h"
#include "slicegate/v1/message.grpc.pb.h"
#include "util/error.h"

namespace slicegate::bench {
namespace {

class CountingSubscriber {
 public:
  explicit CountingSubscriber(const client::Target& target) : connection_(target) {
    v1::SubscribeRequest request;
    request.set_start(v1::START_NOW);
    stream_ = connection_.stub<v1::MessageService>()->Subscribe(context_.get(), request);
    if (v1::SubscribeResponse first; !stream_->Read(&first)) connection_.check(stream_->Finish());
    messages_ = std::async(std::launch::async, [this] {
      std::uint64_t count = 0;
      for (v1::SubscribeResponse response; stream_->Read(&response);)
        count += response.messages_size();
      return count;
    });
  }
  ~CountingSubscriber() { context_->TryCancel(); }

  std::uint64_t stop() {
    context_->TryCancel();
    return messages_.get();
  }

 private:
  const client::Connection connection_;
  const std::unique_ptr<grpc::ClientContext> context_ = connection_.context();
  std::unique_ptr<grpc::ClientReader<v1::SubscribeResponse>> stream_;
  std::future<std::uint64_t> messages_;
};

}  // namespace

void count_messages(const client::Target& daemon, std::span<const std::string> token_files) {
  std::list<CountingSubscriber> subscribers;
  for (client::Target target = daemon; const std::string& file : token_files) {
    target.token_file = file;
    subscribers.emplace_back(target);
  }
  fmt::print("started\n");
  std::fflush(stdout);
  read_file("-");
  std::uint64_t messages = 0;
  for (CountingSubscriber& subscriber : subscribers) messages += subscriber.stop();
  fmt::print("{}\n", messages);
}

}  // namespace slicegate::bench
