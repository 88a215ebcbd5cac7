// A device that follows the protocol's text on the reference cipher, sharing no code with the
// daemon's frames.
#pragma once

#include <string>

#include "keystore/new_key.h"
#include "tests/support/model.h"
#include "tests/support/vectors.h"

namespace slicegate::test {

struct Meter {
  std::uint64_t id;
  crypto::Cipher cipher = crypto::Cipher::present_80;
  std::uint8_t version = 0;
  std::uint64_t key_seed = id;
  Bytes given_key{};  // in place of the seed's

  [[nodiscard]] Bytes key() const {
    if (!given_key.empty()) return given_key;
    std::mt19937_64 random(key_seed);
    return random_bytes(random, crypto::key_bytes(cipher));
  }
  [[nodiscard]] std::string name() const { return to_hex(id); }
  [[nodiscard]] Model model() const { return {cipher, crypto::make_key(cipher, key())}; }

  [[nodiscard]] std::string uplink(std::uint32_t counter,
                                   std::string_view payload = "reading") const {
    return seal(0x10, counter, payload);
  }
  [[nodiscard]] std::string confirmed(std::uint32_t counter,
                                      std::string_view payload = "reading") const {
    return seal(0x11, counter, payload);
  }
  [[nodiscard]] std::string acknowledgement(std::uint32_t counter) const {
    return seal(0x12, counter, "");
  }

  [[nodiscard]] std::string listening(std::uint32_t counter, std::uint32_t handled = 0,
                                      std::uint8_t room = 32,
                                      std::string_view payload = "reading") const {
    Bytes fields;
    append(fields, handled, 4);
    append(fields, room, 1);
    return seal(0x13, counter, std::string(as_text(fields)).append(payload));
  }
  // The plaintext starts with the type.
  [[nodiscard]] std::string downlink(std::uint32_t counter, std::uint32_t downlink_id,
                                     std::string_view plaintext) const {
    return seal(0x14, counter, plaintext, downlink_id);
  }

  struct Downlink {
    std::uint32_t id;
    std::string plaintext;
  };
  // Returns nothing unless the frame is an authentic downlink for that counter.
  [[nodiscard]] std::optional<Downlink> open(std::uint32_t counter, std::string_view frame) const {
    if (frame.size() < 29) return std::nullopt;
    Downlink found{0, std::string(frame.size() - 28, '\0')};
    for (const unsigned char byte : frame.substr(16, 4)) found.id = found.id << 8 | byte;
    // Each byte's key stream depends on at most the 16-byte blocks before its own.
    for (std::size_t block = 0; block < found.plaintext.size(); block += 16) {
      const std::string guess = downlink(counter, found.id, found.plaintext);
      for (std::size_t i = block; i < std::min(block + 16, found.plaintext.size()); ++i) {
        found.plaintext[i] = static_cast<char>(guess[20 + i] ^ frame[20 + i]);
      }
    }
    if (downlink(counter, found.id, found.plaintext) != frame) return std::nullopt;
    return found;
  }
  // Returns this device after it has taken a key downlink.
  [[nodiscard]] Meter with_key(const Downlink& key_downlink) const {
    const ByteView text = as_bytes(key_downlink.plaintext);
    return {id, cipher, text[1], key_seed, {text.begin() + 2, text.end()}};
  }

  // Its line in a key file that starts with kHeader.
  static constexpr const char* kHeader = "device_id,cipher,key,key_version,usage,last_counter\n";
  [[nodiscard]] std::string row(const std::string& usage = "framed",
                                const std::string& floor = "") const {
    return name() + "," + std::string(crypto::name(cipher)) + "," + to_hex(key()) + "," +
           std::to_string(version) + "," + usage + "," + floor + "\n";
  }

  [[nodiscard]] keystore::NewKey new_key(keystore::Usage usage = keystore::Usage::framed) const {
    return {.key = crypto::make_key(cipher, key()),
            .id = id,
            .line = 1,
            .key_bytes = static_cast<std::uint8_t>(key().size()),
            .cipher = cipher,
            .version = version,
            .usage = usage};
  }

 private:
  static void append(Bytes& bytes, std::uint64_t number, int size) {
    while (size-- > 0) bytes.push_back(static_cast<std::uint8_t>(number >> (8 * size)));
  }

  [[nodiscard]] crypto::Key traffic_key(std::uint32_t counter) const {
    Bytes key;
    for (const int half : {1, 2}) {
      Bytes label;
      append(label, id, 8);
      append(label, half, 1);
      append(label, version, 1);
      append(label, counter >> 12, 6);
      const bool is_ascon = cipher == crypto::Cipher::ascon_aead128;
      key = Model::joined(key, is_ascon ? model().ascon(label, {}, {}) : model().cmac(label));
    }
    return crypto::make_key(cipher, ByteView(key).first(crypto::key_bytes(cipher)));
  }

  [[nodiscard]] std::string seal(std::uint8_t kind, std::uint32_t counter, std::string_view payload,
                                 std::uint32_t downlink_id = 0) const {
    Bytes start{kind, version}, id_bytes, nonce_id;
    append(start, payload.size() + (downlink_id != 0 ? 12 : 8), 2);
    append(start, counter, 4);
    append(id_bytes, id, 8);
    append(nonce_id, id ^ std::uint64_t{downlink_id} << 32, 8);
    Bytes header = Model::joined(start, id_bytes);
    if (downlink_id != 0) append(header, downlink_id, 4);
    const Bytes nonce = Model::joined(nonce_id, start), ccm_nonce = Model::joined(start, nonce_id);
    const Bytes text(payload.begin(), payload.end());
    const Model traffic(cipher, traffic_key(counter));
    Bytes body;
    if (cipher == crypto::Cipher::aes_128) {
      body = traffic.ccm({ccm_nonce.begin(), ccm_nonce.begin() + 13}, {}, text, 8);
    } else if (cipher == crypto::Cipher::ascon_aead128) {
      body = traffic.ascon(nonce, {}, text);
    } else {
      body = traffic.eax(nonce, {}, text);
    }
    return std::string(as_text(header)).append(as_text(body).substr(0, text.size() + 8));
  }
};

inline std::string with_bad_tag(std::string frame) {
  frame.back() ^= 1;
  return frame;
}

}  // namespace slicegate::test
