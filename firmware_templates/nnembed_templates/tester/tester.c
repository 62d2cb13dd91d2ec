/* A board that checks another board's wiring: it stands in for the buttons, and watches the LEDs' pins. */
#include "tester.h"

#include "protocol.h"

#define LINES_BYTES 4
#define HEAD_BYTES (LINES_BYTES + 2) /* A request starts with the lines to pull up, and the wait. */
#define KEPT_EDGES 64                /* This divides 65536, so the ring wraps round with the count. */

typedef struct {
    uint32_t ticks;
    lines_t high;
} state_t;

/* While any lines are watched, each change among them goes into this ring. */
static state_t edges[KEPT_EDGES];
static uint16_t edge_count;
static lines_t watched;
static state_t present;

static lines_t lines_at(const uint8_t *bytes)
{
    lines_t lines = 0;
    for (uint8_t index = 0; index < LINES_BYTES; index++) {
        lines = lines << 8 | bytes[index];
    }
    return lines;
}

static uint16_t word_at(const uint8_t *bytes)
{
    return (uint16_t)((uint16_t)bytes[0] << 8 | bytes[1]);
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
            keep_up();
        }
    } while (milliseconds-- != 0);
}

/* Sends the edges from number `next` on, and then the state that followed the last of them. The count comes
 * both first and last, so that the host can tell if the ring was overwritten meanwhile. */
static void send_edges(uint16_t next)
{
    keep_up();
    const uint16_t end = edge_count;
    const uint32_t ticks = present.ticks;
    const lines_t high = present.high;
    send_word(end);
    for (; next != end && (uint16_t)(end - next) <= KEPT_EDGES; next++) {
        send_lines(edges[next % KEPT_EDGES].ticks);
        send_lines(edges[next % KEPT_EDGES].high);
    }
    send_lines(ticks);
    send_lines(high);
    send_word(edge_count);
}

bool answer_program(char letter, const uint8_t *arguments, length_t count)
{
    if (letter == 'E' && count == HEAD_BYTES) {
        watched = lines_at(arguments);
        send_edges(word_at(&arguments[LINES_BYTES]));
        return true;
    }
    if (letter != 'W' || count < HEAD_BYTES || (count - HEAD_BYTES) % LINES_BYTES != 0) {
        return false;
    }
    const lines_t pulled_up = lines_at(arguments);
    const uint16_t wait = word_at(&arguments[LINES_BYTES]);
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
    if (watched == 0) {
        return;
    }
    const lines_t high = lines_read() & watched;
    present.ticks += (uint8_t)(port_ticks() - (uint8_t)present.ticks);
    if (high != present.high) {
        present.high = high;
        edges[edge_count % KEPT_EDGES].ticks = present.ticks;
        edges[edge_count % KEPT_EDGES].high = high;
        edge_count++;
    }
}

int main(void)
{
    port_start();
    lines_set(0, ~(lines_t)0); /* All the lines are pulled up, so that none floats. */
    for (;;) {
        protocol_serve();
        while (watched != 0 && !port_has_work()) {
            keep_up();
        }
        while (!port_has_work()) {
        }
    }
}
