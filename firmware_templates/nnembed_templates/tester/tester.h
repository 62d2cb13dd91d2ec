/* A tester's lines, each wired to a pin of the kit under test.
 *
 * There is no way here to drive a line high, so a wrong wire cannot push current into the other board. */
#ifndef TESTER_H
#define TESTER_H

#include <stdint.h>

/* One bit for each line, the first line lowest. */
typedef uint32_t lines_t;

/* Lines that are neither held low nor pulled up are let go. */
void lines_set(lines_t low, lines_t pulled_up);

lines_t lines_read(void);

#endif
