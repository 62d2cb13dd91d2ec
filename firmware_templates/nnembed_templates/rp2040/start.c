/* This file leads from the boot ROM to main(). It alone runs from flash, so it calls nothing that is not
 * inlined. */
#include "runtime.h"

typedef struct {
    Register frame_control, frame_count, enable, microwire_control, slave_enable, clock_divider;
} FlashInterface;

#define SSI ((FlashInterface *)0x18000000)
#define SSI_XIP_CONTROL REGISTER(0x180000F4)
#define SSI_32_BIT_FRAMES (31u << 16)
#define SSI_COMMAND_THEN_READ (3u << 8)
#define SSI_XIP_PLAIN_READ (0x03u << 24)
#define SSI_XIP_8_BIT_COMMAND (2u << 8)
#define SSI_XIP_24_BIT_ADDRESS (6u << 2)

typedef struct {
    Register control, status, dormant, startup_delay;
} Crystal;

#define XOSC ((Crystal *)0x40024000)
#define XOSC_MHZ 12
#define XOSC_1_TO_15_MHZ 0xAA0u
#define XOSC_ENABLE (0xFABu << 12)
#define XOSC_STABLE (1u << 31)
#define XOSC_MILLISECOND 47 /* The delay is counted in units of 256 cycles. */

typedef struct {
    Register control, power_down, multiplier, dividers;
} Pll;

#define PLL_SYS ((Pll *)0x40028000)
#define PLL_USB ((Pll *)0x4002C000)
#define PLL_LOCKED (1u << 31)
#define PLL_CORE_AND_VCO (1u << 0 | 1u << 5)
#define PLL_POST_DIVIDERS (1u << 3)

typedef struct {
    Register control, divider, selected;
} Clock;

typedef struct {
    Clock outputs[4], reference, system, peripheral, usb, adc, rtc;
    Register resuscitation;
} Clocks;

#define CLOCKS ((Clocks *)0x40008000)
#define CLOCK_ENABLE (1u << 11)
#define CLOCK_UNDIVIDED (1u << 8)
#define REFERENCE_FROM_RING_OSCILLATOR 0
#define REFERENCE_FROM_CRYSTAL 2
#define SYSTEM_FROM_REFERENCE 0
#define SYSTEM_FROM_PLL 1

#define SYSTEM_MHZ (BOARD_CLOCK_HZ / 1000000)
_Static_assert(SYSTEM_MHZ * 1000000 == BOARD_CLOCK_HZ && SYSTEM_MHZ >= 63 && SYSTEM_MHZ <= 133,
               "clock_hz must be a whole number of megahertz from 63 to 133");

extern uint32_t program_in_flash[], program_start[], program_end[], zeros_start[], zeros_end[], stack_top[];
extern const uint32_t boot_vectors[];

int main(void);

/* The ROM checks this function's CRC and runs a copy of it from SRAM. Every flash chip knows the
 * plain read command, and its speed matters only until the program has been copied. */
__attribute__((section(".boot2"), used, noreturn)) void boot2(void)
{
    SSI->enable = 0;
    SSI->clock_divider = 4;
    SSI->frame_control = SSI_32_BIT_FRAMES | SSI_COMMAND_THEN_READ;
    SSI_XIP_CONTROL = SSI_XIP_PLAIN_READ | SSI_XIP_8_BIT_COMMAND | SSI_XIP_24_BIT_ADDRESS;
    SSI->frame_count = 0;
    SSI->enable = 1;

    VECTOR_TABLE = (uintptr_t)boot_vectors;
    __asm__ volatile("msr msp, %0\n bx %1" : : "r"(boot_vectors[0]), "r"(boot_vectors[1]));
    __builtin_unreachable();
}

/* Moves a glitchless multiplexer, which takes a few cycles of both clocks. */
ALWAYS_INLINE void select_clock(Clock *clock, uint32_t source)
{
    clock->control = (clock->control & ~3u) | source;
    while (clock->selected != 1u << source) {
    }
}

ALWAYS_INLINE void start_pll(Pll *pll, uint32_t multiplier, uint32_t first_divider, uint32_t second_divider)
{
    pll->control = 1; /* The PLL takes the crystal, undivided. */
    pll->multiplier = multiplier;
    CLEAR_BITS(pll->power_down, PLL_CORE_AND_VCO);
    while (!(pll->control & PLL_LOCKED)) {
    }
    pll->dividers = first_divider << 16 | second_divider << 12;
    CLEAR_BITS(pll->power_down, PLL_POST_DIVIDERS);
}

ALWAYS_INLINE void start_clocks(void)
{
    CLOCKS->resuscitation = 0;
    XOSC->control = XOSC_1_TO_15_MHZ;
    XOSC->startup_delay = 64 * XOSC_MILLISECOND; /* The crystals on some boards are slow to start. */
    SET_BITS(XOSC->control, XOSC_ENABLE);
    while (!(XOSC->status & XOSC_STABLE)) {
    }

    /* After a debugger's reset the processor may still be running from a PLL. */
    select_clock(&CLOCKS->system, SYSTEM_FROM_REFERENCE);
    select_clock(&CLOCKS->reference, REFERENCE_FROM_RING_OSCILLATOR);
    restart_blocks(BLOCK_PLL_SYS | BLOCK_PLL_USB);
    start_pll(PLL_SYS, SYSTEM_MHZ, 6, 2);
    start_pll(PLL_USB, 1200 / XOSC_MHZ, 5, 5); /* This gives 48 MHz. */

    CLOCKS->reference.divider = CLOCK_UNDIVIDED;
    CLOCKS->system.divider = CLOCK_UNDIVIDED;
    select_clock(&CLOCKS->reference, REFERENCE_FROM_CRYSTAL);
    CLOCKS->system.control = SYSTEM_FROM_REFERENCE; /* The auxiliary source is then 0, which is PLL_SYS. */
    select_clock(&CLOCKS->system, SYSTEM_FROM_PLL);
    CLOCKS->usb.divider = CLOCK_UNDIVIDED;
    CLOCKS->adc.divider = CLOCK_UNDIVIDED;
    CLOCKS->peripheral.control = CLOCK_ENABLE; /* It runs from the system clock. */
    CLOCKS->usb.control = CLOCK_ENABLE;        /* It runs from PLL_USB. */
    CLOCKS->adc.control = CLOCK_ENABLE;        /* So does this one. */
}

/* The clocks come first: on the ring oscillator, the copy would take 10 ms for each kilobyte. */
__attribute__((section(".start"), noreturn)) void reset(void)
{
    start_clocks();

    /* These are volatile so that the compiler neither calls memcpy, which is not there yet, nor inlines main. */
    const uint32_t *from = program_in_flash;
    for (volatile uint32_t *to = program_start; to < program_end; to++) {
        *to = *from++;
    }
    for (volatile uint32_t *to = zeros_start; to < zeros_end; to++) {
        *to = 0;
    }
    int (*volatile program)(void) = main;
    program();
    for (;;) {
    }
}

__attribute__((section(".start"))) void halt_on_fault(void)
{
    for (;;) {
    }
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vector_table = {stack_top, reset, halt_on_fault, halt_on_fault};
