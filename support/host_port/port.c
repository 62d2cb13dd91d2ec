/* The port for fuzzing. It is awkward on purpose: input comes in fits, and output is often full. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol.h"

static uint8_t stored_label[PORT_LABEL_BYTES];
static unsigned calls;

void port_start(void)
{
}

int port_read(void)
{
    if (++calls % 7 == 0) {
        return -1;
    }
    const int byte = getchar();
    if (byte == EOF) {
        exit(0);
    }
    return byte;
}

bool port_write(uint8_t byte)
{
    return ++calls % 11 != 0 && putchar(byte) != EOF;
}

void port_flush(void)
{
}

uint8_t port_ticks(void)
{
    return (uint8_t)++calls;
}

uint8_t port_label_byte(uint8_t index)
{
    return stored_label[index];
}

bool port_store_label(const uint8_t label[PORT_LABEL_BYTES])
{
    memcpy(stored_label, label, PORT_LABEL_BYTES);
    return true;
}

uint8_t port_unique_id_byte(uint8_t index)
{
    return index;
}

uint16_t port_read_adc(uint8_t channel)
{
    return (uint16_t)(calls * channel % 4096);
}

bool set_led(bool lit)
{
    return lit;
}
