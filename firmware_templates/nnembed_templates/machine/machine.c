/* A kit with memory: it follows its pins and its clock, and answers questions about its transitions. */
#include "machine.h"

#include "sweep.h"

enum { THEN_TICK = 1, HOLD_THE_CLOCK = 2 };

/* To a host, a state is only some bytes. */
static void copy_bytes(void *to, const uint8_t *from, uint8_t count)
{
    for (uint8_t *place = to; count != 0; count--) {
        *place++ = *from++;
    }
}

static void send_bytes(const void *bytes, uint8_t count)
{
    for (const uint8_t *byte = bytes; count != 0; count--, byte++) {
        for (uint8_t bit = 0x80; bit != 0; bit >>= 1) {
            send_bit(*byte & bit);
        }
    }
}

static void send_state(void)
{
    static state_t copy; /* A tick may change the state while it is being sent. */
    copy = state;
    send_bytes(&copy, sizeof copy);
}

/* Drives the output pins, and returns the levels that their pads then have. */
static outputs_t drive_and_read_back(outputs_t levels)
{
    pins_drive(levels);
    pins_wait(DRIVE_MICROSECONDS);
    return pins_read_back();
}

/* Sends the outputs and the next state for a row in the given state. The kit's own state is left alone.
 * The request's letter says who answers: the engine (T), the pads (F), or the network itself (E). */
static void send_transition(char letter, inputs_t in, const uint8_t *state_bytes)
{
#ifdef HAS_TWO_COPIES
    if (letter == 'E') {
        static memory_t memory;
        copy_bytes(&memory, state_bytes, sizeof memory);
        send_outputs(network(in, &memory, &memory));
        keep_up();
        send_bytes(&memory, sizeof memory);
        return;
    }
#endif
    static state_t asked;
    copy_bytes(&asked, state_bytes, sizeof asked);
    engine_make_valid(&asked);
    const inputs_t levels = flip_inputs(in);
    const outputs_t answer = engine_outputs(&asked, levels);
    send_outputs(flip_outputs(letter == 'F' ? drive_and_read_back(answer) : answer));
    keep_up();
    engine_tick(&asked, levels);
    send_bytes(&asked, sizeof asked);
}

static void send_row(char letter, uint16_t row, const uint8_t *state_bytes)
{
    send_transition(letter, inputs_of_row(row), state_bytes);
}

/* Carries on from a state that a request has set. */
static void carry_on(uint8_t flags)
{
    restart_clock(flags & HOLD_THE_CLOCK);
    if (flags & THEN_TICK) {
        engine_tick(&state, read_levels());
    }
    keep_up();
}

static void send_pins(const IN_FLASH char *between)
{
    const inputs_t levels = pins_sample();
    const outputs_t seen = pins_read_back();
    send_inputs(flip_inputs(levels));
    send_text(between);
    send_outputs(flip_outputs(seen));
}

static const IN_FLASH char ARROW[] = " -> ", NOTHING[] = "";

bool answer_program(char letter, const uint8_t *arguments, length_t count)
{
    if (((letter == 'T' || letter == 'F') && count == 4 + sizeof state) ||
        (letter == 'E' && count == 4 + sizeof(memory_t))) {
        return sweep(letter, arguments);
    }
    if (letter == 'Z' && count == 1 + sizeof state) {
        copy_bytes(&state, &arguments[1], sizeof state);
        engine_make_valid(&state);
        carry_on(arguments[0]);
        send_state();
    } else if (letter == 'Q' && count == 0) {
        send_state();
    } else if (letter == 'P' && count == 0) {
        send_pins(NOTHING);
    } else if (letter == 'B' && count == 0) {
        send_clock();
    } else {
        return false;
    }
    return true;
}

/* Runs the network itself from a reset, with a tick after each row. With no inputs, any digit is a tick. */
static void show_run(const char *text, length_t length)
{
    static const memory_t AT_RESET = MEMORY_AT_RESET;
    static memory_t memory;

    memory = AT_RESET;
    uint16_t row = 0;
    uint8_t digits = 0;
    for (; length != 0; length--, text++) {
        if (*text != ' ') {
            row = (uint16_t)(row << 1 | (*text == '1'));
            if (++digits == INPUT_COUNT || INPUT_COUNT == 0) {
                const inputs_t in = inputs_of_row(row);
                send_inputs(in);
                send_text(ARROW);
                send_outputs(network(in, &memory, &memory));
                keep_up();
                send_line_end();
                digits = 0;
            }
        }
    }
}

bool answer_person(const char *text, length_t length)
{
    static const state_t AT_RESET = STATE_AT_RESET;

    if (length == 1 && (text[0] == 'p' || text[0] == 't' || text[0] == 'r')) {
        if (text[0] == 't') {
            carry_on(THEN_TICK);
        } else if (text[0] == 'r') {
            state = AT_RESET;
            carry_on(0);
        }
        pins_wait(DRIVE_MICROSECONDS);
        send_pins(ARROW);
        send_line_end();
        return true;
    }
    for (length_t at = 0; at < length; at++) {
        if (text[at] != '0' && text[at] != '1' && text[at] != ' ') {
            return false;
        }
        keep_up_often();
    }
    show_run(text, length);
    return true;
}
