/* These describe a serial port (CDC ACM), so that Linux, macOS and Windows bind their own drivers to it. */
#include "usb.h"

#define TWO_BYTES(value) ((value) & 0xFF), ((value) >> 8)

enum {
    DESCRIBES_DEVICE = 1,
    DESCRIBES_CONFIGURATION = 2,
    DESCRIBES_STRING = 3,
    DESCRIBES_INTERFACE = 4,
    DESCRIBES_ENDPOINT = 5,
    DESCRIBES_ASSOCIATION = 11,
    DESCRIBES_CLASS = 0x24,
};

enum { STRING_LANGUAGES, STRING_MAKER, STRING_PRODUCT, STRING_SERIAL_NUMBER };

static uint8_t device_descriptor[] = {
    18, DESCRIBES_DEVICE, TWO_BYTES(0x0200),
    0xEF, 2, 1, /* The class is given by an interface association. */
    USB_PACKET_BYTES, TWO_BYTES(BOARD_USB_VENDOR), TWO_BYTES(BOARD_USB_PRODUCT), TWO_BYTES(0x0100),
    STRING_MAKER, STRING_PRODUCT, STRING_SERIAL_NUMBER,
    1, /* There is one configuration. */
};

#define SERIAL_NUMBER_PLACE 16

static const uint8_t configuration_descriptor[] = {
    /* The device has two interfaces, and is powered by the bus, at up to 250 mA. */
    9, DESCRIBES_CONFIGURATION, TWO_BYTES(75), 2, 1, 0, 0x80, 250 / 2,
    8, DESCRIBES_ASSOCIATION, 0, 2, 2, 2, 0, 0,

    /* Interface 0 controls the port. Hosts expect its endpoint, though nothing is ever sent there. */
    9, DESCRIBES_INTERFACE, 0, 0, 1, 2, 2, 0, 0,
    5, DESCRIBES_CLASS, 0, TWO_BYTES(0x0120), /* It follows CDC 1.2. */
    5, DESCRIBES_CLASS, 1, 0, 1,              /* It manages no calls. */
    4, DESCRIBES_CLASS, 2, 2,                 /* It takes line coding and control lines. */
    5, DESCRIBES_CLASS, 6, 0, 1,              /* Interface 0 leads interface 1. */
    7, DESCRIBES_ENDPOINT, 0x81, 3, TWO_BYTES(8), 16,

    /* Interface 1 carries the bytes, on a pair of bulk endpoints. */
    9, DESCRIBES_INTERFACE, 1, 0, 2, 10, 0, 0, 0,
    7, DESCRIBES_ENDPOINT, 0x02, 2, TWO_BYTES(USB_PACKET_BYTES), 0,
    7, DESCRIBES_ENDPOINT, 0x82, 2, TWO_BYTES(USB_PACKET_BYTES), 0,
};

/* A string has a length and a type, and then UTF-16. The serial number is the longest. */
static uint16_t string_descriptor[1 + 2 * PORT_UNIQUE_ID_BYTES];

static uint32_t describe_string(uint32_t index)
{
    uint16_t *next = &string_descriptor[1];
    if (index == STRING_LANGUAGES) {
        *next++ = 0x0409; /* This stands for English. */
    } else if (index == STRING_SERIAL_NUMBER) {
        for (uint8_t place = 0; place < 2 * PORT_UNIQUE_ID_BYTES; place++) {
            uint8_t digit = port_unique_id_byte(place / 2) >> (place % 2 ? 0 : 4) & 15;
            *next++ = digit < 10 ? '0' + digit : 'A' + digit - 10;
        }
    } else {
        for (const char *text = index == STRING_MAKER ? "nnembed" : "nnembed kit"; *text; text++) {
            *next++ = (uint8_t)*text;
        }
    }
    uint32_t length = 2 * (uint32_t)(next - string_descriptor);
    string_descriptor[0] = (uint16_t)(DESCRIBES_STRING << 8 | length);
    return length;
}

/* Some flash chips answer all zeros or all ones. Windows would take every such kit for the same one. */
static bool has_unique_id(void)
{
    uint8_t any_bits = 0, all_bits = 0xFF;
    for (uint8_t index = 0; index < PORT_UNIQUE_ID_BYTES; index++) {
        any_bits |= port_unique_id_byte(index);
        all_bits &= port_unique_id_byte(index);
    }
    return any_bits != 0 && all_bits != 0xFF;
}

uint32_t usb_descriptor(uint32_t type_and_index, const uint8_t **bytes)
{
    uint32_t type = type_and_index >> 8, index = type_and_index & 0xFF;
    if (type == DESCRIBES_DEVICE) {
        device_descriptor[SERIAL_NUMBER_PLACE] = has_unique_id() ? STRING_SERIAL_NUMBER : 0;
        *bytes = device_descriptor;
        return sizeof device_descriptor;
    }
    if (type == DESCRIBES_CONFIGURATION && index == 0) {
        *bytes = configuration_descriptor;
        return sizeof configuration_descriptor;
    }
    if (type == DESCRIBES_STRING && index <= STRING_SERIAL_NUMBER) {
        *bytes = (const uint8_t *)string_descriptor;
        return describe_string(index);
    }
    return 0;
}
