// The nRF51's UART, as far as QEMU's micro:bit needs it set up.

#include "uart.h"

#define START_RECEIVING REGISTER(0x40002000)
#define START_SENDING REGISTER(0x40002008)
#define RECEIVED REGISTER(0x40002108)
#define SENT REGISTER(0x4000211c)
#define ENABLE REGISTER(0x40002500)
#define BYTE_IN REGISTER(0x40002518)
#define BYTE_OUT REGISTER(0x4000251c)

const uint32_t board_clock_hz = 16000000;

void uart_start(void) {
  ENABLE = 4;
  START_RECEIVING = 1;
  START_SENDING = 1;
}

void uart_put(uint8_t byte) {
  SENT = 0;
  BYTE_OUT = byte;
  while (!SENT) continue;
}

int uart_poll(void) {
  if (!RECEIVED) return -1;
  RECEIVED = 0;
  return (uint8_t)BYTE_IN;
}
