/* This file moves the bytes of the USB serial port. */
#include "usb.h"

/* A full packet does not end a transfer, so the host would wait for more. Short ones always do. */
#define OUTBOX_BYTES (USB_PACKET_BYTES - 1)

/* A host that leaves a packet for this long has stopped reading, and loses what follows. */
#define HOST_TIMEOUT_MICROSECONDS 500000

static struct {
    uint32_t next, length; /* The bytes stay in the controller's buffer, which is offered again once read. */
} inbox;

/* Bytes gather here while the controller holds the packet before. */
static struct {
    uint32_t length;
    bool terminal_ready, closed, in_flight, neglected;
    uint32_t sent_at, waiting_since;
    UsbPacket packet;
} outbox;

static void empty_outbox(void)
{
    outbox.length = 0;
    outbox.closed = false;
}

void usb_serial_set_terminal_ready(bool ready)
{
    outbox.terminal_ready = ready;
    if (!ready) {
        empty_outbox();
    }
}

static void await_packet(void)
{
    inbox.next = inbox.length = 0;
    if (usb_configuration) {
        usb_offer(SERIAL_OUT, USB_PACKET_BYTES);
    }
}

void usb_serial_restart(uint32_t buffer)
{
    if (buffer == SERIAL_OUT) {
        await_packet();
    } else if (buffer == SERIAL_IN) {
        outbox.in_flight = outbox.neglected = false;
    }
}

void usb_serial_done(uint32_t buffer)
{
    if (buffer == SERIAL_OUT) {
        inbox.length = USB_MEMORY->buffer_control[SERIAL_OUT] & BUFFER_LENGTH;
        if (inbox.length == 0) {
            await_packet();
        }
    } else {
        outbox.in_flight = outbox.neglected = false;
        outbox.waiting_since = timer_microseconds();
    }
}

void usb_serial_serve(void)
{
    if (!outbox.closed) {
        return;
    }
    uint32_t now = timer_microseconds();
    if (outbox.in_flight || USB_MEMORY->buffer_control[SERIAL_IN] & BUFFER_STALL) {
        if (now - outbox.sent_at > HOST_TIMEOUT_MICROSECONDS) {
            outbox.neglected = true;
            empty_outbox();
            return;
        }
    } else {
        for (uint32_t word = 0; 4 * word < outbox.length; word++) {
            USB_MEMORY->packets[SERIAL_IN].words[word] = outbox.packet.words[word];
        }
        if (usb_errata_may_send(now - outbox.waiting_since)) {
            usb_offer(SERIAL_IN, outbox.length);
            outbox.in_flight = true;
            outbox.sent_at = now;
            empty_outbox();
            return;
        }
    }
    timer_call_again_soon();
}

bool usb_has_input(void)
{
    return inbox.next < inbox.length;
}

uint8_t usb_read(void)
{
    uint8_t byte = USB_MEMORY->packets[SERIAL_OUT].bytes[inbox.next++];
    if (!usb_has_input()) {
        await_packet();
    }
    return byte;
}

bool usb_write(uint8_t byte)
{
    if (!outbox.terminal_ready || outbox.neglected) {
        return true;
    }
    if (outbox.length == OUTBOX_BYTES) {
        timer_call_again_soon();
        return false;
    }
    outbox.packet.bytes[outbox.length++] = byte;
    if (outbox.length == OUTBOX_BYTES) {
        usb_flush();
    }
    return true;
}

void usb_flush(void)
{
    if (outbox.length && !outbox.closed) {
        outbox.closed = true;
        outbox.waiting_since = timer_microseconds();
        usb_serial_serve();
    }
}
