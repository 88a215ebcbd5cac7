// The portable sources, compiled for the host, on what no simulated chip has the SRAM or the
// transport for.

#include <algorithm>

#include "firmware/library/src/slicegate_hardware_aes.h"
#include "firmware/library/src/slicegate_listener.h"
#include "firmware/library/src/slicegate_listener_storage.h"
#include "firmware/library/src/slicegate_storage.h"
#include "tests/firmware/support.h"
#include "tests/support/vectors.h"

namespace {

slicegate::Bytes store, listener_store;

}  // namespace

std::uint8_t slicegate_storage_read(std::uint8_t address) { return store[address]; }
void slicegate_storage_write(std::uint8_t address, std::uint8_t value) { store[address] = value; }

std::uint8_t slicegate_listener_storage_read(std::uint8_t address) {
  return listener_store.at(address);
}

void slicegate_listener_storage_write(std::uint8_t address, std::uint8_t value) {
  listener_store.at(address) = value;
}

void slicegate_hardware_aes128(const std::uint8_t* key, std::uint8_t* block) {
  std::ranges::copy(
      slicegate::firmware::model_blocks("aes-128", {key, key + 16}, {block, block + 16}), block);
}

namespace slicegate::firmware {
namespace {

class PortableDevice : public testing::Test {
 protected:
  void SetUp() override {
    store = make_eeprom_image(identity);
    ASSERT_EQ(slicegate_start(&device, &slicegate_piccolo80, schedule.data(), schedule.size()),
              SLICEGATE_OK);
  }

  // Every wait ends at once with a packet that is not the acknowledgement.
  slicegate_status send_into_a_flood(slicegate_kind kind, std::uint8_t retries,
                                     std::uint16_t first_wait_ms) {
    const slicegate_transport transport{
        [](void* self, const std::uint8_t* bytes, std::size_t size) {
          static_cast<PortableDevice*>(self)->sent.emplace_back(bytes, bytes + size);
        },
        [](void* self, std::uint8_t* packet, std::size_t capacity, std::uint16_t*) {
          ++static_cast<PortableDevice*>(self)->receives;
          std::fill_n(packet, capacity, 0);
          return capacity;
        },
        this, retries, first_wait_ms};
    return slicegate_send(&device, &transport, kind, nullptr, 0, frame.data(), frame.size());
  }

  const Provision identity = example_device("piccolo-80");
  slicegate_device device{};
  Bytes schedule = Bytes(SLICEGATE_SCHEDULE_SIZE(slicegate_piccolo80));
  Bytes frame = Bytes(SLICEGATE_FRAME_SIZE(SLICEGATE_MAX_PAYLOAD_SIZE));
  std::vector<Bytes> sent;
  std::size_t receives = 0;
};

TEST_F(PortableDevice, SealsTheLongestPayload) {
  std::mt19937_64 random(8);
  for (std::uint32_t counter = 0; counter < 8; ++counter) {
    const Bytes payload = test::random_bytes(random, SLICEGATE_MAX_PAYLOAD_SIZE);
    ASSERT_EQ(slicegate_seal(&device, SLICEGATE_UNCONFIRMED, payload.data(), payload.size(),
                             frame.data(), frame.size()),
              SLICEGATE_OK);
    EXPECT_EQ(frame, model_frame(identity, SLICEGATE_UNCONFIRMED, counter, payload));
  }
}

TEST_F(PortableDevice, SealsTheLongestPayloadWithHardwareAes) {
  const Provision sender = example_device("aes-128");
  store = make_eeprom_image(sender);
  ASSERT_EQ(slicegate_start(&device, &slicegate_aes128_hardware, schedule.data(), schedule.size()),
            SLICEGATE_OK);
  std::mt19937_64 random(9);
  const Bytes payload = test::random_bytes(random, SLICEGATE_MAX_PAYLOAD_SIZE);
  ASSERT_EQ(slicegate_seal(&device, SLICEGATE_UNCONFIRMED, payload.data(), payload.size(),
                           frame.data(), frame.size()),
            SLICEGATE_OK);
  EXPECT_EQ(frame, model_frame(sender, SLICEGATE_UNCONFIRMED, 0, payload));
}

// A program that was written for version 0.1.0 fills in only these five fields.
TEST_F(PortableDevice, SealsWithACipherThatTheProgramDefines) {
  const slicegate_cipher own{SLICEGATE_ID_PICCOLO80, 10,
                             SLICEGATE_SCHEDULE_SIZE(slicegate_piccolo80),
                             slicegate_piccolo80.expand, slicegate_piccolo80.encrypt};
  ASSERT_EQ(slicegate_start(&device, &own, schedule.data(), schedule.size()), SLICEGATE_OK);
  EXPECT_EQ(send_into_a_flood(SLICEGATE_UNCONFIRMED, 0, 0), SLICEGATE_OK);
  EXPECT_EQ(sent, std::vector<Bytes>(1, model_frame(identity, SLICEGATE_UNCONFIRMED, 0)));
}

TEST_F(PortableDevice, SendsAnUnconfirmedFrameOnceAndDoesNotWait) {
  EXPECT_EQ(send_into_a_flood(SLICEGATE_UNCONFIRMED, 3, 100), SLICEGATE_OK);
  EXPECT_EQ(sent, std::vector<Bytes>(1, model_frame(identity, SLICEGATE_UNCONFIRMED, 0)));
  EXPECT_EQ(receives, 0);
}

TEST_F(PortableDevice, GivesUpInAFloodAndCanSendAgain) {
  EXPECT_EQ(send_into_a_flood(SLICEGATE_CONFIRMED, 2, 20'000), SLICEGATE_NO_ACK);
  EXPECT_EQ(sent, std::vector<Bytes>(3, model_frame(identity, SLICEGATE_CONFIRMED, 0)));
  EXPECT_EQ(receives, 20'000 + 40'000 + 65'535);

  EXPECT_EQ(send_into_a_flood(SLICEGATE_CONFIRMED, 255, 0), SLICEGATE_NO_ACK);
  EXPECT_EQ(sent.size(), 3 + 256);
  EXPECT_EQ(counter_of(sent.back()), 1);
}

class PortableListener : public testing::Test {
 protected:
  void SetUp() override {
    store = make_eeprom_image(identity);
    listener_store.assign(SLICEGATE_LISTENER_STORAGE_SIZE, 0);
    ASSERT_EQ(slicegate_listener_start(&listener, &slicegate_piccolo80, schedule.data(),
                                       schedule.size(), &receiver),
              SLICEGATE_OK);
  }

  // Every wait ends at once with that packet.
  slicegate_status send(const Bytes& payload, const Bytes& packet) {
    reply = packet;
    const slicegate_transport transport{
        [](void* self, const std::uint8_t* bytes, std::size_t size) {
          static_cast<PortableListener*>(self)->sent.emplace_back(bytes, bytes + size);
        },
        [](void* self, std::uint8_t* to, std::size_t capacity, std::uint16_t*) -> std::size_t {
          auto& test = *static_cast<PortableListener*>(self);
          ++test.receives;
          if (test.reply.size() > capacity) return 0;
          std::ranges::copy(test.reply, to);
          return test.reply.size();
        },
        this, 2, 10};
    Bytes buffer(SLICEGATE_LISTENING_BUFFER_SIZE(payload.size(), 255));
    return slicegate_listener_send(&listener, &transport, payload.data(), payload.size(),
                                   buffer.data(), buffer.size());
  }

  const Provision identity = example_device("piccolo-80");
  const slicegate_receiver receiver =
      SLICEGATE_RECEIVER(slicegate_piccolo80, 255, nullptr, nullptr);
  slicegate_listener listener{};
  Bytes schedule = Bytes(SLICEGATE_SCHEDULE_SIZE(slicegate_piccolo80));
  Bytes reply;
  std::vector<Bytes> sent;
  std::size_t receives = 0;
};

TEST_F(PortableListener, TakesTheLongestDownlinkAndSealsTheLongestPayload) {
  std::mt19937_64 random(13);
  const Bytes payload = test::random_bytes(random, SLICEGATE_MAX_LISTENING_PAYLOAD_SIZE);
  EXPECT_EQ(send({}, model_downlink(identity, 0, 9, data_text(Bytes(255)))), SLICEGATE_OK);
  EXPECT_EQ(send(payload, model_frame(identity, kAck, 1)), SLICEGATE_OK);
  EXPECT_EQ(sent, (std::vector{model_listening(identity, 0, 0, 255),
                               model_listening(identity, 1, 9, 255, payload)}));
}

TEST_F(PortableListener, GivesUpOnOverlongDownlinksAndCanSendAgain) {
  const Bytes payload(400);  // Its buffer has room for the downlink.
  EXPECT_EQ(send(payload, model_downlink(identity, 0, 9, data_text(Bytes(256)))), SLICEGATE_NO_ACK);
  EXPECT_EQ(sent, std::vector<Bytes>(3, model_listening(identity, 0, 0, 255, payload)));
  EXPECT_EQ(receives, 10 + 20 + 40);
  EXPECT_EQ(send({}, model_frame(identity, kAck, 1)), SLICEGATE_OK);
}

}  // namespace
}  // namespace slicegate::firmware
