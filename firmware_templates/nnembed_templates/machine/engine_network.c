/* The network engine evaluates every unit on every pass. Its state is the network's own memory. */
#include "machine.h"

QUICK outputs_t engine_outputs(const state_t *now, inputs_t levels)
{
    static state_t unused;
    return flip_outputs(network(flip_inputs(levels), now, &unused));
}

QUICK void engine_tick(state_t *now, inputs_t levels)
{
    network(flip_inputs(levels), now, now);
}

QUICK void engine_make_valid(state_t *any)
{
    (void)any; /* The network can start from any bytes. */
}
