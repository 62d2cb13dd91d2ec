/* One serial port for the core, made of two: a reply goes out where its request came in. */
#include "runtime.h"

#define NVIC_CLEAR_PENDING REGISTER(0xE000E280)

static bool asked_on_uart, replying_on_uart, reply_under_way;

void port_start(void)
{
    restart_blocks(BLOCK_IO_BANK0 | BLOCK_PADS_BANK0);
    timer_start();
    rom_read_unique_id();
    adc_start();
    uart_start();
    usb_start();
}

/* Every source holds its line until it has been served, and the NVIC will not clear a line that is
 * still held. So clearing afterwards loses nothing. */
static void serve_pending_work(void)
{
    if (port_has_work()) {
        timer_acknowledge();
        usb_serve();
        NVIC_CLEAR_PENDING = PORT_WORK_MASK;
    }
}

int port_read(void)
{
    if (!usb_has_input()) {
        serve_pending_work();
        int byte = uart_read();
        if (byte >= 0) {
            asked_on_uart = true;
            return byte;
        }
        if (!usb_has_input()) {
            return -1;
        }
    }
    asked_on_uart = false;
    return usb_read();
}

bool port_write(uint8_t byte)
{
    if (!reply_under_way) {
        reply_under_way = true;
        replying_on_uart = asked_on_uart;
    }
    serve_pending_work(); /* the core does not read during a long reply, but USB must be kept going */
    return replying_on_uart ? uart_write(byte) : usb_write(byte);
}

void port_flush(void)
{
    reply_under_way = false;
    usb_flush();
}
