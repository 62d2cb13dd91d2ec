/* This file runs the USB controller as a full-speed device, with one buffer for each endpoint. */
#include "usb.h"

#define USB_ENABLE (1u << 0)
#define USB_PULL_UP (1u << 16)
#define USB_REPORT_CONTROL_BUFFERS (1u << 29)
#define USB_FORCE_VBUS_DETECT (1u << 2 | 1u << 3)
#define USB_SETUP_RECEIVED (1u << 17)
#define USB_BUS_RESET (1u << 19)
#define USB_ON_BUFFER_DONE (1u << 4)
#define USB_ON_BUS_RESET (1u << 12)
#define USB_ON_SETUP (1u << 16)

#define ENDPOINT_ENABLE (1u << 31 | 1u << 29) /* The second bit has each buffer reported. */
#define ENDPOINT_BULK (2u << 26)
#define ENDPOINT_INTERRUPT (3u << 26)

uint8_t usb_configuration, usb_data1;

void usb_start(void)
{
    restart_blocks(BLOCK_USB | BLOCK_SYSINFO);
    for (uint32_t offset = 0; offset < USB_MEMORY_BYTES; offset += 4) {
        REGISTER((uintptr_t)USB_MEMORY + offset) = 0;
    }
    USB->multiplexing = USB_TO_PHY | USB_SOFT_CONNECT;
    USB->power = USB_FORCE_VBUS_DETECT; /* The Pico does not wire VBUS to the controller. */
    USB->main_control = USB_ENABLE;
    USB->control = USB_REPORT_CONTROL_BUFFERS;
    USB->interrupt_enable = USB_ON_BUFFER_DONE | USB_ON_BUS_RESET | USB_ON_SETUP;
    SET_BITS(USB->control, USB_PULL_UP); /* This comes last, since it is what the host notices. */
}

/* Hands a buffer to the controller: a packet to send, or room for one to arrive. */
void usb_offer(uint32_t buffer, uint32_t length)
{
    uint32_t control = length | (buffer & 1 ? 0 : BUFFER_FULL) | (usb_data1 >> buffer & 1 ? BUFFER_DATA1 : 0);
    usb_data1 ^= 1u << buffer;
    USB_MEMORY->buffer_control[buffer] = control;
    /* The controller's clock is slower, and it could otherwise see AVAILABLE beside stale bits. */
    __asm__ volatile(".rept 12\n nop\n .endr" : : : "memory");
    USB_MEMORY->buffer_control[buffer] = control | BUFFER_AVAILABLE;
}

/* Takes a buffer back, lifts any halt, and starts again at DATA0. */
void usb_restart_endpoint(uint32_t buffer)
{
    USB_MEMORY->buffer_control[buffer] = 0;
    USB->buffers_done = 1u << buffer;
    usb_data1 &= ~(1u << buffer);
    usb_serial_restart(buffer);
}

static void configure_endpoint(uint32_t buffer, uint32_t type)
{
    uint32_t offset = (uintptr_t)&USB_MEMORY->packets[buffer] - (uintptr_t)USB_MEMORY;
    USB_MEMORY->endpoint_control[buffer] = usb_configuration ? ENDPOINT_ENABLE | type | offset : 0;
    usb_restart_endpoint(buffer);
}

void usb_configure(uint8_t configuration)
{
    usb_configuration = configuration;
    usb_serial_set_terminal_ready(false);
    configure_endpoint(NOTIFY_IN, ENDPOINT_INTERRUPT);
    configure_endpoint(SERIAL_IN, ENDPOINT_BULK);
    configure_endpoint(SERIAL_OUT, ENDPOINT_BULK);
}

void usb_serve(void)
{
    /* Status is read first and acted on last, so that whatever finished before it is handled before it. */
    uint32_t status = USB->status;
    uint32_t done = USB->buffers_done;
    USB->buffers_done = done;
    for (uint32_t buffer = 0; done; buffer++, done >>= 1) {
        if (done & 1) {
            (buffer <= CONTROL_OUT ? usb_control_done : usb_serial_done)(buffer);
        }
    }
    if (status & USB_BUS_RESET) {
        USB->status = USB_BUS_RESET;
        USB->address = 0;
        usb_restart_endpoint(CONTROL_IN);
        usb_restart_endpoint(CONTROL_OUT);
        usb_configure(0);
        usb_errata_bus_was_reset();
    }
    if (status & USB_SETUP_RECEIVED) {
        USB->status = USB_SETUP_RECEIVED;
        usb_control_setup();
    }
    usb_errata_serve();
    usb_serial_serve();
}
