/* The network engine evaluates every unit on every pass. */
#include "gates.h"

void engine_start(void)
{
}

__attribute__((always_inline)) inline outputs_t engine_answer(inputs_t levels)
{
    return network_on_levels(levels);
}
