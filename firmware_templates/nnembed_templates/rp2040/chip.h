/* The RP2040 registers that more than one file needs. The rest are defined where they are used. */
#ifndef CHIP_H
#define CHIP_H

#include <stdbool.h>
#include <stdint.h>

/* The whole program is copied to SRAM, constants included. */
#define IN_FLASH

#define FLASH_START 0x10000000u
#define PORT_FLASH_BYTE(offset) (*(const char *)(FLASH_START + (offset)))

#define ALWAYS_INLINE static inline __attribute__((always_inline))

typedef volatile uint32_t Register;

#define REGISTER(address) (*(Register *)(address))

/* Most peripherals repeat at two more addresses, where a write sets or clears just the given bits.
 * SIO, the NVIC and USB's packet memory do not. */
#define SET_BITS(name, bits) (REGISTER((uintptr_t)&(name) | 0x2000) = (bits))
#define CLEAR_BITS(name, bits) (REGISTER((uintptr_t)&(name) | 0x3000) = (bits))

/* Resets. A block does not work until it is released, and cannot be released until its clock runs. */

typedef struct {
    Register held, watchdog_select, released;
} Resets;

#define RESETS ((Resets *)0x4000C000)
#define BLOCK_ADC (1u << 0)
#define BLOCK_IO_BANK0 (1u << 5)
#define BLOCK_PADS_BANK0 (1u << 8)
#define BLOCK_PIO0 (1u << 10)
#define BLOCK_PLL_SYS (1u << 12)
#define BLOCK_PLL_USB (1u << 13)
#define BLOCK_SYSINFO (1u << 19)
#define BLOCK_TIMER (1u << 21)
#define BLOCK_UART0 (1u << 22)
#define BLOCK_USB (1u << 24)

/* Puts blocks through a reset, so that nothing is left from a debugger or an earlier program. */
ALWAYS_INLINE void restart_blocks(uint32_t blocks)
{
    SET_BITS(RESETS->held, blocks);
    CLEAR_BITS(RESETS->held, blocks);
    while (~RESETS->released & blocks) {
    }
}

/* Single-cycle access to the pins, one bit each. */

typedef struct {
    Register cpu_id, in, qspi_in, reserved;
    Register out, out_set, out_clear, out_toggle;
    Register enable, enable_set, enable_clear, enable_toggle;
} Sio;

#define SIO_ADDRESS 0xD0000000
#define SIO ((Sio *)SIO_ADDRESS)

/* Which peripheral each pin belongs to, and overrides between the two. */

typedef struct {
    Register status, control;
} Gpio;

#define IO_BANK0 ((Gpio *)0x40014000)
#define GPIO_FUNCTION_UART 2u
#define GPIO_FUNCTION_SIO 5u
#define GPIO_FUNCTION_PIO0 6u
#define GPIO_FUNCTION_USB_DEBUG 8u
#define GPIO_FUNCTION_NONE 31u
#define GPIO_OUTPUT_LOW (2u << 8)
#define GPIO_OUTPUT_HIGH (3u << 8)
#define GPIO_DRIVER_OFF (2u << 12)
#define GPIO_DRIVER_ON (3u << 12)
#define GPIO_INPUT_LOW (2u << 16)
#define GPIO_INPUT_HIGH (3u << 16)

/* Each pin's electrical settings. */

#define PADS_BANK0 ((Register *)0x4001C004)
#define PAD_SCHMITT (1u << 1)
#define PAD_PULL_DOWN (1u << 2)
#define PAD_PULL_UP (1u << 3)
#define PAD_DRIVE_4MA (1u << 4)
#define PAD_INPUT_ENABLE (1u << 6)
#define PAD_OUTPUT_DISABLE (1u << 7)
#define PAD_DIGITAL (PAD_INPUT_ENABLE | PAD_DRIVE_4MA | PAD_SCHMITT) /* with no pull */

/* Programmable I/O. It is held in reset until restart_blocks(BLOCK_PIO0). */

typedef struct {
    Register clock_divider, execution_control, shift_control, address, instruction, pin_control;
} StateMachine;

typedef struct {
    Register control, fifo_status, fifo_debug, fifo_level;
    Register transmit[4], receive[4];
    Register irq, irq_force, input_sync_bypass;
    Register pad_out, pad_enable, configuration;
    Register program[32]; /* write-only */
    StateMachine machine[4];
} Pio;

#define PIO0 ((Pio *)0x50200000)
#define PIO_SIDESET_BASE_SHIFT 10 /* in pin_control */
#define PIO_IN_BASE_SHIFT 15
#define PIO_SIDESET_COUNT_SHIFT 29

/* The UART's interrupt is not enabled, but the NVIC still latches its request. USB's handler sets the same
 * latch, so one load covers both. The mask matters: the boot ROM leaves lines 15 and 16 asserted. */

#define PORT_WORK_ADDRESS 0xE000E200
#define PORT_WORK_MASK 0x00100000

ALWAYS_INLINE bool port_has_work(void)
{
    return REGISTER(PORT_WORK_ADDRESS) & PORT_WORK_MASK;
}

#endif
