/* A sweep asks a kit of gates, or a machine, for a run of rows. */
#ifndef SWEEP_H
#define SWEEP_H

#include "logic.h"
#include "protocol.h"

/* This is ample time for an output driver to charge a breadboard's wires. */
#define DRIVE_MICROSECONDS 5

/* Each kind of kit supplies this. It answers one row of a sweep, in the state that the request gave, if any. */
static void send_row(char letter, uint16_t row, const uint8_t *state_bytes);

/* Answers a run of rows. The arguments are the first row, the number of rows less one, and any state. */
static bool sweep(char letter, const uint8_t *arguments)
{
    uint16_t row = (uint16_t)((uint16_t)arguments[0] << 8 | arguments[1]);
    const uint16_t last = (uint16_t)(row + ((uint16_t)arguments[2] << 8 | arguments[3]));
    if (last < row || (last & ~LAST_ROW) != 0) {
        return false;
    }
    do {
        send_row(letter, row, &arguments[4]);
    } while (row++ != last);
    return true;
}

#endif
