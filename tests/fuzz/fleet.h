// A few devices in every state, and what the protocol's text says of any datagram sent in their
// name.
#pragma once

#include "keystore/key_table.h"
#include "proto/frame/traffic_keys.h"
#include "server/pipeline/window.h"
#include "tests/pipeline/protocol_model.h"
#include "tests/support/meter.h"

namespace slicegate::test {

class Fleet {
 public:
  // Ids below these are ordinary devices, one for each cipher.
  static constexpr std::uint64_t kRaw = crypto::kAllCipherCount, kDisabled = kRaw + 1,
                                 kRotating = kRaw + 2, kFloored = kRaw + 3, kLastId = kFloored;

  struct Expected {
    std::vector<frame::Verdict> verdicts;
    std::string acknowledgements;
    std::vector<std::string> payloads;
  };

  Fleet() {
    for (const keystore::KeyEntry& key : keys()) {
      model_.devices[key.id].versions.insert(key.version);
      model_.devices[key.id].disabled = key.disabled;
      model_.keys[{key.id, key.version}].first_counter = key.first_counter;
    }
  }

  // Call it once. Even ids have a cached key, that of segment 1.
  static const keystore::KeyTable& key_table(const crypto::Planner& planner) {
    static keystore::KeyTable table;
    table.reserve(keys().size());
    table.apply(keys());
    crypto::Executor executor(planner);
    frame::Deriver deriver;
    for (const keystore::KeyEntry& key : keys()) {
      if (key.id % 2 != 0) continue;
      const std::array wanted{frame::Derivation{key.cipher, key.version, 1, key.id, &key.root}};
      const auto parts = frame::KeyParts::of(deriver.derive(executor, wanted).front());
      table.cache(std::array{keystore::CachedKey{key.id, key.version, 1, frame::first_counter_of(1),
                                                 parts.key, parts.context}});
    }
    return table;
  }

  // Only what has come from here is authentic.
  std::string seal(const Uplink& uplink) {
    const Meter meter = meter_of(uplink.id, uplink.version);
    std::string bytes = uplink.confirmed ? meter.confirmed(uplink.counter, uplink.payload)
                                         : meter.uplink(uplink.counter, uplink.payload);
    const bool listens =
        uplink.confirmed && uplink.counter % 2 == 1 && uplink.payload.size() <= 1019;
    if (listens) bytes = meter.listening(uplink.counter, 0, 0, uplink.payload);
    sealed_[bytes] = uplink;
    return bytes;
  }

  void judge(std::string_view datagram, Expected& expected) {
    do {
      const std::uint64_t body = datagram.size() < 24 ? 0 : number(datagram.substr(2, 2));
      if (body < 8 || body > 1032 || 16 + body > datagram.size()) {
        return expected.verdicts.push_back(frame::Verdict::malformed);
      }
      expected.verdicts.push_back(
          judge_frame(std::string(datagram.substr(0, 16 + body)), expected));
      datagram.remove_prefix(16 + body);
    } while (!datagram.empty());
  }

 private:
  static Meter meter_of(std::uint64_t id, std::uint8_t version) {
    return {id, crypto::kAllCiphers[id % crypto::kAllCipherCount], version, id << 8 | version};
  }

  static const std::vector<keystore::KeyEntry>& keys() {
    static const auto all = [] {
      std::vector<keystore::KeyEntry> entries;
      const auto add = [&](std::uint64_t id, std::uint8_t version) {
        const keystore::NewKey key = meter_of(id, version).new_key();
        entries.push_back({.root = key.key,
                           .id = id,
                           .first_counter = id == kFloored ? 4100U : 0U,
                           .version = version,
                           .cipher = *key.cipher,
                           .usage = id == kRaw ? keystore::Usage::raw : keystore::Usage::framed,
                           .disabled = id == kDisabled});
      };
      for (std::uint64_t id = 0; id <= kLastId; ++id) add(id, 0);
      add(kRotating, 1);
      return entries;
    }();
    return all;
  }

  static std::uint64_t number(std::string_view big_endian) {
    std::uint64_t value = 0;
    for (const unsigned char byte : big_endian) value = value << 8 | byte;
    return value;
  }

  frame::Verdict judge_frame(const std::string& bytes, Expected& expected) {
    using frame::Verdict;
    const bool listens = bytes[0] == 0x13 && bytes.size() >= 29;
    if (bytes[0] != 0x10 && bytes[0] != 0x11 && !listens) return Verdict::malformed;
    const Uplink forged{.id = number(bytes.substr(8, 8)),
                        .version = static_cast<std::uint8_t>(bytes[1]),
                        .forged = true};
    const Uplink& uplink = sealed_.contains(bytes) ? sealed_[bytes] : forged;
    if (uplink.id == kRaw) return Verdict::wrong_usage;
    Verdict verdict = model_.judge_key(uplink);
    if (verdict == Verdict::accepted) verdict = model_.judge_counter(uplink);
    if (verdict == Verdict::accepted) {
      model_.accept(uplink);
      expected.payloads.push_back(uplink.payload);
    }
    if (uplink.confirmed && (verdict == Verdict::accepted || verdict == Verdict::duplicate)) {
      expected.acknowledgements +=
          meter_of(uplink.id, uplink.version).acknowledgement(uplink.counter);
    }
    return verdict;
  }

  std::uint8_t fingerprint_of(const Uplink& uplink) {
    const std::string bytes = seal(uplink);
    const ByteView tag = as_bytes(bytes).last(frame::kTagBytes);
    return pipeline::Window::fingerprint_of(crypto::read_word(tag.data()));
  }

  ProtocolModel model_{[this](const Uplink& uplink) { return fingerprint_of(uplink); }};
  std::map<std::string, Uplink> sealed_;
};

}  // namespace slicegate::test
