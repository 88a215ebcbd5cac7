// Reads an analogue pin at intervals, and reports the reading (0 to 1023, two bytes, big-endian).
// The LED flashes once for each acknowledgement. If the library refuses to send, the LED blinks the
// number of its slicegate_status instead.

#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <avr/wdt.h>

#include "board.h"
#include "link.h"

#ifndef WDTCSR
#define WDTCSR WDTCR
#endif

EMPTY_INTERRUPT(WDT_vect)

// `period` is the watchdog's prescaler bits. Interrupts are on only here.
static void sleep_for(uint8_t period) {
  const uint8_t setting = _BV(WDIE) | period;
  wdt_reset();
  WDTCSR = _BV(WDCE) | _BV(WDE);
  WDTCSR = setting;
  set_sleep_mode(SLEEP_MODE_PWR_DOWN);
  sleep_enable();
  sei();
  sleep_cpu();
  cli();
  wdt_disable();
}

#define QUARTER_SECOND _BV(WDP2)
#define ONE_SECOND (_BV(WDP2) | _BV(WDP1))
#define EIGHT_SECONDS (_BV(WDP3) | _BV(WDP0))

static void sleep_seconds(uint16_t seconds) {
  for (; seconds >= 8; seconds -= 8) sleep_for(EIGHT_SECONDS);
  while (seconds--) sleep_for(ONE_SECOND);
}

static void blink(uint8_t times) {
  while (times--) {
    board_set_led(true);
    sleep_for(QUARTER_SECOND);
    board_set_led(false);
    sleep_for(QUARTER_SECOND);
  }
}

static uint16_t read_pin(void) {
  ADCSRA = _BV(ADEN) | _BV(ADSC) | _BV(ADPS2) | _BV(ADPS1) | _BV(ADPS0);
  loop_until_bit_is_clear(ADCSRA, ADSC);
  const uint16_t reading = ADC;
  ADCSRA = 0;  // or it draws current during sleep
  return reading;
}

static slicegate_status send_reading(void) {
  const uint16_t reading = read_pin();
  const uint8_t payload[LINK_READING_SIZE] = {(uint8_t)(reading >> 8), (uint8_t)reading};
  return link_send(payload);
}

int main(void) {
  board_start();
  const slicegate_status started = link_start();
  for (;;) {
    const slicegate_status status = started == SLICEGATE_OK ? send_reading() : started;
    if (status != SLICEGATE_NO_ACK) blink(status == SLICEGATE_OK ? 1 : status);
    sleep_seconds(link_interval_seconds());
  }
}
