/* Made by nnembed export (470640a0f998f56d), which will not overwrite your changes. */
/* nnembed's serial protocol, as in its own firmware. Nothing here needs changing. */
#include "nnembed_kit.h"

#include "model.h"

#if defined(__AVR__) && defined(__FLASH)
#define IN_FLASH __flash
#else
#define IN_FLASH
#endif

/* Arduino's Mbed cores have a port_read() and a port_write() of their own. */
#define port_read nnembed_read
#define port_write nnembed_write
#define port_ticks nnembed_ticks

#define REQUEST_CHARS 63
typedef uint8_t length_t;

/* What the portable core needs from a chip, apart from its pins.
 *
 * Nothing here waits for the host, because the core must keep following the pins. */

#include <stdbool.h>
#include <stdint.h>

/* The port's registers, and:
 *   IN_FLASH         qualifies a constant that must not take up RAM
 *   port_has_work()  true when port_read() should be called; one load, since the pin loop polls it */

#define PORT_LABEL_BYTES 32
#define PORT_UNIQUE_ID_BYTES 8

/* Starts the clocks and the serial port. Signal pins are left alone. */
void port_start(void);

/* Serves the serial port and returns its next byte, or -1. After -1, port_has_work() tells when to call again. */
int port_read(void);

/* Queues a byte, or returns false if there is no room yet. When nobody listens, bytes are dropped. */
bool port_write(uint8_t byte);

/* Marks the end of a reply, so that a port that gathers bytes into packets sends the last one. */
void port_flush(void);

/* Counts upward, about once a millisecond and never faster, and wraps. */
uint8_t port_ticks(void);

/* The label holds the kit's name, in memory that flashing leaves alone. */
uint8_t port_label_byte(uint8_t index);

/* Call with the same label until it returns true. */
bool port_store_label(const uint8_t label[PORT_LABEL_BYTES]);

/* All zeros on a chip that has no id. */
uint8_t port_unique_id_byte(uint8_t index);

/* One conversion, at the ADC's own resolution. */
uint16_t port_read_adc(uint8_t channel);

/* Lines in, lines out. A line that starts with ':' is a program's request; any other is a person's. */

/* Answers all that has arrived. */
void protocol_serve(void);

void send_char(char character);
void send_text(const IN_FLASH char *text);
void send_line_end(void);
void send_byte(uint8_t byte); /* as two hexadecimal digits */
void send_bit(bool bit);      /* to a person as 0 or 1; to a program packed, four to a digit */

/* The application supplies the rest. */

extern const IN_FLASH char IDENTITY[];
extern const IN_FLASH char HELP[];

/* Each returns false, having sent nothing, if it does not understand. */
bool answer_program(char letter, const uint8_t *arguments, length_t count);
bool answer_person(const char *text, length_t length);

/* Brings the outputs up to date, once. Whatever waits or takes long calls this as it goes. */
void keep_up(void);

/* Lights or releases the board's LED. False if there is none to spare. */
bool set_led(bool lit);

/* The serial protocol's framing, and the requests that every kit answers.
 *
 *     :SS L arguments *CCCC      a request: sequence number, letter, bytes in hexadecimal, checksum
 *     #SS body *CCCC             its reply
 */

#define HEAD_CHARS 4 /* :SSL */
#define TAIL_CHARS 5 /* *CCCC */

static char line[REQUEST_CHARS];
static length_t line_length;

/* Runs on from a request through its reply, so that a reply fits only the request that caused it. */
static uint16_t checksum;

/* Bits that wait to fill a digit, behind a leading 1 that counts them. Zero while a person is answered. */
static uint8_t waiting_bits;

/* CRC-16/CCITT, a byte at a time without a table. */
static void add_to_checksum(char character)
{
    uint8_t mixed = (uint8_t)(checksum >> 8) ^ (uint8_t)character;
    mixed ^= mixed >> 4;
    const uint8_t high = (uint8_t)checksum ^ (uint8_t)(mixed << 4) ^ (mixed >> 3);
    const uint8_t low = (uint8_t)(mixed << 5) ^ mixed;
    checksum = (uint16_t)((uint16_t)high << 8 | low);
}

void send_char(char character)
{
    add_to_checksum(character);
    while (!port_write((uint8_t)character)) {
        keep_up();
    }
}

void send_text(const IN_FLASH char *text)
{
    for (; *text; text++) {
        send_char(*text);
    }
}

void send_line_end(void)
{
    send_char('\r');
    send_char('\n');
}

static void send_digit(uint8_t value)
{
    send_char((char)(value < 10 ? '0' + value : 'A' - 10 + value));
}

void send_byte(uint8_t byte)
{
    send_digit(byte >> 4);
    send_digit(byte & 0x0F);
}

void send_bit(bool bit)
{
    if (waiting_bits == 0) {
        send_digit(bit);
        return;
    }
    waiting_bits = (uint8_t)(waiting_bits << 1 | bit);
    if (waiting_bits & 0x10) {
        send_digit(waiting_bits & 0x0F);
        waiting_bits = 1;
    }
}

static uint8_t digit_value(char digit)
{
    return (uint8_t)(digit <= '9' ? digit - '0' : digit - 'A' + 10);
}

static uint8_t byte_at(const char *digits)
{
    return (uint8_t)(digit_value(digits[0]) << 4 | digit_value(digits[1]));
}

static void send_label_and_id(void)
{
    for (uint8_t index = 0; index < PORT_LABEL_BYTES; index++) {
        send_byte(port_label_byte(index));
    }
    for (uint8_t index = 0; index < PORT_UNIQUE_ID_BYTES; index++) {
        send_byte(port_unique_id_byte(index));
    }
}

static bool send_body(char letter, const uint8_t *arguments, length_t count)
{
    if (letter == 'I' && count == 0) {
        send_text(IDENTITY);
        return true;
    }
    if (letter == 'N' && (count == 0 || count == PORT_LABEL_BYTES)) {
        while (count != 0 && !port_store_label(arguments)) {
            keep_up();
        }
        send_label_and_id();
        return true;
    }
    if (letter == 'L' && count == 1) {
        return set_led(arguments[0] != 0);
    }
    return answer_program(letter, arguments, count);
}

static bool request_is_intact(void)
{
    if (line_length < HEAD_CHARS + TAIL_CHARS || (line_length - HEAD_CHARS - TAIL_CHARS) % 2 != 0) {
        return false;
    }
    const char *const tail = &line[line_length - TAIL_CHARS];
    checksum = 0xFFFF;
    for (const char *at = &line[1]; at != tail; at++) {
        add_to_checksum(*at);
    }
    return tail[0] == '*' && byte_at(&tail[1]) == checksum >> 8 && byte_at(&tail[3]) == (uint8_t)checksum;
}

static void send_reply(void)
{
    /* Each byte takes the place of digits that have been read already. */
    uint8_t *const arguments = (uint8_t *)&line[HEAD_CHARS];
    const length_t count = (length_t)(line_length - HEAD_CHARS - TAIL_CHARS) / 2;
    for (length_t index = 0; index < count; index++) {
        arguments[index] = byte_at(&line[HEAD_CHARS + 2 * index]);
    }

    const uint16_t of_request = checksum;
    send_char('#');
    checksum = of_request;
    send_char(line[1]);
    send_char(line[2]);

    waiting_bits = 1;
    if (!send_body(line[3], arguments, count)) {
        send_char('!');
    }
    while (waiting_bits != 1) {
        send_bit(false);
    }
    waiting_bits = 0;

    const uint16_t of_both = checksum;
    send_char('*');
    send_byte((uint8_t)(of_both >> 8));
    send_byte((uint8_t)of_both);
    send_line_end();
}

static void answer_line(void)
{
    static const IN_FLASH char HINT[] = "Type ? for help.\r\n";

    if (line[0] == ':') {
        /* A damaged request gets no reply: even its sequence number may be wrong. */
        if (request_is_intact()) {
            keep_up();
            send_reply();
        }
    } else if (line[0] == '?') {
        send_text(HELP);
    } else if (!answer_person(line, line_length)) {
        send_text(HINT);
    }
    port_flush();
    line_length = 0;
}

static void take_char(char character)
{
    const bool ends_line = character == '\r' || character == '\n';
    if (character == ':') {
        line_length = 0; /* whatever came before was noise */
    }
    if (!ends_line && line_length < sizeof line) {
        line[line_length++] = character;
    }
    /* "?" needs no line ending, since a serial monitor may be set to send none. */
    if (line_length != 0 && (ends_line || line[0] == '?')) {
        answer_line();
    }
}

void protocol_serve(void)
{
    for (int byte = port_read(); byte >= 0; byte = port_read()) {
        take_char((char)byte);
        keep_up();
    }
}

/* What the kit says about itself: to a program, and to a person who types "?". */

const IN_FLASH char IDENTITY[] =
    "nnembed 1 kind=classifier board=arduino "
    "chip=any build=7d0881030e9e235a holds=63 in= "
    "out=D10/high,D11/high features=1 classes=2 adc=10";

const IN_FLASH char HELP[] =
    "Out: full=D10 low=D11\r\n"
    "Type 1 scaled feature (0 to 255) for the class.\r\n";

/* The parts of a kit that classifies measurements. */

#include <stdbool.h>
#include <stdint.h>

#define FEATURE_COUNT 1
#define CLASS_COUNT 2
#define NO_CLASS 0xFF

/* With sensors, every feature has an analog pin. Without, the features come over the serial line. */
#define HAS_SENSORS 0

/* One after another, each with its closing zero. */
static const IN_FLASH char CLASS_NAMES[] =
    "full\000"
    "low\000";

/* Fills in every class's score, and returns the first class that has the highest. */
uint8_t network(const uint8_t features[FEATURE_COUNT], int32_t scores[CLASS_COUNT]);

__attribute__((noinline)) void read_sensors(uint16_t readings[FEATURE_COUNT]);
void scale_readings(const uint16_t readings[FEATURE_COUNT], uint8_t features[FEATURE_COUNT]);

/* Makes that class's pin the only active one. */
void show_class(uint8_t chosen);

/* The value at each class's pad, through send_bit(). */
void send_class_pins(void);

/* From the sensors to the class pins, once. */
__attribute__((noinline)) void follow_sensors(void);

/* The classifier's parts, as the sketch and the exported model supply them. */
uint8_t network(const uint8_t features[FEATURE_COUNT], int32_t class_scores[CLASS_COUNT])
{
    return model_classify(features, class_scores);
}

void show_class(uint8_t chosen)
{
    for (int at = 0; at < CLASS_COUNT; at++) {
        write_output(at, at == chosen);
    }
}

void send_class_pins(void)
{
    for (int at = 0; at < CLASS_COUNT; at++) {
        send_bit(read_output(at));
    }
}

/* A kit that classifies: it follows its sensors, and scores whatever rows it is sent. */

/* A conversion outlasts a character, so while a host is talking the sensors are followed only this often. */
#define BUSY_REFRESH_TICKS 10

static int32_t scores[CLASS_COUNT];

static void send_word(uint16_t word)
{
    send_byte((uint8_t)(word >> 8));
    send_byte((uint8_t)word);
}

static void send_verdict(const uint8_t *features)
{
    send_byte(network(features, scores));
    for (uint8_t index = 0; index < CLASS_COUNT; index++) {
        send_word((uint16_t)((uint32_t)scores[index] >> 16));
        send_word((uint16_t)scores[index]);
    }
}

static void send_class_name(const uint8_t *features)
{
    static const IN_FLASH char ARROW[] = "-> ";

    const IN_FLASH char *name = CLASS_NAMES;
    for (uint8_t to_skip = network(features, scores); to_skip != 0; name++) {
        if (*name == '\0') {
            to_skip--;
        }
    }
    send_text(ARROW);
    send_text(name);
    send_line_end();
}

static bool is_whole_rows(length_t count, length_t row_bytes)
{
    while (count > row_bytes) {
        count = (length_t)(count - row_bytes);
    }
    return count == row_bytes;
}

#if HAS_SENSORS
void follow_sensors(void)
{
    /* Its own scores, because keep_up() may come here while others are being sent. */
    int32_t own_scores[CLASS_COUNT];
    uint16_t readings[FEATURE_COUNT];
    uint8_t features[FEATURE_COUNT];

    read_sensors(readings);
    scale_readings(readings, features);
    show_class(network(features, own_scores));
}

void keep_up(void)
{
    static uint8_t refreshed_at;

    if ((uint8_t)(port_ticks() - refreshed_at) >= BUSY_REFRESH_TICKS) {
        follow_sensors();
        refreshed_at = port_ticks();
    }
}

/* By subtraction, since an AVR cannot divide. */
static void send_decimal(uint16_t number)
{
    static const IN_FLASH uint16_t POWERS[] = { 10000, 1000, 100, 10, 1 };

    uint16_t rest = number;
    for (uint8_t place = 0; place < 5; place++) {
        char digit = '0';
        for (; rest >= POWERS[place]; digit++) {
            rest = (uint16_t)(rest - POWERS[place]);
        }
        if (number >= POWERS[place] || place == 4) {
            send_char(digit);
        }
    }
}

static void show_sensors(void)
{
    uint16_t readings[FEATURE_COUNT];
    uint8_t features[FEATURE_COUNT];

    read_sensors(readings);
    for (uint8_t index = 0; index < FEATURE_COUNT; index++) {
        send_decimal(readings[index]);
        send_char(' ');
    }
    scale_readings(readings, features);
    send_class_name(features);
}

static bool answer_about_readings(char letter, const uint8_t *arguments, length_t count)
{
    uint16_t readings[FEATURE_COUNT];
    uint8_t features[FEATURE_COUNT];

    if (letter == 'A' && count == 0) {
        read_sensors(readings);
        for (uint8_t index = 0; index < FEATURE_COUNT; index++) {
            send_word(readings[index]);
        }
        return true;
    }
    if (letter != 'R' || !is_whole_rows(count, 2 * FEATURE_COUNT)) {
        return false;
    }
    for (const uint8_t *const end = arguments + count; arguments != end;) {
        for (uint8_t index = 0; index < FEATURE_COUNT; index++, arguments += 2) {
            readings[index] = (uint16_t)((uint16_t)arguments[0] << 8 | arguments[1]);
        }
        scale_readings(readings, features);
        send_verdict(features);
    }
    return true;
}
#else
void follow_sensors(void)
{
}

void keep_up(void)
{
}
#endif

bool answer_program(char letter, const uint8_t *arguments, length_t count)
{
    if (letter == 'C' && is_whole_rows(count, FEATURE_COUNT)) {
        for (const uint8_t *row = arguments; row != arguments + count; row += FEATURE_COUNT) {
            send_verdict(row);
        }
        return true;
    }
    if (letter == 'D' && (count == 0 || count == FEATURE_COUNT)) {
        show_class(count == 0 ? NO_CLASS : network(arguments, scores));
        send_class_pins();
        return true;
    }
    if (letter == 'P' && count == 0) {
        send_class_pins();
        return true;
    }
#if HAS_SENSORS
    return answer_about_readings(letter, arguments, count);
#else
    return false;
#endif
}

bool answer_person(const char *text, length_t length)
{
#if HAS_SENSORS
    if (length == 1 && text[0] == 'p') {
        show_sensors();
        return true;
    }
#endif
    if (length == REQUEST_CHARS) {
        return false; /* the end of the line may have been lost */
    }
    uint8_t features[FEATURE_COUNT];
    length_t count = 0;
    bool in_number = false;
    for (; length != 0; length--, text++) {
        if (*text == ' ' || *text == ',') {
            in_number = false;
            continue;
        }
        const int value = (in_number ? 10 * features[--count] : 0) + (*text - '0');
        if (*text < '0' || *text > '9' || value > 255 || count == FEATURE_COUNT) {
            return false;
        }
        features[count++] = (uint8_t)value;
        in_number = true;
    }
    if (count != FEATURE_COUNT) {
        return false;
    }
    send_class_name(features);
    return true;
}

/* Arduino's API has no memory for a name and no unique id, and the LED is the sketch's own. */

uint8_t port_label_byte(uint8_t index)
{
    (void)index;
    return 0xFF;
}

bool port_store_label(const uint8_t label[PORT_LABEL_BYTES])
{
    (void)label;
    return true;
}

uint8_t port_unique_id_byte(uint8_t index)
{
    (void)index;
    return 0;
}

bool set_led(bool lit)
{
    (void)lit;
    return false;
}

void port_flush(void)
{
}
