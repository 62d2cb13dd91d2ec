/* The replies that gates and machines make in the same way. */
#ifndef REPLIES_H
#define REPLIES_H

#include "logic.h"
#include "protocol.h"

/* This is ample time for an output driver to charge a breadboard's wires. */
#define DRIVE_MICROSECONDS 5

/* Each kind of kit supplies this. It answers one row of a sweep, in the state that the request gave, if any. */
static void send_row(char letter, inputs_t in, const uint8_t *state_bytes);

/* Answers a run of rows. The arguments are the first row, the number of rows less one, and any state. */
static bool sweep(char letter, const uint8_t *arguments)
{
    uint16_t row = (uint16_t)((uint16_t)arguments[0] << 8 | arguments[1]);
    const uint16_t last = (uint16_t)(row + ((uint16_t)arguments[2] << 8 | arguments[3]));
    if (last < row || (last & ~LAST_ROW) != 0) {
        return false;
    }
    do {
        send_row(letter, inputs_of_row(row), &arguments[4]);
    } while (row++ != last);
    return true;
}

/* Drives the output pins, and returns the levels that their pads then have. */
static outputs_t drive_and_read_back(outputs_t levels)
{
    pins_drive(levels);
    pins_wait(DRIVE_MICROSECONDS);
    return pins_read_back();
}

#endif
