/* A kit that computes a truth table: it follows its pins, and answers questions about its rows. */
#include "gates.h"

#include "sweep.h"

/* Puts a row on the real pins, as far as the chip can do that to itself, and reads what comes out. */
static outputs_t answer_at_pads(inputs_t levels)
{
#if PINS_CAN_FORCE_INPUTS
    pins_force_inputs(levels);
    pins_wait(1); /* The levels must pass the input synchroniser. */
    levels = pins_sample();
#endif
    pins_drive(engine_answer(levels));
    pins_wait(DRIVE_MICROSECONDS);
    const outputs_t seen = pins_read_back();
#if PINS_CAN_FORCE_INPUTS
    pins_release_inputs();
#endif
    return seen;
}

/* The request's letter says who answers: the engine (S), the pads (F), or the network itself (E). */
static outputs_t answer_row(char letter, inputs_t in)
{
#ifdef HAS_TWO_COPIES
    if (letter == 'E') {
        return network(in);
    }
#endif
    const inputs_t levels = flip_inputs(in);
    return flip_outputs(letter == 'F' ? answer_at_pads(levels) : engine_answer(levels));
}

static void send_row(char letter, uint16_t row, const uint8_t *state_bytes)
{
    (void)state_bytes; /* Gates have no state. */
    send_outputs(answer_row(letter, inputs_of_row(row)));
    keep_up();
}

bool answer_program(char letter, const uint8_t *arguments, length_t count)
{
#ifdef HAS_MORE_REQUESTS
    if (answer_more_for_program(letter, arguments, count)) {
        return true;
    }
#endif
    if ((letter == 'S' || letter == 'F' || letter == 'E') && count == 4) {
        return sweep(letter, arguments);
    }
    if (letter == 'P' && count == 0) {
        const inputs_t levels = pins_sample();
        const outputs_t seen = pins_read_back();
        send_inputs(flip_inputs(levels));
        send_outputs(flip_outputs(seen));
        return true;
    }
    return false;
}

/* Ends a line that send_inputs() has begun. Both sides as arguments could be too much for the registers. */
static void show_outputs(outputs_t out)
{
    static const IN_FLASH char ARROW[] = " -> ";

    send_text(ARROW);
    send_outputs(out);
    send_line_end();
}

/* Shows these rows of the table. It stops at any key, but not at the rest of the line ending that came with the command. */
static void show_rows(uint16_t row, uint16_t last)
{
    do {
        const inputs_t in = inputs_of_row(row);
        const outputs_t out = network(in);
        keep_up();
        send_inputs(in);
        show_outputs(out);
    } while (row++ != last && port_read() < ' ');
}

bool answer_person(const char *text, length_t length)
{
#ifdef HAS_MORE_REQUESTS
    if (answer_more_for_person(text, length)) {
        return true;
    }
#endif
    if (length == 1 && text[0] == 't') {
        show_rows(0, LAST_ROW);
        return true;
    }
    if (length == 1 && text[0] == 'p') {
        const inputs_t levels = pins_sample();
        const outputs_t seen = pins_read_back();
        send_inputs(flip_inputs(levels));
        show_outputs(flip_outputs(seen));
        return true;
    }

    uint16_t row = 0;
    uint8_t digits = 0;
    for (; length != 0; length--, text++) {
        if (*text == '0' || *text == '1') {
            row = (uint16_t)(row << 1 | (*text == '1'));
            digits++;
        } else if (*text != ' ') {
            return false;
        }
        keep_up_often();
    }
    if (digits != INPUT_COUNT) {
        return false;
    }
    show_rows(row, row);
    return true;
}
