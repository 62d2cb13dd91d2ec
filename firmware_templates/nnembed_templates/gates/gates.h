/* The parts of a kit that computes a truth table. */
#ifndef GATES_H
#define GATES_H

#include "pins.h"

/* The engine finds the outputs' levels for the inputs' levels. */
void engine_start(void);
outputs_t engine_answer(inputs_t levels);

/* Keeps the outputs right, as fast as the chip can, until the serial port needs attention. */
void follow_pins(void);

/* These three deal in values, not levels. */
inputs_t inputs_of_row(uint16_t row);
void send_inputs(inputs_t values);
void send_outputs(outputs_t values);

#endif
