/* A board that checks another board's wiring: it stands in for the buttons, and watches the LEDs' pins. */
#include "tester.h"

#include "protocol.h"

#define LINES_BYTES 4
#define HEAD_BYTES (LINES_BYTES + 2) /* A request starts with the lines to pull up, and the wait. */

static lines_t lines_at(const uint8_t *bytes)
{
    lines_t lines = 0;
    for (uint8_t index = 0; index < LINES_BYTES; index++) {
        lines = lines << 8 | bytes[index];
    }
    return lines;
}

static void send_lines(lines_t lines)
{
    for (uint8_t index = 0; index < LINES_BYTES; index++) {
        send_byte((uint8_t)(lines >> 24));
        lines <<= 8;
    }
}

/* Waits one tick more than asked, because the first may come at once. */
static void wait_at_least(uint16_t milliseconds)
{
    do {
        const uint8_t before = port_ticks();
        while (port_ticks() == before) {
        }
    } while (milliseconds-- != 0);
}

bool answer_program(char letter, const uint8_t *arguments, length_t count)
{
    if (letter != 'W' || count < HEAD_BYTES || (count - HEAD_BYTES) % LINES_BYTES != 0) {
        return false;
    }
    const lines_t pulled_up = lines_at(arguments);
    const uint16_t wait = (uint16_t)((uint16_t)arguments[LINES_BYTES] << 8 | arguments[LINES_BYTES + 1]);
    for (length_t at = HEAD_BYTES; at != count; at += LINES_BYTES) {
        lines_set(lines_at(&arguments[at]), pulled_up);
        wait_at_least(wait);
        send_lines(lines_read());
    }
    return true;
}

bool answer_person(const char *text, length_t length)
{
    (void)text;
    (void)length;
    return false;
}

void keep_up(void)
{
}

int main(void)
{
    port_start();
    lines_set(0, ~(lines_t)0); /* All the lines are pulled up, so that none floats. */
    for (;;) {
        protocol_serve();
        while (!port_has_work()) {
        }
    }
}
