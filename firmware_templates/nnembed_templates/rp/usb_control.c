/* Endpoint 0 answers the standard requests, and those of a serial port. */
#include "usb.h"

/* Each request is named by its type byte, and then its number. */
#define GET_DEVICE_STATUS 0x8000
#define GET_INTERFACE_STATUS 0x8100
#define GET_ENDPOINT_STATUS 0x8200
#define CLEAR_ENDPOINT_HALT 0x0201
#define SET_ENDPOINT_HALT 0x0203
#define SET_ADDRESS 0x0005
#define GET_DESCRIPTOR 0x8006
#define GET_CONFIGURATION 0x8008
#define SET_CONFIGURATION 0x0009
#define GET_INTERFACE 0x810A
#define SET_INTERFACE 0x010B
#define SET_LINE_CODING 0x2120
#define GET_LINE_CODING 0xA121
#define SET_CONTROL_LINES 0x2122

#define TOWARD_HOST 0x80
#define LINE_CODING_BYTES 7
#define BOOTLOADER_BAUD 1200
#define STALL_BOTH_WAYS 3u

static struct {
    enum { SENDING_DATA, RECEIVING_DATA, IN_STATUS_STAGE } stage;
    uint32_t request, value;
    const uint8_t *data; /* These bytes are still to be sent. */
    uint32_t length;
} transfer;

/* The baud rate, stop bits, parity and data bits mean nothing over USB, but hosts read them back. */
static union {
    uint8_t bytes[LINE_CODING_BYTES];
    uint32_t words[2];
} line_coding = {.words = {115200, 8u << 16}};

/* No answer is a whole number of packets unless the host cut it short, so none needs an empty one to end it. */
static void send_control_packet(void)
{
    uint32_t length = transfer.length < USB_PACKET_BYTES ? transfer.length : USB_PACKET_BYTES;
    for (uint32_t index = 0; index < length; index++) {
        USB_MEMORY->control_packet.bytes[index] = *transfer.data++;
    }
    transfer.length -= length;
    usb_offer(CONTROL_IN, length);
}

static bool answer_with(const uint8_t *data, uint32_t length)
{
    transfer.data = data;
    transfer.length = length;
    return length > 0;
}

static const uint8_t zero_or_one[] = {0, 0, 1, 0};

static bool answer_endpoint_request(uint32_t address)
{
    uint32_t buffer = 2 * (address & ~TOWARD_HOST) + !(address & TOWARD_HOST);
    bool is_control = buffer <= CONTROL_OUT;
    if (!is_control && (buffer >= USB_BUFFERS || !USB_MEMORY->endpoint_control[buffer])) {
        return false;
    }
    if (transfer.request == GET_ENDPOINT_STATUS) {
        return answer_with(&zero_or_one[USB_MEMORY->buffer_control[buffer] & BUFFER_STALL ? 2 : 0], 2);
    }
    if (!is_control) {
        usb_restart_endpoint(buffer);
        if (transfer.request == SET_ENDPOINT_HALT) {
            USB_MEMORY->buffer_control[buffer] = BUFFER_STALL;
        }
    }
    return true;
}

static bool select_interface(uint32_t interface)
{
    if (interface == 0) {
        usb_restart_endpoint(NOTIFY_IN);
    } else {
        usb_restart_endpoint(SERIAL_IN);
        usb_restart_endpoint(SERIAL_OUT);
    }
    return true;
}

/* Returns false for a request that must be refused, such as one for the device qualifier of a high-speed
 * device. */
static bool answer_request(uint32_t index, uint32_t length)
{
    bool is_interface = usb_configuration && index < 2;
    switch (transfer.request) {
    case GET_DEVICE_STATUS:
        return answer_with(zero_or_one, 2);
    case GET_INTERFACE_STATUS:
        return is_interface && answer_with(zero_or_one, 2);
    case GET_ENDPOINT_STATUS:
    case CLEAR_ENDPOINT_HALT:
    case SET_ENDPOINT_HALT:
        return transfer.value == 0 && answer_endpoint_request(index);
    case SET_ADDRESS:
        return true;
    case GET_DESCRIPTOR:
        transfer.length = usb_descriptor(transfer.value, &transfer.data);
        return transfer.length > 0;
    case GET_CONFIGURATION:
        return answer_with(&usb_configuration, 1);
    case SET_CONFIGURATION:
        if (transfer.value > 1) {
            return false;
        }
        usb_configure((uint8_t)transfer.value);
        return true;
    case GET_INTERFACE:
        return is_interface && answer_with(zero_or_one, 1);
    case SET_INTERFACE:
        return is_interface && transfer.value == 0 && select_interface(index);
    case SET_LINE_CODING:
        return length == LINE_CODING_BYTES;
    case GET_LINE_CODING:
        return answer_with(line_coding.bytes, LINE_CODING_BYTES);
    case SET_CONTROL_LINES:
        usb_serial_set_terminal_ready(transfer.value & 1);
        return true;
    default:
        return false;
    }
}

void usb_control_setup(void)
{
    /* A SETUP abandons the last transfer, and both directions go on with DATA1. */
    usb_restart_endpoint(CONTROL_IN);
    usb_restart_endpoint(CONTROL_OUT);
    usb_data1 |= 1u << CONTROL_IN | 1u << CONTROL_OUT;

    uint32_t length = USB_MEMORY->setup.length;
    transfer.request = (uint32_t)USB_MEMORY->setup.type << 8 | USB_MEMORY->setup.request;
    transfer.value = USB_MEMORY->setup.value;
    transfer.length = 0;
    if (!answer_request(USB_MEMORY->setup.index, length)) {
        USB->stall_arm = STALL_BOTH_WAYS; /* the controller disarms this at the next SETUP */
        USB_MEMORY->buffer_control[CONTROL_IN] = BUFFER_STALL;
        USB_MEMORY->buffer_control[CONTROL_OUT] = BUFFER_STALL;
    } else if (transfer.request == SET_LINE_CODING) {
        transfer.stage = RECEIVING_DATA;
        usb_offer(CONTROL_OUT, length);
    } else {
        transfer.stage = length ? SENDING_DATA : IN_STATUS_STAGE;
        transfer.length = transfer.length < length ? transfer.length : length;
        send_control_packet();
    }
}

void usb_control_done(uint32_t buffer)
{
    if (transfer.stage == SENDING_DATA && transfer.length) {
        send_control_packet();
    } else if (transfer.stage != IN_STATUS_STAGE) {
        if (transfer.stage == RECEIVING_DATA) {
            line_coding.words[0] = USB_MEMORY->control_packet.words[0];
            line_coding.words[1] = USB_MEMORY->control_packet.words[1];
        }
        transfer.stage = IN_STATUS_STAGE;
        usb_offer(buffer ^ 1, 0); /* An empty packet goes the other way. */
    } else if (transfer.request == SET_ADDRESS) {
        USB->address = transfer.value & 0x7F; /* The status stage still needed the old address. */
    } else if (transfer.request == SET_LINE_CODING && line_coding.words[0] == BOOTLOADER_BAUD) {
        rom_enter_bootloader();
    }
}
