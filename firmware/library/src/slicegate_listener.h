// A device that listens: its uplinks ask for a downlink, which carries data or a new key.
//
// A program that calls nothing in this header links none of it, and needs no second store.
#pragma once

#include "slicegate.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SLICEGATE_MAX_LISTENING_PAYLOAD_SIZE (SLICEGATE_MAX_PAYLOAD_SIZE - 5)
#define SLICEGATE_LISTENING_FRAME_SIZE(payload_size) SLICEGATE_FRAME_SIZE((payload_size) + 5)

// The size of the largest reply. A new key takes as much as 17 bytes of data.
#define SLICEGATE_REPLY_SIZE(room) (29 + SLICEGATE_LARGER(room, 17))

// The size of the buffer for a listening uplink. After the frame, it holds first the plaintext and
// then the reply.
#define SLICEGATE_LISTENING_BUFFER_SIZE(payload_size, room) \
  (SLICEGATE_LISTENING_FRAME_SIZE(payload_size) +           \
   SLICEGATE_LARGER((payload_size) + 5, SLICEGATE_REPLY_SIZE(room)))

#define SLICEGATE_LARGER(a, b) ((size_t)(a) > (size_t)(b) ? (size_t)(a) : (size_t)(b))

// Takes the data of one downlink, at most `room` bytes, which are valid only during the call. It
// must not call the library. The downlink counts as handled once it returns, so a reset just then
// repeats the downlink.
typedef void slicegate_handler(void* context, const uint8_t* data, uint8_t size);

// Decrypts 1 to 256 bytes in place under the nonce of `header`, and XORs their correct tag into the
// eight bytes that follow. Those become zeros if they held the correct tag.
typedef void slicegate_opener(const slicegate_device* device, const uint8_t* header, uint8_t* text,
                              size_t size);

// What a program does with downlinks.
typedef struct {
  slicegate_opener* open;
  slicegate_handler* handle;  // if null, data is counted as handled and dropped
  void* context;
  uint8_t room;  // the most bytes of data that `handle` takes
} slicegate_receiver;

// An initializer for a slicegate_receiver, for example:
// SLICEGATE_RECEIVER(slicegate_present80, 2, handle, NULL)
#define SLICEGATE_RECEIVER(cipher, room, handle, context) \
  {SLICEGATE_OPENER(cipher), (handle), (context), (room)}

typedef struct {
  slicegate_device device;  // for slicegate_seal and the other calls of slicegate.h
  const slicegate_receiver* receiver;
} slicegate_listener;

// Takes the place of slicegate_start. It also finishes a key change that a power cut interrupted,
// and prepares the second store. `receiver` must be for `cipher`, and live as long as the listener.
slicegate_status slicegate_listener_start(slicegate_listener* listener,
                                          const slicegate_cipher* cipher, uint8_t* schedule,
                                          size_t schedule_size, const slicegate_receiver* receiver);

// Writes a listening uplink of SLICEGATE_LISTENING_FRAME_SIZE(payload_size) bytes to the start of
// `buffer`, which needs SLICEGATE_LISTENING_BUFFER_SIZE bytes and must not overlap `payload`. The
// frame becomes pending, as a confirmed frame does in slicegate_seal.
slicegate_status slicegate_listener_seal(slicegate_listener* listener, const void* payload,
                                         size_t payload_size, uint8_t* buffer,
                                         size_t buffer_capacity);

// Settles the pending frame if `packet` is its acknowledgement or its downlink, and otherwise
// returns SLICEGATE_NO_ACK. It passes a downlink's data to the handler, or changes to its key. Any
// other error is from the store, and the frame is settled all the same. It may overwrite `packet`.
slicegate_status slicegate_listener_check_reply(slicegate_listener* listener, uint8_t* packet,
                                                size_t size);

// Seals and sends a listening uplink, and repeats it until a reply comes or the retries run out.
// The transport's first wait must be long enough for SLICEGATE_REPLY_SIZE(room) bytes to arrive,
// because a repeated frame draws only an acknowledgement.
slicegate_status slicegate_listener_send(slicegate_listener* listener,
                                         const slicegate_transport* transport, const void* payload,
                                         size_t payload_size, uint8_t* buffer,
                                         size_t buffer_capacity);

// A slicegate_cipher does not point to its opener, so that a program that only sends links none.
slicegate_opener slicegate_eax_open, slicegate_ccm_open, slicegate_ascon_open;

#define SLICEGATE_OPENER(cipher) SLICEGATE_OPENER_OF(cipher)
#define SLICEGATE_OPENER_OF(cipher) cipher##_opener

// For a cipher that it defines itself, a program adds a line like these.
#define slicegate_present80_opener slicegate_eax_open
#define slicegate_present80_fast_opener slicegate_eax_open
#define slicegate_present80_masked_opener slicegate_eax_open
#define slicegate_present128_opener slicegate_eax_open
#define slicegate_present128_fast_opener slicegate_eax_open
#define slicegate_present128_masked_opener slicegate_eax_open
#define slicegate_led64_opener slicegate_eax_open
#define slicegate_led80_opener slicegate_eax_open
#define slicegate_led80_alt_opener slicegate_eax_open
#define slicegate_led96_opener slicegate_eax_open
#define slicegate_led128_opener slicegate_eax_open
#define slicegate_piccolo80_opener slicegate_eax_open
#define slicegate_piccolo128_opener slicegate_eax_open
#define slicegate_prince_opener slicegate_eax_open
#define slicegate_katan64_opener slicegate_eax_open
#define slicegate_aes128_opener slicegate_ccm_open
#define slicegate_aes128_hardware_opener slicegate_ccm_open
#define slicegate_ascon_aead128_opener slicegate_ascon_open

#ifdef __cplusplus
}
#endif
