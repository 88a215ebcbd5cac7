// Sends the reading of pin A0 to a Slicegate daemon at intervals, through slicegate-bridge on the
// other end of the USB cable. The LED lights when a reading is acknowledged.
//
// A downlink of two bytes, big-endian, sets the interval in seconds, and zero restores the default
// of eight. The library takes a new key by itself.
//
// The board's id and key come from its EEPROM: write it once with slicegate-eeprom's image.

#include <avr/eeprom.h>
#include <slicegate_arduino.h>

SLICEGATE_LISTENER_EEPROM(256);

// The interval is stored inverted, so that an erased EEPROM gives zero.
uint16_t* const storedInterval = reinterpret_cast<uint16_t*>(256 + SLICEGATE_LISTENER_STORAGE_SIZE);

void setInterval(const uint8_t* data, uint8_t size) {
  if (size == 2) eeprom_update_word(storedInterval, ~word(data[0], data[1]));
}

SLICEGATE_LISTENER(slicegate_present80, 2) client(Serial, setInterval);

void setup() {
  pinMode(LED_BUILTIN, OUTPUT);
  Serial.begin(9600);
  const slicegate_status status = client.begin();
  if (status != SLICEGATE_OK) {
    Serial.print(F("Slicegate cannot start; see slicegate.h for status "));
    Serial.println(status);
  }
}

void loop() {
  digitalWrite(LED_BUILTIN, LOW);
  const int reading = analogRead(A0);
  const uint8_t payload[] = {highByte(reading), lowByte(reading)};
  digitalWrite(LED_BUILTIN, client.send(payload) == SLICEGATE_OK);
  const uint16_t seconds = ~eeprom_read_word(storedInterval);
  delay(1000UL * (seconds != 0 ? seconds : 8));
}
