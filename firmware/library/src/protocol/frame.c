#include "frame.h"

#include <string.h>

#include "bytes.h"
#include "construction.h"

void slicegate_frame_label(const slicegate_device* device, uint8_t label[FRAME_LABEL_SIZE]) {
  memcpy(label, device->id, sizeof device->id);
  label[8] = 1;
  label[9] = device->key_version;
  label[10] = 0;
  label[11] = 0;
  put_u32(label + 12, device->segment);
}

void slicegate_frame_enter_segment(slicegate_device* device, const uint8_t* root_key,
                                   uint32_t segment) {
  const slicegate_construction* construction = device->cipher->construction;
  device->segment = segment;
  if (construction) {
    construction->derive(device, root_key);
  } else {
    slicegate_eax_derive(device, root_key);
  }
}

void slicegate_frame_header(const slicegate_device* device, uint8_t* frame, uint8_t kind,
                            uint32_t counter, size_t payload_size) {
  const size_t body_size = payload_size + FRAME_TAG_SIZE;
  frame[0] = kind;
  frame[1] = device->key_version;
  frame[2] = (uint8_t)(body_size >> 8);
  frame[3] = (uint8_t)body_size;
  put_u32(frame + 4, counter);
  memcpy(frame + FRAME_DEVICE_ID_OFFSET, device->id, sizeof device->id);
}

void slicegate_frame_body(const slicegate_device* device, uint8_t* frame, const uint8_t* payload,
                          size_t payload_size) {
  const slicegate_construction* construction = device->cipher->construction;
  if (construction) {
    construction->seal(device, frame, payload, payload_size);
  } else {
    slicegate_eax_seal(device, frame, payload, payload_size);
  }
}
