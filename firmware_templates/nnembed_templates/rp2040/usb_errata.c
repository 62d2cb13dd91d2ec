/* This file works round two faults in the USB controller. Both workarounds watch the time instead of waiting
 * for it. */
#include "usb.h"

/* RP2040-E5. After a bus reset, a B0 or B1 chip connects only once the bus has been idle for 800
 * microseconds, and behind a busy hub it never is. So the controller is shown an idle bus for a
 * millisecond, through GP15's debug input. The pad itself is never driven.
 * The order of the register writes follows the Pico SDK's rp2040_usb_device_enumeration_fix. */

#define CHIP_REVISION (REGISTER(0x40000000) >> 28)
#define REVISION_B0_OR_B1 1
#define USB_LINE_STATE (3u << 2) /* This is zero while the host holds the bus in reset. */
#define USB_CONNECTED (1u << 16)
#define PHY_PULL_UP (1u << 1)
#define PHY_OVERRIDE_PULL_UP (1u << 2)
#define GPIO_FUNCTION_USB_DEBUG 8u
#define E5_PIN 15
#define E5_IDLE_MICROSECONDS 1000
#define E5_GIVE_UP_MICROSECONDS 5000 /* A host may send its first request 10 ms after the reset. */

static enum { E5_DONE, E5_BUS_IN_RESET, E5_FAKING_IDLE } e5_stage;
static uint32_t e5_faking_since;

void usb_errata_bus_was_reset(void)
{
    if (CHIP_REVISION == REVISION_B0_OR_B1 && e5_stage == E5_DONE) {
        e5_stage = E5_BUS_IN_RESET;
    }
}

static void fake_idle_bus(void)
{
    PADS_BANK0[E5_PIN] = PAD_DIGITAL | PAD_PULL_UP | PAD_PULL_DOWN; /* Together, the pulls keep the level. */
    SET_BITS(IO_BANK0[E5_PIN].control, GPIO_DRIVER_OFF);
    IO_BANK0[E5_PIN].control = GPIO_DRIVER_OFF | GPIO_INPUT_HIGH | GPIO_FUNCTION_USB_DEBUG;
    SET_BITS(USB->phy, PHY_PULL_UP); /* Without this, the host would see the kit unplugged. */
    SET_BITS(USB->phy_override, PHY_OVERRIDE_PULL_UP);
    USB->multiplexing = USB_TO_PINS | USB_SOFT_CONNECT;
}

static void return_to_real_bus(void)
{
    USB->multiplexing = USB_TO_PHY | USB_SOFT_CONNECT;
    CLEAR_BITS(USB->phy_override, PHY_OVERRIDE_PULL_UP);
    IO_BANK0[E5_PIN].control = GPIO_FUNCTION_NONE;
    PADS_BANK0[E5_PIN] = PAD_DIGITAL | PAD_PULL_DOWN;
}

void usb_errata_serve(void)
{
    if (e5_stage == E5_DONE) {
        return;
    }
    if (e5_stage == E5_FAKING_IDLE) {
        uint32_t elapsed = timer_microseconds() - e5_faking_since;
        if (elapsed > (USB->status & USB_CONNECTED ? E5_IDLE_MICROSECONDS : E5_GIVE_UP_MICROSECONDS)) {
            return_to_real_bus();
            e5_stage = E5_DONE;
            return;
        }
    } else if (USB->status & USB_LINE_STATE) {
        fake_idle_bus();
        e5_faking_since = timer_microseconds();
        e5_stage = E5_FAKING_IDLE;
    }
    timer_call_again_soon();
}

/* RP2040-E15. A bulk IN packet that is offered in the last 200 microseconds of a frame can lock the
 * controller up when the host is a Raspberry Pi 4. A look cannot tell just when a frame began, but
 * it was after the last look that found the frame before, and that bound errs on the safe side. */

#define FRAME_MICROSECONDS 1000
#define E15_SAFE_MICROSECONDS 790 /* This leaves time to offer the packet. */
#define E15_OVERDUE_MICROSECONDS 4000

static uint32_t e15_frame, e15_frame_began_after, e15_last_look;

static bool early_in_frame(void)
{
    uint32_t now = timer_microseconds();
    uint32_t frame = USB->frame;
    if (frame != e15_frame) {
        e15_frame = frame;
        e15_frame_began_after = e15_last_look;
    }
    e15_last_look = now;
    return now - e15_frame_began_after < E15_SAFE_MICROSECONDS;
}

bool usb_errata_may_send(uint32_t waited_microseconds)
{
    const bool is_suspended = waited_microseconds >= E15_OVERDUE_MICROSECONDS; /* Such a bus has no frames. */
    return early_in_frame() || is_suspended;
}
