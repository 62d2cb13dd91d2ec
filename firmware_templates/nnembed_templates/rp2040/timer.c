/* The timer counts microseconds, and its alarm stands in for every wait. */
#include "runtime.h"

typedef struct {
    Register latched[4], alarm[4], armed, high, low, debug_pause, pause, raised, interrupt_enable;
} Timer;

#define TIMER ((Timer *)0x40054000)
#define TIMER_ALARM_0 1u

#define WATCHDOG_TICK REGISTER(0x4005802C)
#define TICK_ENABLE (1u << 9)
#define TICK_CRYSTAL_CYCLES 12

void timer_start(void)
{
    WATCHDOG_TICK = TICK_ENABLE | TICK_CRYSTAL_CYCLES;
    restart_blocks(BLOCK_TIMER);
    TIMER->interrupt_enable = TIMER_ALARM_0;
}

uint32_t timer_microseconds(void)
{
    return TIMER->low;
}

void timer_call_again_soon(void)
{
    if (!(TIMER->armed & TIMER_ALARM_0)) {
        TIMER->alarm[0] = TIMER->low + 200;
    }
}

void timer_acknowledge(void)
{
    TIMER->raised = TIMER_ALARM_0;
}

uint8_t port_ticks(void)
{
    return (uint8_t)(TIMER->low >> 10);
}
