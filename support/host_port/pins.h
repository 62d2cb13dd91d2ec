/* Pins that are only variables. */
#ifndef PINS_H
#define PINS_H

#include "chip.h"
#include "signals.h"

#define PINS_CAN_FORCE_INPUTS 1

static inputs_t input_pads;
static outputs_t output_pads;

#define pins_start_inputs()
#define pins_start_outputs()
#define pins_wait(microseconds)
#define pins_force_inputs(levels) (input_pads = (levels))
#define pins_release_inputs()
#define pins_sample() (input_pads)
#define pins_drive(levels) (output_pads = (levels))
#define pins_read_back() (output_pads)

#endif
