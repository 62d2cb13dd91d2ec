/* A kit that runs a spiking network. With a clock, it steps at each tick, and lights the class of each take.
 *
 * A host or a person may send a take too. That has a state of its own, so neither take disturbs the other. */
#include "classifier.h"
#include "inspection.h"
#include "protocol.h"
#include "replies.h"
#include "sampler.h"
#include "sensor.h"

static void send_long(uint32_t number)
{
    send_word((uint16_t)(number >> 16));
    send_word((uint16_t)number);
}

static void send_row(const uint8_t *row, uint16_t count)
{
    for (uint16_t at = 0; at < count; at++) {
        send_bit(row[at / 8] >> at % 8 & 1);
    }
}

#if HAS_CLOCK
static network_state_t live;
static uint32_t live_steps;  /* The present take has had so many. */
static uint32_t live_rows;   /* So many have been taken since the start. It wraps. */
static uint32_t live_digest; /* The end of every take since the start is folded into this. */
static uint8_t live_class;   /* This is the last take's, or NO_CLASS. */
static uint16_t held_rows;   /* The pins show the host's class for so many more ticks. */

static uint32_t digest_with_live_take(void)
{
    uint32_t digest = fold_neurons(live_digest, &live);
    for (uint8_t at = 0; at < CLASS_COUNT; at++) {
        digest = fold(digest, (uint32_t)live.totals[at]);
    }
    return digest;
}

static void end_live_take(uint8_t chosen)
{
    live_class = chosen;
    if (held_rows == 0) {
        show_class(chosen);
    }
    if (chosen != NO_CLASS) {
        live_digest = digest_with_live_take();
    }
    network_start(&live);
    live_steps = 0;
}

void take_row(const int16_t *row)
{
    live_rows++;
    if (held_rows != 0 && --held_rows == 0) {
        show_class(live_class);
    }
    network_step(&live, (const uint8_t *)row);
    if (++live_steps == TAKE_STEPS) {
        end_live_take(network_class(&live));
    }
}

void take_gap(void)
{
    end_live_take(NO_CLASS);
}

/* Takes every row that is waiting, so that the whole queue is free for the next piece of the host's work. */
static void catch_up(void)
{
    uint32_t before;
    do {
        before = live_rows;
        keep_up();
    } while (live_rows != before);
}

static void send_input_pins(void)
{
    int16_t row[(ROW_BYTES + 1) / 2];
    sensor_read(row);
    send_row((const uint8_t *)row, INPUT_COUNT);
}

static void send_status(void)
{
    /* Rows go on coming while a reply is sent, so all of it is worked out first. */
    const uint32_t rows = live_rows, digest = digest_with_live_take();
    const uint8_t chosen = live_class;
    send_word(sampler_status().lost);
    send_long(rows);
    send_byte(chosen);
    send_long(digest);
}

static bool answer_about_pins(char letter, const uint8_t *arguments, length_t count)
{
    if (letter == 'S' && count == 0) {
        send_status();
    } else if (letter == 'A' && count == 0) {
        send_input_pins();
    } else if (letter == 'D' && count <= 1) {
        held_rows = count == 0 ? 0 : HOLD_ROWS;
        show_class(count == 0 ? live_class : arguments[0]);
        send_class_pins();
    } else if (letter == 'P' && count == 0) {
        send_class_pins();
    } else {
        return false;
    }
    return true;
}

static void tell_of_pins(void)
{
    static const IN_FLASH char NO_TAKE_YET[] = "No take has ended yet.\r\n";

    const uint8_t chosen = live_class;
    send_input_pins();
    send_char(' ');
    if (chosen == NO_CLASS) {
        send_text(NO_TAKE_YET);
    } else {
        send_choice_by_name(chosen);
    }
}
#else
void take_gap(void)
{
}

static void catch_up(void)
{
}
#endif

static network_state_t asked;
static bool has_asked_take; /* A reset clears this, and so shows the host that its take is lost. */
static uint32_t asked_steps;
static uint32_t asked_digest; /* The neurons are folded into this after every step. */
static uint8_t asked_spikes[MOST_ROWS * SPIKE_BYTES + 1]; /* The last request's steps gave these. */

static void start_asked_take(void)
{
    catch_up();
    network_start(&asked);
    has_asked_take = true;
    asked_steps = asked_digest = 0;
}

static void step_asked_take(const uint8_t *row, uint8_t *spikes)
{
    catch_up();
    network_step(&asked, row);
    asked_steps++;
    asked_digest = fold_neurons(asked_digest, &asked);
    pack_spikes(&asked, spikes);
}

static void send_progress(void)
{
    send_byte(has_asked_take);
    send_long(asked_steps);
    send_long(asked_digest);
}

static uint16_t word_at(const uint8_t *bytes)
{
    return (uint16_t)((uint16_t)bytes[0] << 8 | bytes[1]);
}

static uint32_t long_at(const uint8_t *bytes)
{
    return (uint32_t)word_at(bytes) << 16 | word_at(bytes + 2);
}

/* Steps with the rows if they are the next. A repeated request so gets the same spikes, and steps nothing. */
__attribute__((noinline)) static void answer_rows(const uint8_t *arguments, const uint8_t *end)
{
    const bool are_next = has_asked_take && long_at(arguments) == asked_steps;
    uint8_t *spikes = asked_spikes;
    for (const uint8_t *row = arguments + 4; row != end; row += ROW_BYTES) {
        if (are_next) {
            step_asked_take(row, spikes);
        }
        for (const uint8_t *const last = spikes + SPIKE_BYTES; spikes != last; spikes++) {
            send_byte(*spikes);
        }
    }
    send_progress();
}

__attribute__((noinline)) static void send_verdict(void)
{
    send_byte(network_class(&asked));
    for (uint8_t at = 0; at < CLASS_COUNT; at++) {
        send_long((uint32_t)((uint64_t)asked.totals[at] >> 32));
        send_long((uint32_t)asked.totals[at]);
    }
    send_progress();
}

__attribute__((noinline)) static void set_potentials(const uint8_t *arguments, const uint8_t *end)
{
    uint16_t neuron = word_at(arguments);
    for (arguments += 2; arguments != end && neuron < NEURON_COUNT; arguments += 4) {
        *number_of(&asked, neuron++, true) = (number_t)long_at(arguments);
        keep_up();
    }
}

__attribute__((noinline)) static void send_neurons(uint16_t neuron, uint8_t count)
{
    for (; count != 0 && neuron < NEURON_COUNT; count--, neuron++) {
        send_long((uint32_t)*number_of(&asked, neuron, false));
        send_long((uint32_t)*number_of(&asked, neuron, true));
    }
    send_progress();
}

/* Sends, for each source, the digest of a new take in which only that source's weights have been added. */
__attribute__((noinline)) static void send_weight_digests(uint16_t source, uint8_t count)
{
    for (; count != 0; count--, source++) {
        start_asked_take();
        add_weights_of(&asked, source);
        send_long(fold_neurons(0, &asked));
    }
}

bool answer_program(char letter, const uint8_t *arguments, length_t count)
{
    if (letter == 'R' && count == 0) {
        start_asked_take();
    } else if (letter == 'W' && count > 4 && count <= 4 + MOST_ROWS * ROW_BYTES &&
               is_whole_rows((length_t)(count - 4), ROW_BYTES)) {
        answer_rows(arguments, arguments + count);
    } else if (letter == 'V' && count == 0) {
        send_verdict();
    } else if (letter == 'Z' && count % 4 == 2) {
        set_potentials(arguments, arguments + count);
    } else if (letter == 'U' && count == 3) {
        send_neurons(word_at(arguments), arguments[2]);
    } else if (letter == 'X' && count == 3) {
        send_weight_digests(word_at(arguments), arguments[2]);
    } else {
#if HAS_CLOCK
        return answer_about_pins(letter, arguments, count);
#else
        return false;
#endif
    }
    return true;
}

/* Reads a 0 or a 1 for each input. It returns false if the text is anything else. */
static bool read_typed_row(const char *text, const char *end, uint8_t row[ROW_BYTES])
{
    uint16_t input = 0;
    for (; text != end; text++) {
        if (*text == ' ' || *text == ',') {
            continue;
        }
        if ((*text != '0' && *text != '1') || input == INPUT_COUNT) {
            return false;
        }
        row[input / 8] = (uint8_t)((input % 8 == 0 ? 0 : row[input / 8]) | (*text - '0') << input % 8);
        input++;
    }
    return input == INPUT_COUNT;
}

bool answer_person(const char *text, length_t length)
{
    static const IN_FLASH char NEW_TAKE[] = "A new take begins.\r\n";
    static uint8_t row[ROW_BYTES];

#if HAS_CLOCK
    if (length == 1 && text[0] == 'p') {
        tell_of_pins();
        return true;
    }
#endif
    if (length == 1 && text[0] == 'r') {
        start_asked_take();
        send_text(NEW_TAKE);
        return true;
    }
    if (length == LINE_BYTES || !read_typed_row(text, text + length, row)) { /* A full line may have lost its end. */
        return false;
    }
    if (!has_asked_take) {
        start_asked_take();
    }
    step_asked_take(row, asked_spikes);
    const uint8_t *spikes = asked_spikes;
    for (const IN_FLASH uint16_t *size = SPIKING_LAYERS; *size != 0; spikes += (*size++ + 7) / 8) {
        send_row(spikes, *size);
        send_char(' ');
    }
    send_choice_by_name(network_class(&asked));
    return true;
}
