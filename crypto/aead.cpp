#include "crypto/aead.h"

#include <vector>

#include "crypto/modes/cmac.h"
#include "crypto/modes/executor_aead.h"

namespace slicegate::crypto {
namespace {

using Derivations = std::span<const AeadDerivation>;
using Label = decltype(AeadDerivation::label);

// An upper bound on the stack that a derivation uses beside its modes.
constexpr std::size_t kDeriveStackBytes = 512;

struct Construction {
  void (*derive)(Executor&, Cipher, Derivations);
  void (*seal)(Executor&, Cipher, std::span<AeadJob>);
  void (*open)(Executor&, Cipher, std::span<AeadJob>);
};

// The key is the CMACs of one or two labels, cut to size.
void derive_for_eax(Executor& executor, Cipher cipher, Derivations derivations) {
  const std::size_t size = key_bytes(cipher), halves = divide_up(size, kBlockBytes);
  std::vector<Label> labels;
  std::vector<MacJob> macs;
  std::vector<EaxSetup> setups;
  labels.reserve(halves * derivations.size());
  macs.reserve(halves * derivations.size());
  setups.reserve(derivations.size());
  for (const auto& [root, label, result, head_mask] : derivations) {
    // The root key's schedule is kept where the derived key's will go.
    expand_key(cipher, *root, result->round_keys);
    for (std::size_t half = 1; half <= halves; ++half) {
      labels.emplace_back(label)[kBlockBytes] = static_cast<std::uint8_t>(half);
      macs.push_back({{root, &result->round_keys}, labels.back()});
    }
  }
  cmac(executor, cipher, macs);

  auto mac = macs.begin();
  for (auto nonce = labels.begin(); const auto& [root, label, result, head_mask] : derivations) {
    result->key = {};
    for (std::size_t at = 0; at < size; at += kBlockBytes) {
      xor_partial(&result->key.bytes[at], size - at, mac++->tag);
    }
    expand_key(cipher, result->key, result->round_keys);
    // A label has a nonce's size and starts with its head, which is all that EAX reads here.
    write_word(nonce->data(), read_word(label.data()) ^ head_mask);
    setups.push_back({{&result->key, &result->round_keys}, *nonce++, {}, &result->context});
  }
  wipe(macs.data(), macs.size() * sizeof(MacJob));
  eax_prepare(executor, cipher, setups);
}

void store_key(const AeadDerivation& derivation, Block128 key) {
  write_word(derivation.result->key.bytes.data(), key);
  derivation.result->context = {.nonce_state =
                                    read_word(derivation.label.data()) ^ derivation.head_mask};
}

// The key is the label's CMAC.
void derive_for_ccm(Executor& executor, Cipher cipher, Derivations derivations) {
  std::vector<BasicMacJob<Block128>> macs;
  macs.reserve(derivations.size());
  for (const AeadDerivation& each : derivations) macs.push_back({{each.root}, each.label});
  basic_cmac(executor, cipher, std::span(macs));
  for (std::size_t i = 0; i < macs.size(); ++i) store_key(derivations[i], macs[i].tag);
  wipe(macs.data(), macs.size() * sizeof(macs.front()));
}

// The key is the whole tag of an empty message, whose nonce is the label.
struct AsconDerivation {
  using Format = AsconFormat;
  struct Job {
    KeyRef key;
    const AeadDerivation* derivation;
    std::span<std::uint8_t> data;
    bool authentic;
  };

  static std::span<const std::uint8_t> associated(const Job&) { return {}; }
  static void start(const Job& job, AeadLane& lane) {
    lane.nonce = read_word<Block128>(job.derivation->label.data());
  }
  static void set_tag(const Job& job, Block128 tag) { store_key(*job.derivation, tag); }
  static bool has_tag(const Job&, Block128) { return false; }
};

void derive_for_ascon(Executor& executor, Cipher cipher, Derivations derivations) {
  std::vector<AsconDerivation::Job> jobs;
  jobs.reserve(derivations.size());
  for (const AeadDerivation& each : derivations) jobs.push_back({{each.root}, &each});
  executor.run_aead<AsconDerivation>(cipher, Direction::encrypt, std::span(jobs));
}

struct FrameMode {
  static std::span<const std::uint8_t> associated(const AeadJob&) { return {}; }
  static void set_tag(AeadJob& job, Block128 tag) { job.tag = static_cast<Block>(tag); }
  static bool has_tag(const AeadJob& job, Block128 tag) {
    return job.tag == static_cast<Block>(tag);
  }
};

// The nonce is the tail, and then the first five bytes of the head.
struct CcmFrames : FrameMode {
  using Format = CcmFormat;
  static void start(const AeadJob& job, AeadLane& lane) {
    constexpr std::size_t kNonceBytes = 13;
    const Block head = job.context->nonce_state & 0xff'ffff'ffff;
    Format::start(lane, Block128{head} << 64 | job.nonce_tail, kNonceBytes, kBlockBytes);
  }
};

struct AsconFrames : FrameMode {
  using Format = AsconFormat;
  static void start(const AeadJob& job, AeadLane& lane) {
    lane.nonce = Block128{job.nonce_tail} << 64 | job.context->nonce_state;
  }
};

template <class Mode, Direction D>
void run(Executor& executor, Cipher cipher, std::span<AeadJob> jobs) {
  executor.run_aead<Mode>(cipher, D, jobs);
}

const Construction& construction_of(Cipher cipher) {
  using enum Direction;
  static constexpr Construction kEax{derive_for_eax, eax_seal, eax_open};
  static constexpr Construction kCcm{derive_for_ccm, run<CcmFrames, encrypt>,
                                     run<CcmFrames, decrypt>};
  static constexpr Construction kAscon{derive_for_ascon, run<AsconFrames, encrypt>,
                                       run<AsconFrames, decrypt>};
  if (cipher == Cipher::aes_128) return kCcm;
  return cipher == Cipher::ascon_aead128 ? kAscon : kEax;
}

}  // namespace

void aead_derive(Executor& executor, Cipher cipher, Derivations derivations) {
  executor.stack_wiper().run([&] {
    executor.stack_wiper().cover(kDeriveStackBytes);
    construction_of(cipher).derive(executor, cipher, derivations);
  });
}

void aead_seal(Executor& executor, Cipher cipher, std::span<AeadJob> jobs) {
  construction_of(cipher).seal(executor, cipher, jobs);
}

void aead_open(Executor& executor, Cipher cipher, std::span<AeadJob> jobs) {
  construction_of(cipher).open(executor, cipher, jobs);
}

}  // namespace slicegate::crypto
