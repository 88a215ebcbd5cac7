// The library for sketches: a device that talks SLIP over any Stream.
#pragma once

#include <Arduino.h>

#include "slicegate.h"
#include "slicegate_listener.h"
#include "slicegate_listener_storage.h"
#include "slicegate_serial.h"

// The type of a device: SLICEGATE_CLIENT(slicegate_present80) client(Serial);
#define SLICEGATE_CLIENT(cipher) SlicegateClient<&cipher, SLICEGATE_SCHEDULE_SIZE(cipher)>

// The type of a device that takes new keys, and downlinks of up to `room` bytes:
// SLICEGATE_LISTENER(slicegate_present80, 2) client(Serial, handle);
// The sketch must also name its EEPROM with SLICEGATE_LISTENER_EEPROM.
#define SLICEGATE_LISTENER(cipher, room) \
  SlicegateListener<&cipher, SLICEGATE_SCHEDULE_SIZE(cipher), SLICEGATE_OPENER(cipher), (room)>

// What both kinds of device share: a transport over a Stream.
class SlicegateStream {
 public:
  // A copy would repeat the original's counters.
  SlicegateStream(const SlicegateStream&) = delete;
  SlicegateStream& operator=(const SlicegateStream&) = delete;

 protected:
  SlicegateStream(Stream& stream, uint8_t retries, uint16_t first_wait_ms)
      : line_{put, get, &stream},
        transport_ SLICEGATE_SERIAL_TRANSPORT(&line_, retries, first_wait_ms) {}

  const slicegate_transport* transport() const { return &transport_; }

 private:
  static void put(void* stream, uint8_t byte) { static_cast<Stream*>(stream)->write(byte); }

  static int get(void* stream) {
    const unsigned long start_us = micros();
    int byte;
    do {
      byte = static_cast<Stream*>(stream)->read();
    } while (byte < 0 && micros() - start_us < 1000);
    return byte;
  }

  slicegate_serial line_;
  slicegate_transport transport_;
};

template <const slicegate_cipher* kCipher, size_t kScheduleSize>
class SlicegateClient : SlicegateStream {
 public:
  explicit SlicegateClient(Stream& stream, uint8_t retries = 3, uint16_t first_wait_ms = 500)
      : SlicegateStream(stream, retries, first_wait_ms) {}

  slicegate_status begin() { return slicegate_start(&device_, kCipher, schedule_, kScheduleSize); }

  // Sends the bytes of an array or a struct. The frame is built on the stack.
  template <class Payload>
  slicegate_status send(const Payload& payload, slicegate_kind kind = SLICEGATE_CONFIRMED) {
    uint8_t frame[SLICEGATE_FRAME_SIZE(sizeof payload)];
    return send(&payload, sizeof payload, frame, sizeof frame, kind);
  }

  // These would send an address, not what it points to.
  template <class Pointee>
  slicegate_status send(Pointee* const& payload, slicegate_kind = SLICEGATE_CONFIRMED) = delete;
  slicegate_status send(const String& payload, slicegate_kind = SLICEGATE_CONFIRMED) = delete;

  // For a payload whose size varies.
  slicegate_status send(const void* payload, size_t size, uint8_t* frame, size_t frame_capacity,
                        slicegate_kind kind = SLICEGATE_CONFIRMED) {
    return slicegate_send(&device_, transport(), kind, payload, size, frame, frame_capacity);
  }

 private:
  slicegate_device device_{};
  uint8_t schedule_[kScheduleSize];
};

template <const slicegate_cipher* kCipher, size_t kScheduleSize, slicegate_opener* kOpen,
          uint8_t kRoom>
class SlicegateListener : SlicegateStream {
 public:
  // Takes a downlink's data during `send`, as slicegate_listener.h describes for slicegate_handler.
  typedef void Handler(const uint8_t* data, uint8_t size);

  // The first wait allows for SLIP to double the size of a downlink.
  SlicegateListener(Stream& stream, Handler* handler, uint8_t retries = 3,
                    uint16_t first_wait_ms = 500 + 2 * kRoom)
      : SlicegateStream(stream, retries, first_wait_ms),
        handler_(handler),
        receiver_{kOpen, handle, this, kRoom} {}

  slicegate_status begin() {
    return slicegate_listener_start(&listener_, kCipher, schedule_, kScheduleSize, &receiver_);
  }

  // Sends the bytes of an array or a struct in a listening uplink. The buffer is on the stack.
  template <class Payload>
  slicegate_status send(const Payload& payload) {
    uint8_t buffer[SLICEGATE_LISTENING_BUFFER_SIZE(sizeof payload, kRoom)];
    return send(&payload, sizeof payload, buffer, sizeof buffer);
  }

  // These would send an address, not what it points to.
  template <class Pointee>
  slicegate_status send(Pointee* const& payload) = delete;
  slicegate_status send(const String& payload) = delete;

  // For a payload whose size varies.
  slicegate_status send(const void* payload, size_t size, uint8_t* buffer, size_t buffer_capacity) {
    return slicegate_listener_send(&listener_, transport(), payload, size, buffer, buffer_capacity);
  }

 private:
  static void handle(void* self, const uint8_t* data, uint8_t size) {
    Handler* handler = static_cast<SlicegateListener*>(self)->handler_;
    if (handler) handler(data, size);
  }

  Handler* handler_;
  slicegate_receiver receiver_;
  slicegate_listener listener_{};
  uint8_t schedule_[kScheduleSize];
};
