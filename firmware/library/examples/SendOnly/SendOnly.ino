// Sends the reading of pin A0 to a Slicegate daemon every eight seconds, through slicegate-bridge
// on the other end of the USB cable. The LED lights when a reading is acknowledged.
//
// The board's id and key come from its EEPROM: write it once with slicegate-eeprom's image.

#include <slicegate_arduino.h>

SLICEGATE_CLIENT(slicegate_present80) client(Serial);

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
  delay(8000);
}
