/* The kit reads lines and answers them. One that starts with ':' is a program's request; any other is a person's. */
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include "board.h"
#include "port.h"

/* This much of a line is kept. A request's digits take half the room, so a long one does not need it all. */
#define LINE_BYTES (REQUEST_CHARS < 500 ? REQUEST_CHARS : REQUEST_CHARS / 2 + 2)

/* Answers all that has arrived. */
void protocol_serve(void);

void send_char(char character);
void send_text(const IN_FLASH char *text);
void send_line_end(void);
void send_byte(uint8_t byte); /* It goes as two hexadecimal digits. */
void send_word(uint16_t word);
void send_bit(bool bit);      /* A person gets 0 or 1. A program gets four bits packed into each digit. */

/* The application supplies the rest. */

extern const IN_FLASH char IDENTITY[];
extern const IN_FLASH char HELP[];

/* Each returns false, having sent nothing, if it does not understand. */
bool answer_program(char letter, const uint8_t *arguments, length_t count);
bool answer_person(const char *text, length_t length);

/* Brings the outputs up to date, once. Whatever waits or takes long calls this as it goes. */
void keep_up(void);

#ifdef KEEPS_UP_OFTEN
#define keep_up_often() keep_up()
#else
#define keep_up_often() ((void)0)
#endif

/* Lights or releases the board's LED. It returns false if there is none to spare. */
bool set_led(bool lit);

#endif
