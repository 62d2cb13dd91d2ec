/* These registers are alike on all chips of the RP family, and more than one file needs them. The rest are
 * defined where they are used. registers.h says where this chip has each block. */
#ifndef CHIP_H
#define CHIP_H

#include <stdbool.h>
#include <stdint.h>

#include "registers.h"

/* The whole program is copied to SRAM, constants included. */
#define IN_FLASH

#define FLASH_START 0x10000000u
#define PORT_FLASH_BYTE(offset) (*(const char *)(FLASH_START + (offset)))

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#define REGISTER(address) (*(Register *)(address))

/* Most peripherals repeat at two more addresses, where a write sets or clears just the given bits.
 * SIO, the NVIC and USB's packet memory do not. */
#define SET_BITS(name, bits) (REGISTER((uintptr_t)&(name) | 0x2000) = (bits))
#define CLEAR_BITS(name, bits) (REGISTER((uintptr_t)&(name) | 0x3000) = (bits))

/* A block does not work until it is released, and cannot be released until its clock runs. */

typedef struct {
    Register held, watchdog_select, released;
} Resets;

#define RESETS ((Resets *)RESETS_ADDRESS)

/* Puts blocks through a reset, so that nothing is left from a debugger or an earlier program. */
ALWAYS_INLINE void restart_blocks(uint32_t blocks)
{
    SET_BITS(RESETS->held, blocks);
    CLEAR_BITS(RESETS->held, blocks);
    while (~RESETS->released & blocks) {
    }
}

/* SIO reads or writes all the pins in a single cycle, with one bit for each. */

#define SIO ((Sio *)SIO_ADDRESS)

/* IO_BANK0 says which peripheral each pin belongs to, and can override the signals between the two. */

typedef struct {
    Register status, control;
} Gpio;

#define IO_BANK0 ((Gpio *)IO_BANK0_ADDRESS)
#define GPIO_FUNCTION_UART 2u
#define GPIO_FUNCTION_SIO 5u
#define GPIO_FUNCTION_PIO0 6u
#define GPIO_FUNCTION_NONE 31u
#define GPIO_OUTPUT_LOW (2u << GPIO_OUTPUT_SHIFT)
#define GPIO_OUTPUT_HIGH (3u << GPIO_OUTPUT_SHIFT)
#define GPIO_DRIVER_OFF (2u << GPIO_DRIVER_SHIFT)
#define GPIO_DRIVER_ON (3u << GPIO_DRIVER_SHIFT)
#define GPIO_INPUT_LOW (2u << 16)
#define GPIO_INPUT_HIGH (3u << 16)

/* PADS_BANK0 holds each pin's electrical settings. */

#define PADS_BANK0 ((Register *)(PADS_BANK0_ADDRESS + 4))
#define PAD_SCHMITT (1u << 1)
#define PAD_PULL_DOWN (1u << 2)
#define PAD_PULL_UP (1u << 3)
#define PAD_DRIVE_4MA (1u << 4)
#define PAD_INPUT_ENABLE (1u << 6)
#define PAD_OUTPUT_DISABLE (1u << 7)
#define PAD_DIGITAL (PAD_INPUT_ENABLE | PAD_DRIVE_4MA | PAD_SCHMITT) /* It has no pull. */

/* The programmable I/O block is held in reset until restart_blocks(BLOCK_PIO0). */

typedef struct {
    Register clock_divider, execution_control, shift_control, address, instruction, pin_control;
} StateMachine;

typedef struct {
    Register control, fifo_status, fifo_debug, fifo_level;
    Register transmit[4], receive[4];
    Register irq, irq_force, input_sync_bypass;
    Register pad_out, pad_enable, configuration;
    Register program[32]; /* The program cannot be read back. */
    StateMachine machine[4];
} Pio;

#define PIO0 ((Pio *)PIO0_ADDRESS)
#define PIO_SIDESET_BASE_SHIFT 10 /* These three are fields of pin_control. */
#define PIO_IN_BASE_SHIFT 15
#define PIO_SIDESET_COUNT_SHIFT 29

/* The UART's interrupt is not enabled, but the NVIC still latches its request. USB's handler sets the same
 * latch, so one load covers both. */
ALWAYS_INLINE bool port_has_work(void)
{
    return REGISTER(PORT_WORK_ADDRESS) & PORT_WORK_MASK;
}

#endif
