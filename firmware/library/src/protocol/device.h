// What a listener needs of a device, beyond slicegate.h. The device must be started.
#pragma once

#include "../slicegate.h"

// Derives the pending frame's traffic key again, if later frames have moved on to the next one.
// Returns the error of the stored identity.
slicegate_status slicegate_device_use_pending_key(slicegate_device* device);

// Seals a listening uplink as slicegate_seal does a confirmed frame, but checks no argument.
slicegate_status slicegate_device_seal_listening(slicegate_device* device, const uint8_t* plaintext,
                                                 size_t size, uint8_t* frame);
