// Replaces the stored key and its counters, in three steps that a power cut may interrupt anywhere.
#pragma once

#include "../slicegate.h"

// Stages the new key, and commits the device to it. Returns the error of the stored identity, or
// SLICEGATE_WRITE_FAILED. After any result, nothing may be sealed until the next two have run.
slicegate_status slicegate_key_change_begin(const slicegate_cipher* cipher, uint8_t key_version,
                                            const uint8_t* root_key);

// Installs the staged key with fresh counters, if the device is committed to one. Returns false if
// a write failed.
bool slicegate_key_change_install(void);

// Erases the staged key. Call it only while the stored identity is valid. Returns false if a write
// failed.
bool slicegate_key_change_end(void);
