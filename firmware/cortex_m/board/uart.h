// A board's serial port and clock. There is one file for each board.
#pragma once

#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t*)(address))

extern const uint32_t board_clock_hz;

void uart_start(void);
void uart_put(uint8_t byte);

// Returns -1 at once if no byte has come.
int uart_poll(void);
