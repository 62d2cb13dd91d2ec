/* A tester's lines, each wired to a pin of the kit under test.
 *
 * There is no way here to drive a line high, so a wrong wire cannot push current into the other board. */
#ifndef TESTER_H
#define TESTER_H

#include <stdint.h>

/* A set of lines has one bit for each. The first line has the lowest bit. */
typedef uint32_t lines_t;

/* Holds some lines low and pulls others up. Lines that are in neither set are let go. */
void lines_set(lines_t low, lines_t pulled_up);

/* Returns the lines that are high. */
lines_t lines_read(void);

#endif
