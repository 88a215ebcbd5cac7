#include "tests/firmware/support.h"

#include "tests/support/model.h"
#include "tests/support/vectors.h"

namespace slicegate::firmware {
namespace {

void append(Bytes& bytes, std::uint64_t number, int size) {
  while (size--) bytes.push_back(number >> 8 * size & 0xff);
}

test::Model traffic_model(const Provision& device, std::uint32_t segment) {
  const crypto::Cipher cipher = crypto::find_cipher(device.cipher).value();
  const test::Model root(cipher, crypto::make_key(cipher, device.key));
  Bytes key;
  for (const int part : {1, 2}) {
    Bytes input;
    append(input, device.device_id, 8);
    append(input, part, 1);
    append(input, device.key_version, 1);
    append(input, segment, 6);
    const bool is_ascon = cipher == crypto::Cipher::ascon_aead128;
    key = test::Model::joined(key, is_ascon ? root.ascon(input, {}, {}) : root.cmac(input));
  }
  key.resize(device.key.size());
  return {cipher, crypto::make_key(cipher, key)};
}

// Ascon's tag is still whole.
Bytes model_body(const Provision& device, std::uint32_t segment, const Bytes& header,
                 const Bytes& payload) {
  const test::Model traffic = traffic_model(device, segment);
  if (device.cipher == "aes-128")
    return traffic.ccm({header.begin(), header.begin() + 13}, {}, payload, 8);
  Bytes nonce = header;
  std::ranges::rotate(nonce, nonce.begin() + 8);
  return device.cipher == "ascon-aead128" ? traffic.ascon(nonce, {}, payload)
                                          : traffic.eax(nonce, {}, payload);
}

}  // namespace

std::vector<Build> every_build() {
  std::vector<Build> builds;
  for (const Board* board : {&kAttiny85, &kAtmega328p}) {
    for (const Variant& variant : kVariants) builds.push_back({board, variant});
  }
  return builds;
}

std::vector<Build> every_block_cipher() {
  std::vector<Build> builds = every_build();
  std::erase_if(builds, [](const Build& build) { return build.variant.name.starts_with("ascon"); });
  return builds;
}

std::vector<Build> every_sensor() {
  std::vector<Build> builds = every_build();
  std::erase_if(builds, [](const Build& build) { return !fits_on(*build.board, build.variant); });
  return builds;
}

std::string build_name(const testing::TestParamInfo<Build>& info) {
  return std::string(info.param.board->chip) + "_" + std::string(info.param.variant.name);
}

std::string board_name(const testing::TestParamInfo<const Board*>& info) {
  return info.param->chip;
}

Provision example_device(std::string_view cipher) {
  std::mt19937_64 random(1);
  const std::size_t key_bytes = crypto::key_bytes(crypto::find_cipher(cipher).value());
  return {0x70b3'd5c0'db00'0001, std::string(cipher), test::random_bytes(random, key_bytes), 3};
}

Bytes model_blocks(std::string_view cipher_name, const Bytes& key, const Bytes& blocks) {
  const crypto::Cipher cipher = crypto::find_cipher(cipher_name).value();
  return test::Model(cipher, crypto::make_key(cipher, key)).ecb(blocks);
}

Bytes model_frame(const Provision& device, std::uint8_t kind, std::uint32_t counter,
                  const Bytes& payload) {
  Bytes frame{kind, device.key_version};
  append(frame, payload.size() + 8, 2);
  append(frame, counter, 4);
  append(frame, device.device_id, 8);
  frame = test::Model::joined(frame, model_body(device, counter >> 12, frame, payload));
  frame.resize(SLICEGATE_FRAME_SIZE(payload.size()));
  return frame;
}

Bytes model_listening(const Provision& device, std::uint32_t counter, std::uint32_t handled,
                      std::uint8_t room, const Bytes& payload) {
  Bytes prefix;
  append(prefix, handled, 4);
  append(prefix, room, 1);
  return model_frame(device, 0x13, counter, test::Model::joined(prefix, payload));
}

Bytes model_downlink(const Provision& device, std::uint32_t counter, std::uint32_t id,
                     const Bytes& text) {
  Bytes frame{0x14, device.key_version};
  append(frame, 4 + text.size() + 8, 2);
  append(frame, counter, 4);
  Bytes nonce_header = frame;
  append(nonce_header, device.device_id ^ std::uint64_t{id} << 32, 8);
  append(frame, device.device_id, 8);
  append(frame, id, 4);
  frame = test::Model::joined(frame, model_body(device, counter >> 12, nonce_header, text));
  frame.resize(SLICEGATE_FRAME_SIZE(4 + text.size()));
  return frame;
}

Bytes data_text(const Bytes& data) { return test::Model::joined({0}, data); }

Bytes key_text(const Provision& device) {
  return test::Model::joined({1, device.key_version}, device.key);
}

Provision next_key(const Provision& device) {
  std::mt19937_64 random(100 + device.key_version);
  return {device.device_id, device.cipher, test::random_bytes(random, device.key.size()),
          static_cast<std::uint8_t>(device.key_version + 1)};
}

bool contains(ByteView memory, ByteView part) { return !std::ranges::search(memory, part).empty(); }

std::uint32_t counter_of(const Bytes& frame) {
  std::uint32_t counter = 0;
  for (std::size_t i = 4; i < 8; ++i) counter = counter << 8 | frame.at(i);
  return counter;
}

}  // namespace slicegate::firmware
