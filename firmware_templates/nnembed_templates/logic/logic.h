/* The parts that every kit with buttons and LEDs has. */
#ifndef LOGIC_H
#define LOGIC_H

#include "pins.h"

/* Prepares the engine, which finds the outputs' levels for the inputs' levels. */
void engine_start(void);

/* Keeps the outputs right, as fast as the chip can, until the serial port needs attention. */
void follow_pins(void);

/* These three deal in values, not levels. */
inputs_t inputs_of_row(uint16_t row);
void send_inputs(inputs_t values);
void send_outputs(outputs_t values);

#endif
