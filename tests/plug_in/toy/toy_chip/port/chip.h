#ifndef CHIP_H
#define CHIP_H

#include <stdint.h>

#define IN_FLASH
#define IO ((volatile struct { uint32_t levels, outputs, driven, serial, waiting, ticks; } *)0x10000)
#define port_has_work() (IO->waiting != 0)

#endif
