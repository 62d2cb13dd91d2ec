/* Shows on a pin how long `network` takes for each row that arrives over serial, and sends back its class.
 * A bare return is timed first, in just the same way, so that the host can take off the cost of timing. */
#include "port.h"

#ifdef __AVR__
#define PIN_START() (REGISTER(0x24) |= 1) /* D8 */
#define PIN_SET(level) (REGISTER(0x25) = (level))
#define RETURN "ret"
#else
#define PIN_START() (IO_BANK0[16].control = GPIO_FUNCTION_SIO | GPIO_DRIVER_ON, PADS_BANK0[16] = PAD_DIGITAL)
#define PIN_SET(level) (SIO->out = (level) << 16)
#define RETURN "bx lr"
#endif

typedef uint8_t (*subject_t)(const uint8_t *row, int32_t *scores);
uint8_t network(const uint8_t *row, int32_t *scores);

__attribute__((naked)) static void nothing(void)
{
    __asm__(RETURN);
}

static subject_t volatile subject;
static uint8_t row[ROW_BYTES] __attribute__((aligned(8)));
static int32_t scores[64];

__attribute__((noinline)) static uint8_t timed(void)
{
    PIN_SET(1);
    const uint8_t chosen = subject(row, scores);
    PIN_SET(0);
    return chosen;
}

int main(void)
{
    port_start();
    PIN_SET(0);
    PIN_START();
    for (;;) {
        for (unsigned at = 0; at < ROW_BYTES; at++) {
            int byte;
            while ((byte = port_read()) < 0) {
                while (!port_has_work()) {
                }
            }
            row[at] = (uint8_t)byte;
        }
        subject = (subject_t)(void *)nothing;
        timed();
        subject = network;
        const uint8_t chosen = timed();
        while (!port_write(chosen)) {
        }
        port_flush();
    }
}
