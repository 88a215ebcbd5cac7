// The first UART of Arm's MPS2 boards.

#include "uart.h"

#define DATA REGISTER(0x40004000)
#define STATE REGISTER(0x40004004)
#define CONTROL REGISTER(0x40004008)
#define DIVIDER REGISTER(0x40004010)

enum { SENDER = 1, RECEIVER = 2 };  // enabled in CONTROL, and full in STATE

const uint32_t board_clock_hz = 25000000;

void uart_start(void) {
  DIVIDER = board_clock_hz / 9600;
  CONTROL = SENDER | RECEIVER;
}

void uart_put(uint8_t byte) {
  while (STATE & SENDER) continue;
  DATA = byte;
}

int uart_poll(void) { return STATE & RECEIVER ? (uint8_t)DATA : -1; }
