/* A "chip" whose serial port is this computer's standard input and output. */
#ifndef CHIP_H
#define CHIP_H

#include <stdbool.h>

#define IN_FLASH

static inline bool port_has_work(void)
{
    return true;
}

#endif
