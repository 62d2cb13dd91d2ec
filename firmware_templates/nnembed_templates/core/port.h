/* What the portable core needs from a chip, apart from its pins.
 *
 * Nothing here waits for the host, because the core must keep following the pins. */
#ifndef PORT_H
#define PORT_H

#include <stdbool.h>
#include <stdint.h>

/* chip.h has the port's registers, and these:
 *   IN_FLASH         qualifies a constant that must not take up RAM
 *   PORT_FLASH_BYTE  reads the image at an offset, where a chip can
 *   port_has_work()  tells when to call port_read(); it is one load, since the pin loop polls it */
#include "chip.h"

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

/* Stores the label. Call it with the same label until it returns true. */
bool port_store_label(const uint8_t label[PORT_LABEL_BYTES]);

/* Returns one byte of the chip's unique id, or 0 if the chip has none. */
uint8_t port_unique_id_byte(uint8_t index);

/* Returns one conversion, at the ADC's own resolution. */
uint16_t port_read_adc(uint8_t channel);

#endif
