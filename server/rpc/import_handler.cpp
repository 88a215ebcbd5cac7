#include "server/rpc/import_handler.h"

#include "server/rpc/device_messages.h"

namespace slicegate::rpc {
namespace {

// The keys of an import become the fleet, whose memory the budget does not cover, and a fleet may
// be far larger than the budget. So one import at a time may outgrow the budget.
class ImportMemory {
 public:
  ImportMemory(const Call& call, std::shared_ptr<std::atomic<bool>> is_exemption_taken)
      : reserved_(call.account()), is_exemption_taken_(std::move(is_exemption_taken)) {}
  ImportMemory(const ImportMemory&) = delete;
  ImportMemory& operator=(const ImportMemory&) = delete;
  ~ImportMemory() {
    if (is_exempt_) *is_exemption_taken_ = false;
  }

  void grow_to(std::size_t bytes) {
    if (is_exempt_) return;
    // As much again stays free, for the requests that are still to come.
    if (reserved_.try_grow_to(2 * bytes)) return reserved_.shrink_to(bytes);
    if (is_exemption_taken_->exchange(true)) {
      throw Error(Fault::over_limit,
                  "another large import is running, and this one does not fit the daemon's "
                  "--call-memory beside it; try again when that has ended; nothing was changed");
    }
    is_exempt_ = true;
    reserved_.shrink_to(0);
  }

 private:
  Reservation reserved_;
  const std::shared_ptr<std::atomic<bool>> is_exemption_taken_;
  bool is_exempt_ = false;
};

template <class Request, class Response>
class ImportHandler final : public Handler {
 public:
  ImportHandler(Call& call, Services& services,
                std::shared_ptr<std::atomic<bool>> is_exemption_taken)
      : Handler(call), services_(services), memory_(call, std::move(is_exemption_taken)) {}

  void on_request(Message message) override {
    google::protobuf::Arena arena(arena_options());
    Request& request = *google::protobuf::Arena::CreateMessage<Request>(&arena);
    parse(message, request);
    add_keys(request);
    options_.dry_run |= request.dry_run();
    if constexpr (kRotates) {
      options_.over_the_air |= request.over_the_air();
      if (request.has_grace_us()) options_.grace = span_of(request.grace_us());
    }
    if (request.last()) apply(std::move(message.memory));
  }

  void on_requests_end() override {
    throw Error(Fault::invalid,
                "the stream ended before a request had `last` set; nothing was changed");
  }

 private:
  static constexpr bool kRotates = std::is_same_v<Request, v1::RotateRequest>;

  void add_keys(const Request& request) {
    const std::size_t count = keys_.size() + request.keys().size();
    require_at_most(count, keystore::kMaxImportRows, "keys");
    for (const v1::NewKey& key : request.keys()) {
      name_bytes_ += std::min(key.name().size() + key.group().size(), 2 * keystore::kMaxNameBytes);
    }
    // A vector that grows holds its contents twice for a moment.
    memory_.grow_to(2 * count * sizeof(keystore::NewKey) + name_bytes_);
    for (const v1::NewKey& key : request.keys()) {
      keys_.push_back(from_message(key, keys_.size() + 1));
    }
  }

  // The report takes the last request's memory, so that it cannot be refused after the change.
  void apply(Reservation memory) {
    Response response;
    // Until it has committed, an import ends when its client disconnects.
    options_.progress = [&](double progress) {
      call().check_active();
      response.set_progress(progress);
      respond(call(), response);
      call().notify();
    };
    const keystore::ImportReport report =
        services_.devices.import(call().principal(), keys_, options_);
    to_message(report, *response.mutable_report());
    response.set_progress(1);
    respond(call(), response, std::move(memory));
    call().finish();
  }

  Services& services_;
  ImportMemory memory_;
  NewKeys keys_;
  std::size_t name_bytes_ = 0;
  keystore::ImportOptions options_{.rotate = kRotates};
};

}  // namespace

void add_import_methods(Routes& routes) {
  const auto is_exemption_taken = std::make_shared<std::atomic<bool>>(false);
  routes.add<ImportHandler<v1::ImportRequest, v1::ImportResponse>>("Import", Shape::upload,
                                                                   is_exemption_taken);
  routes.add<ImportHandler<v1::RotateRequest, v1::RotateResponse>>("Rotate", Shape::upload,
                                                                   is_exemption_taken);
}

}  // namespace slicegate::rpc
