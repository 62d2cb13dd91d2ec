/* A kit with memory: it follows its pins and its clock, and answers questions about its transitions. */
#include "machine.h"

#include "protocol.h"

/* Plenty for an output driver to charge a breadboard's wires. */
#define DRIVE_MICROSECONDS 5

enum { THEN_TICK = 1, HOLD_THE_CLOCK = 2 };

/* To a host, a state is only some bytes. */
typedef union {
    state_t state;
    uint8_t bytes[sizeof(state_t)];
} packed_t;

static state_t state_in(const uint8_t *bytes)
{
    packed_t packed;
    for (uint8_t index = 0; index < sizeof packed; index++) {
        packed.bytes[index] = bytes[index];
    }
    return engine_nearest(packed.state);
}

/* A state can be too large for the registers, and on a Mega clang misreads arguments on the stack. So those
 * functions that take one are inlined, or take its address. */
static void send_state(const state_t *sent)
{
    const packed_t packed = { *sent };
    for (uint8_t index = 0; index < sizeof packed; index++) {
        for (uint8_t bit = 0x80; bit != 0; bit >>= 1) {
            send_bit(packed.bytes[index] & bit);
        }
    }
}

static outputs_t at_the_pads(outputs_t levels)
{
    pins_drive(levels);
    pins_wait(DRIVE_MICROSECONDS);
    return pins_read_back();
}

/* What some rows would do in some state. The kit's own state has no part in it, and goes on as ever. */
static bool send_transitions(const uint8_t *arguments, bool at_pads)
{
    uint16_t row = (uint16_t)((uint16_t)arguments[0] << 8 | arguments[1]);
    const uint16_t last = (uint16_t)(row + ((uint16_t)arguments[2] << 8 | arguments[3]));
    const state_t asked = state_in(&arguments[4]);
    if (last < row || (last & ~LAST_ROW) != 0) {
        return false;
    }
    do {
        const inputs_t levels = flip_inputs(inputs_of_row(row));
        const outputs_t answer = engine_outputs(asked, levels);
        send_outputs(flip_outputs(at_pads ? at_the_pads(answer) : answer));
        keep_up();
        const state_t next = engine_next(asked, levels);
        send_state(&next);
    } while (row++ != last);
    return true;
}

__attribute__((always_inline)) static inline void go_to(state_t wanted, uint8_t flags)
{
    restart_clock(flags & HOLD_THE_CLOCK);
    state = flags & THEN_TICK ? engine_next(wanted, read_levels()) : wanted;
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
    if ((letter == 'T' || letter == 'F') && count == 4 + sizeof state) {
        return send_transitions(arguments, letter == 'F');
    }
    if (letter == 'Z' && count == 1 + sizeof state) {
        go_to(state_in(&arguments[1]), arguments[0]);
        send_state(&state);
    } else if (letter == 'Q' && count == 0) {
        send_state(&state);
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
    memory_t memory = MEMORY_AT_RESET;
    uint16_t row = 0;
    uint8_t digits = 0;
    for (; length != 0; length--, text++) {
        if (*text != ' ') {
            row = (uint16_t)(row << 1 | (*text == '1'));
            if (++digits == INPUT_COUNT || INPUT_COUNT == 0) {
                const inputs_t in = inputs_of_row(row);
                send_inputs(in);
                send_text(ARROW);
                send_outputs(network(in, &memory));
                send_line_end();
                digits = 0;
            }
        }
    }
}

bool answer_person(const char *text, length_t length)
{
    if (length == 1 && (text[0] == 'p' || text[0] == 't' || text[0] == 'r')) {
        if (text[0] == 't') {
            go_to(state, THEN_TICK);
        } else if (text[0] == 'r') {
            go_to((state_t)STATE_AT_RESET, 0);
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
