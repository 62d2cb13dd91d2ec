// A threshold network as a student would first write it: digitalRead, floats and digitalWrite.
// network.h defines the sizes, the pins and the weights.
#include "network.h"

const int inputPins[] = INPUT_PINS;
const int outputPins[] = OUTPUT_PINS;
const int outputUnits[] = OUTPUT_UNITS;
const float weights[UNITS][INPUTS + UNITS] = WEIGHTS;
const float biases[UNITS] = BIASES;

void setup() {
  Serial.begin(115200);
  for (int i = 0; i < INPUTS; i++) pinMode(inputPins[i], INPUT_PULLUP);
  for (int i = 0; i < OUTPUTS; i++) pinMode(outputPins[i], OUTPUT);
}

void loop() {
  float values[INPUTS + UNITS];
  for (int i = 0; i < INPUTS; i++) values[i] = digitalRead(inputPins[i]) == LOW;
  for (int unit = 0; unit < UNITS; unit++) {
    float sum = biases[unit];
    for (int i = 0; i < INPUTS + unit; i++) sum += weights[unit][i] * values[i];
    values[INPUTS + unit] = sum >= 0;
  }
  for (int i = 0; i < OUTPUTS; i++) digitalWrite(outputPins[i], values[INPUTS + outputUnits[i]] > 0.5);
  if (Serial.available()) Serial.write(Serial.read());
}
