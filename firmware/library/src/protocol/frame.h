// Traffic keys, headers and bodies, for any cipher. The caller must ensure that no counter is used
// twice.
#pragma once

#include "../slicegate.h"

#define FRAME_ACK 0x12
#define FRAME_LISTENING 0x13
#define FRAME_DOWNLINK 0x14
#define FRAME_DEVICE_ID_OFFSET 8
#define FRAME_HEADER_SIZE 16
#define FRAME_TAG_SIZE 8
#define FRAME_LABEL_SIZE 16
#define FRAME_SEGMENT(counter) ((counter) >> 12)

// Writes the input from which the traffic key of the device's segment is derived.
void slicegate_frame_label(const slicegate_device* device, uint8_t label[FRAME_LABEL_SIZE]);

// Derives a segment's traffic key into the device's schedule.
void slicegate_frame_enter_segment(slicegate_device* device, const uint8_t* root_key,
                                   uint32_t segment);

void slicegate_frame_header(const slicegate_device* device, uint8_t* frame, uint8_t kind,
                            uint32_t counter, size_t payload_size);

// Writes the ciphertext and the tag after the header, under the current segment's key.
void slicegate_frame_body(const slicegate_device* device, uint8_t* frame, const uint8_t* payload,
                          size_t payload_size);
