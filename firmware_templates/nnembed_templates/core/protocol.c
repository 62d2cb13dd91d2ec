/* The serial protocol's framing, and the requests that every kit answers.
 *
 *     :SS L arguments *CCCC      a request: sequence number, letter, bytes in hexadecimal, checksum
 *     #SS body *CCCC             its reply
 */
#include "protocol.h"

#define HEAD_CHARS 4 /* :SSL */
#define CHECKSUM_CHARS 4

#define ONE_COPY __attribute__((noinline)) /* Inlining these costs an AVR much flash, and saves little time. */

/* A person's line is kept as it is. After a request's head, each pair of digits is kept as one byte. */
static char line[LINE_BYTES];
static length_t line_length; /* This counts characters, but not a request's star. */
static length_t star_at;     /* This is 0 until the star has come. */
#define PLACE_OF(character) (HEAD_CHARS / 2 + (character) / 2)

/* The checksum runs on from a request through its reply, so that a reply fits only the request that caused it. */
static uint16_t checksum;

/* These bits wait to fill a digit, behind a leading 1 that counts them. It is 0 while a person is answered. */
static uint8_t waiting_bits;

/* The checksum is CRC-16/CCITT, worked out a byte at a time without a table. */
ONE_COPY static void add_to_checksum(char character)
{
    uint8_t mixed = (uint8_t)(checksum >> 8) ^ (uint8_t)character;
    mixed ^= mixed >> 4;
    const uint8_t high = (uint8_t)checksum ^ (uint8_t)(mixed << 4) ^ (mixed >> 3);
    const uint8_t low = (uint8_t)(mixed << 5) ^ mixed;
    checksum = (uint16_t)((uint16_t)high << 8 | low);
    keep_up_often(); /* Every character that comes or goes passes through here. */
}

void send_char(char character)
{
    add_to_checksum(character);
    while (!port_write((uint8_t)character)) {
        keep_up();
    }
}

ONE_COPY void send_text(const IN_FLASH char *text)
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

ONE_COPY void send_byte(uint8_t byte)
{
    send_digit(byte >> 4);
    send_digit(byte & 0x0F);
}

void send_word(uint16_t word)
{
    send_byte((uint8_t)(word >> 8));
    send_byte((uint8_t)word);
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
#ifdef PORT_FLASH_BYTE
    /* Shows the host that the image is whole. A bootloader may have changed the first 256 bytes. */
    if (letter == 'K' && count == 2) {
        const uint16_t of_reply = checksum;
        checksum = 0;
        for (uint16_t at = (uint16_t)((uint16_t)arguments[0] << 8 | arguments[1]); at > 255; at--) {
            add_to_checksum(PORT_FLASH_BYTE(at));
        }
        const uint16_t of_flash = checksum;
        checksum = of_reply;
        send_word(of_flash);
        return true;
    }
#endif
    if (letter == 'L' && count == 1) {
        return set_led(arguments[0] != 0);
    }
    return answer_program(letter, arguments, count);
}

static bool request_is_intact(void)
{
    const uint8_t *const tail = (const uint8_t *)&line[PLACE_OF(star_at)];
    return star_at >= HEAD_CHARS && star_at % 2 == 0 && line_length == (length_t)(star_at + CHECKSUM_CHARS) &&
           tail[0] == checksum >> 8 && tail[1] == (uint8_t)checksum;
}

static void send_reply(void)
{
    const uint16_t of_request = checksum;
    send_char('#');
    checksum = of_request;
    send_char(line[1]);
    send_char(line[2]);

    waiting_bits = 1;
    if (!send_body(line[3], (const uint8_t *)&line[HEAD_CHARS], (length_t)(star_at - HEAD_CHARS) / 2)) {
        send_char('!');
    }
    while (waiting_bits != 1) {
        send_bit(false);
    }
    waiting_bits = 0;

    const uint16_t of_both = checksum;
    send_char('*');
    send_word(of_both);
    send_line_end();
}

ONE_COPY static void answer_line(void)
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

static void keep_char(char character)
{
    length_t at = line_length;
    if (at != 0 && line[0] == ':') {
        if (star_at == 0) {
            if (character == '*') {
                star_at = at;
                return;
            }
            add_to_checksum(character);
        }
        if (at >= HEAD_CHARS) {
            at = PLACE_OF(at);
            character = (char)((uint8_t)line[at] << 4 | digit_value(character));
        }
    }
    line[at] = character;
    line_length++;
}

static void take_char(char character)
{
    const bool ends_line = character == '\r' || character == '\n';
    if (character == ':') {
        line_length = star_at = 0; /* Whatever came before was noise. */
        checksum = 0xFFFF;
    }
    if (!ends_line && (line_length < LINE_BYTES || (line[0] == ':' && line_length < REQUEST_CHARS))) {
        keep_char(character);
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
