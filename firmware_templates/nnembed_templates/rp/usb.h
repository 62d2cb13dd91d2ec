/* This file has the USB controller's registers, and what the files of the USB port ask of each other. */
#ifndef USB_H
#define USB_H

#include "runtime.h"

typedef struct {
    Register address, host_only[15], main_control, frame_write, frame, control, status, host_endpoints;
    Register buffers_done, unused[3], stall_arm, more_unused[2], multiplexing, power, phy, phy_override;
    Register phy_trim, reserved, raised, interrupt_enable;
} UsbController;

#define USB ((UsbController *)USB_ADDRESS)

/* The controller numbers its buffers by endpoint, IN (to the host) before OUT. */
enum { CONTROL_IN, CONTROL_OUT, NOTIFY_IN, SERIAL_IN = 4, SERIAL_OUT, USB_BUFFERS };

#define USB_PACKET_BYTES 64

typedef union {
    uint8_t bytes[USB_PACKET_BYTES];
    uint32_t words[USB_PACKET_BYTES / 4];
} UsbPacket;

typedef struct {
    uint8_t type, request;
    uint16_t value, index, length;
} UsbSetup;

/* The processor shares this memory with the controller. */
typedef volatile struct {
    union {
        UsbSetup setup;
        uint32_t endpoint_control[32]; /* Each buffer has one, but for those of endpoint 0. */
    };
    uint32_t buffer_control[32];
    UsbPacket control_packet, reserved;
    UsbPacket packets[USB_BUFFERS]; /* The other endpoints have one for each buffer. */
} UsbMemory;

#define USB_MEMORY ((UsbMemory *)USB_MEMORY_ADDRESS)
#define USB_MEMORY_BYTES 4096

#define BUFFER_LENGTH 0x3FFu
#define BUFFER_AVAILABLE (1u << 10)
#define BUFFER_STALL (1u << 11)
#define BUFFER_DATA1 (1u << 13)
#define BUFFER_FULL (1u << 15)

#define USB_TO_PHY (1u << 0)
#define USB_TO_PINS (1u << 2)
#define USB_SOFT_CONNECT (1u << 3)

/* usb_device.c */
void usb_offer(uint32_t buffer, uint32_t length);
void usb_restart_endpoint(uint32_t buffer);
void usb_configure(uint8_t configuration);
extern uint8_t usb_configuration;
extern uint8_t usb_data1; /* A bit is set for each buffer whose next packet is DATA1. */

/* usb_control.c */
void usb_control_setup(void);
void usb_control_done(uint32_t buffer);

/* usb_descriptors.c */
/* It returns the length, or 0 if there is no such descriptor. */
uint32_t usb_descriptor(uint32_t type_and_index, const uint8_t **bytes);

/* usb_serial.c */
void usb_serial_set_terminal_ready(bool ready);
void usb_serial_restart(uint32_t buffer);
void usb_serial_done(uint32_t buffer);
void usb_serial_serve(void);

/* Each chip has its own usb_errata.c. */
void usb_errata_bus_was_reset(void);
void usb_errata_serve(void);
bool usb_errata_may_send(uint32_t waited_microseconds);

#endif
