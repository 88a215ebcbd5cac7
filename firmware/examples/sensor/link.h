// How the sensor talks to the daemon. A build takes either listening.c or send_only.c.
#pragma once

#include <slicegate.h>

#ifndef CIPHER
#define CIPHER slicegate_present80
#endif

#define LINK_READING_SIZE 2
#define LINK_DEFAULT_INTERVAL_SECONDS 8

slicegate_status link_start(void);
slicegate_status link_send(const uint8_t reading[LINK_READING_SIZE]);

// Returns how long to sleep between readings.
uint16_t link_interval_seconds(void);
