#include <map>

#include "crypto/modes/mode_runner.h"
#include "loadgen/call_link.h"
#include "slicegate/v1/cipher.grpc.pb.h"
#include "util/error.h"

namespace slicegate::loadgen {
namespace {

struct DecryptCall {
  v1::DecryptRequest request;
  v1::DecryptResponse response;
  Serial first;
};

crypto::Mode mode_of(const RunContext& run, crypto::Cipher cipher) {
  return cipher == crypto::Cipher::ascon_aead128 ? crypto::Mode::ascon : run.options.raw_mode;
}

class DecryptLink final : public CallLink<DecryptCall> {
 public:
  DecryptLink(const RunContext& run, const crypto::Planner& planner)
      : CallLink(run), executor_(planner), stub_(run.connection.stub<v1::CipherService>()) {
    const Fleet& fleet = run.fleet;
    round_keys_.grow_to(fleet.size());
    for (std::size_t slot = 0; slot < fleet.size(); ++slot) {
      crypto::expand_key(fleet[slot].cipher, fleet.root_key(slot), round_keys_[slot]);
    }
  }
  ~DecryptLink() override { finish(); }

 private:
  void fill(DecryptCall& call, Duration) override {
    call.first = next_;
    call.request.Clear();
    for (std::size_t i = 0; i < run_.options.bundle; ++i)
      add_item(*call.request.add_items(), next_++);
    for (auto& [group, jobs] : groups_) {
      const auto [cipher, block_order] = group;
      runner_.run({cipher, mode_of(run_, cipher), block_order}, crypto::Direction::encrypt, jobs);
      jobs.clear();
    }
  }

  void add_item(v1::Item& item, Serial serial) {
    const std::size_t slot = serial % run_.fleet.size(), size = run_.pattern.payload_bytes(serial);
    const Device& device = run_.fleet[slot];
    const crypto::Mode mode = mode_of(run_, device.cipher);
    const crypto::ModeRules rules = rules_of(device.cipher, mode);
    item.set_device_id(device.id);
    item.set_key_version(device.version);
    item.set_mode(static_cast<v1::Mode>(mode));

    // The iv starts with a word that never repeats, if the mode has room for one.
    const crypto::Block128 iv = mix(serial);
    item.mutable_iv()->assign(reinterpret_cast<const char*>(&iv),
                              std::clamp(sizeof(Serial), rules.iv.least, rules.iv.most));
    item.mutable_data()->resize(size + rules.tag.most);
    const std::span whole(reinterpret_cast<std::uint8_t*>(item.mutable_data()->data()),
                          item.data().size());
    run_.pattern.write_payload(serial, whole.first(size));
    groups_[{device.cipher, device.block_order}].push_back(
        {.key = {&run_.fleet.root_key(slot), &round_keys_[slot]},
         .iv = as_bytes(item.iv()),
         .data = whole.first(size),
         .tag = whole.subspan(size)});
  }

  Reader start(grpc::ClientContext& context, const DecryptCall& call,
               grpc::CompletionQueue& queue) override {
    return stub_->AsyncDecrypt(&context, call.request, &queue);
  }

  void record(DecryptCall& call, Duration latency) override {
    std::uint64_t right = 0;
    for (Serial serial = call.first; const v1::ItemResult& result : call.response.results()) {
      const bool is_plaintext = run_.pattern.is_payload(serial++, as_bytes(result.data()));
      if (result.status() == v1::ITEM_STATUS_OK && is_plaintext) ++right;
    }
    run_.tracker.verdicts.of(frame::Verdict::accepted) += right;
    run_.tracker.answered.wrong += run_.options.bundle - right;
    run_.tracker.answered.add(latency, right);
  }

  crypto::Executor executor_;
  crypto::ModeRunner runner_{executor_};
  std::unique_ptr<v1::CipherService::Stub> stub_;
  PagedArray<crypto::RoundKeys> round_keys_;
  // By cipher and block order.
  std::map<std::pair<crypto::Cipher, crypto::BlockOrder>, std::vector<crypto::ModeJob>> groups_;
  Serial next_ = 0;
};

}  // namespace

std::unique_ptr<Link> make_decrypt_link(const RunContext& run, const crypto::Planner& planner) {
  for (std::size_t slot = 0; slot < run.fleet.size(); ++slot) {
    const crypto::Cipher cipher = run.fleet[slot].cipher;
    const crypto::Mode mode = mode_of(run, cipher);
    if (!rules_of(cipher, mode).exists) {
      throw Error(Fault::invalid, "{} does not have the --mode {}", name(cipher), name(mode));
    }
  }
  return std::make_unique<DecryptLink>(run, planner);
}

}  // namespace slicegate::loadgen
