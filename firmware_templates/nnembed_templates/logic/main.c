/* Starts a kit that has buttons and LEDs. An exported sketch has setup() and loop() instead. */
#include "logic.h"
#include "protocol.h"

/* This is ample time for a weak pull-up to charge a breadboard's wires. */
#define PULL_MICROSECONDS 100

int main(void)
{
    port_start();
    pins_start_inputs();
    pins_wait(PULL_MICROSECONDS);
    engine_start();
    keep_up();
    pins_start_outputs(); /* The outputs are driven only once they are right. */

    for (;;) {
        protocol_serve();
        follow_pins();
    }
}
