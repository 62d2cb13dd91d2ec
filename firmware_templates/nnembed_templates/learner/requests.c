/* Shows and sets the weights over serial. A reply to a change is sent only once that change has been saved. */
#include "learner.h"

#define UNIT_BYTES (4 * WEIGHT_COUNT)
#define LESSON_BYTES 3 /* A lesson is a row and its target. */

/* A request works on this unit, which can be too large for the stack. It is a copy, since a lesson may come at
 * the buttons meanwhile. */
static unit_t unit;

/* A program sends and gets each weight as four bytes. */

static bool unpack_unit(const uint8_t *bytes)
{
    for (uint8_t index = 0; index < WEIGHT_COUNT; index++) {
        uint32_t word = 0;
        for (uint8_t count = 0; count < 4; count++) {
            word = word << 8 | *bytes++;
        }
        unit.weight[index] = (fixed_t)word;
        if (unit.weight[index] < -LIMIT || unit.weight[index] > LIMIT) {
            return false;
        }
    }
    return true;
}

static void send_weight(fixed_t weight)
{
    send_word((uint16_t)((uint32_t)weight >> 16));
    send_word((uint16_t)weight);
}

static void send_unit(void)
{
    for (uint8_t index = 0; index < WEIGHT_COUNT; index++) {
        send_weight(unit.weight[index]);
    }
}

/* Gives lessons to the weights in the request, and sends them back after each. The kit's own are left alone. */
static bool rehearse(const uint8_t *arguments, length_t count)
{
    if (count < UNIT_BYTES || !unpack_unit(arguments)) {
        return false;
    }
    for (length_t at = UNIT_BYTES; at + LESSON_BYTES <= count; at += LESSON_BYTES) {
        learn(&unit, (uint16_t)((uint16_t)arguments[at] << 8 | arguments[at + 1]), arguments[at + 2] != 0);
        keep_up();
        send_unit();
    }
    return true;
}

bool answer_more_for_program(char letter, const uint8_t *arguments, length_t count)
{
    if (letter == 'B' && count == 0) {
        send_controls();
        return true;
    }
    if (letter == 'T') {
        return rehearse(arguments, count);
    }
    if (count == 0 || arguments[0] >= OUTPUT_COUNT) {
        return false;
    }
    const uint8_t output = arguments[0];
    if (letter == 'O' && count == 1) {
        for (uint8_t index = 0; index < WEIGHT_COUNT; index++) {
            send_weight(STARTING_WEIGHTS[output][index]);
        }
        return true;
    }
    if (letter == 'W' && count == 1 + UNIT_BYTES && unpack_unit(&arguments[1])) {
        set_weights(output, &unit);
    } else if (letter != 'W' || count != 1) {
        return false;
    }
    save_weights();
    unit = units[output];
    send_unit();
    return true;
}

/* A person types and reads decimal numbers. */

#define DIGITS 8
static const IN_FLASH fixed_t POWERS_OF_TEN[DIGITS] = { 1, 10, 100, 1000, 10000, 100000, 1000000, 10000000 };

/* Sends a number without leading or trailing zeros. It counts down, since a chip may be unable to divide. */
static void show_number(fixed_t number)
{
    if (number < 0) {
        send_char('-');
        number = -number;
    }
    bool has_begun = false;
    for (uint8_t place = DIGITS; place-- != 0 && (number != 0 || place >= PLACES);) {
        char digit = '0';
        for (; number >= POWERS_OF_TEN[place]; number -= POWERS_OF_TEN[place]) {
            digit++;
            keep_up();
        }
        if (place == PLACES - 1) {
            send_char('.');
        }
        has_begun |= digit != '0' || place == PLACES;
        if (has_begun) {
            send_char(digit);
        }
    }
}

/* Each line is the command that would set these weights again. */
static void show_weights(void)
{
    for (uint8_t output = 0; output < OUTPUT_COUNT; output++) {
        unit = units[output];
        send_char('w');
        if (OUTPUT_COUNT > 1) {
            send_char((char)('1' + output));
        }
        for (uint8_t index = 0; index < WEIGHT_COUNT; index++) {
            send_char(' ');
            show_number(unit.weight[index]);
        }
        send_line_end();
    }
}

/* These mark what is left of the typed line. Each take_ function moves on only past what it has understood. */
static const char *rest, *rest_end;

static bool take_letter(char letter)
{
    const bool is_next = rest != rest_end && *rest == letter;
    rest += is_next;
    return is_next;
}

static bool take_word(const IN_FLASH char *word)
{
    const char *const start = rest;
    while (*word && take_letter(*word)) {
        word++;
    }
    if (*word) {
        rest = start;
    }
    return !*word;
}

static bool take_gap(void)
{
    const char *const start = rest;
    while (take_letter(' ') || take_letter(',')) {
    }
    return rest != start;
}

static bool is_at_end(void)
{
    take_gap();
    return rest == rest_end;
}

static int8_t take_digit(void)
{
    return rest != rest_end && *rest >= '0' && *rest <= '9' ? (int8_t)(*rest++ - '0') : -1;
}

/* Reads a decimal number. It returns false if there is none, or if the kit cannot hold it exactly. */
static bool take_number(fixed_t *number)
{
    const bool is_negative = !take_letter('+') && take_letter('-');
    bool has_digit = false;
    fixed_t size = 0;
    for (int8_t digit; (digit = take_digit()) >= 0; has_digit = true) {
        size = 10 * size + digit * ONE;
        if (size > LIMIT) {
            return false;
        }
    }
    if (take_letter('.')) {
        uint8_t place = PLACES;
        for (int8_t digit; (digit = take_digit()) >= 0; has_digit = true) {
            if (place != 0) {
                size += digit * POWERS_OF_TEN[--place];
            } else if (digit != 0) {
                return false;
            }
        }
    }
    *number = is_negative ? -size : size;
    return has_digit;
}

/* Reads so many 0s and 1s. A value on paper may be -1, which is 0 at the buttons. */
static bool take_bits(uint8_t count, uint16_t *bits)
{
    static const IN_FLASH char MINUS_ONE[] = "-1";

    for (*bits = 0; count != 0; count--) {
        take_gap();
        const bool is_high = take_letter('1');
        if (!is_high && !take_letter('0') && !take_word(MINUS_ONE)) {
            return false;
        }
        *bits = (uint16_t)(*bits << 1 | is_high);
    }
    return true;
}

static bool take_weights(void)
{
    const int8_t output = OUTPUT_COUNT > 1 ? take_digit() - 1 : 0;
    for (uint8_t index = 0; index < WEIGHT_COUNT; index++) {
        keep_up();
        if (!take_gap() || !take_number(&unit.weight[index])) {
            return false;
        }
    }
    if (!is_at_end() || output < 0 || output >= OUTPUT_COUNT) {
        return false;
    }
    set_weights((uint8_t)output, &unit);
    return true;
}

static bool take_lesson(void)
{
    uint16_t row, targets;
    if (!take_bits(INPUT_COUNT, &row) || !take_bits(OUTPUT_COUNT, &targets) || !is_at_end()) {
        return false;
    }
    teach(row, (uint8_t)targets);
    return true;
}

bool answer_more_for_person(const char *text, length_t length)
{
    static const IN_FLASH char TEACH[] = "teach", FORGET[] = "forget";

    rest = text;
    rest_end = text + length;
    while (rest_end != rest && rest_end[-1] == ' ') {
        rest_end--;
    }
    if (length == LINE_BYTES) {
        return false; /* The line may have been cut short. */
    }
    if (take_letter('w')) {
        if (rest != rest_end && !take_weights()) {
            return false;
        }
    } else if (take_word(TEACH)) {
        if (!take_lesson()) {
            return false;
        }
    } else if (take_word(FORGET) && is_at_end()) {
        forget();
    } else {
        return false;
    }
    save_weights();
    show_weights();
    return true;
}
