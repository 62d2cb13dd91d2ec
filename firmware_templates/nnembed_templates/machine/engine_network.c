/* The network engine evaluates every unit on every pass. Its state is the network's own memory. */
#include "machine.h"

QUICK outputs_t engine_outputs(state_t now, inputs_t levels)
{
    return flip_outputs(network(flip_inputs(levels), &now));
}

QUICK state_t engine_next(state_t now, inputs_t levels)
{
    network(flip_inputs(levels), &now);
    return now;
}

QUICK outputs_t engine_outputs_after(state_t now, inputs_t levels)
{
    return engine_outputs(engine_next(now, levels), levels);
}

QUICK state_t engine_nearest(state_t any)
{
    return any;
}
