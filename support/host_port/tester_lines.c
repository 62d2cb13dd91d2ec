/* A tester's lines with nothing attached. */
#include "tester.h"

static lines_t high;

void lines_set(lines_t low, lines_t pulled_up)
{
    high = pulled_up & ~low;
}

lines_t lines_read(void)
{
    return high;
}
