/* Made by nnembed export (982c494f3218ca64), which will not overwrite your changes. */
/* A neural network on any Arduino. The network is in model.c, and this file is yours to change.
 * Open the Serial Monitor at 115200 baud and type "?", or check the board with `nnembed verify --port`. */
#include "model.h"
#include "nnembed_kit.h"

const int NO_PIN = -1;

struct OutputPin {
    int pin;
    int active; /* the level that stands for 1 */
};

#if defined(__AVR_ATmega328P__) || defined(ARDUINO_UNOR4_MINIMA) || defined(ARDUINO_UNOR4_WIFI) /* wired as the Arduino Uno is */
const OutputPin OUTPUT_PINS[MODEL_CLASS_COUNT] = {
    { 10, HIGH }, /* full */
    { 11, HIGH }, /* low */
};
#else /* On another board those pins may be missing, or may hold its flash chip. Fill in your own. */
const OutputPin OUTPUT_PINS[MODEL_CLASS_COUNT] = {
    { NO_PIN, HIGH }, /* full */
    { NO_PIN, HIGH }, /* low */
};
#endif

void write_output(int at, bool value)
{
    const OutputPin &output = OUTPUT_PINS[at];
    if (output.pin != NO_PIN) {
        digitalWrite(output.pin, value == (output.active == HIGH) ? HIGH : LOW);
    }
}

bool read_output(int at)
{
    const OutputPin &output = OUTPUT_PINS[at];
    return output.pin != NO_PIN && digitalRead(output.pin) == output.active;
}

int nnembed_read(void)
{
    return Serial.read();
}

bool nnembed_write(uint8_t byte)
{
    Serial.write(byte);
    return true;
}

uint8_t nnembed_ticks(void)
{
    return (uint8_t)millis();
}

void setup()
{
    Serial.begin(115200);
    for (int at = 0; at < MODEL_CLASS_COUNT; at++) {
        if (OUTPUT_PINS[at].pin != NO_PIN) {
            write_output(at, false); /* first, so that an active-low output does not blink */
            pinMode(OUTPUT_PINS[at].pin, OUTPUT);
            write_output(at, false);
        }
    }
}

void loop()
{
    /* To classify measurements of your own, in the units of the training data:
     *     double readings[MODEL_FEATURE_COUNT] = { ... };
     *     uint8_t chosen = model_predict(readings); */
    protocol_serve();
}
