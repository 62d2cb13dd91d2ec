/* The parts of a kit that computes a truth table. */
#ifndef GATES_H
#define GATES_H

#include "logic.h"

/* Returns the outputs' levels for the inputs' levels. */
outputs_t engine_answer(inputs_t levels);

#endif
