/* UART0 runs on GP0 and GP1, at 115200 baud, 8N1. Its two FIFOs hold 32 bytes each. */
#include "runtime.h"

typedef struct {
    Register data, receive_status, reserved[4], flags, unused[2];
    Register divisor, divisor_fraction, line_control, control, fifo_levels, interrupt_enable;
} Uart;

#define UART0 ((Uart *)UART0_ADDRESS)
#define UART_TX_PIN 0
#define UART_RX_PIN 1
#define UART_FRAMING_ERROR_OR_BREAK (1u << 8 | 1u << 10)
#define UART_RECEIVE_EMPTY (1u << 4)
#define UART_TRANSMIT_FULL (1u << 5)
#define UART_8_BITS_WITH_FIFOS (3u << 5 | 1u << 4)
#define UART_ENABLE_BOTH_WAYS (1u << 0 | 1u << 8 | 1u << 9)
#define UART_ON_FOUR_BYTES (1u << 4)
#define UART_ON_PAUSE (1u << 6)

/* The divisor is the clock over 16 times the baud rate, to the nearest 64th. */
#define UART_DIVISOR_64THS ((8u * BOARD_CLOCK_HZ / 115200 + 1) / 2)

void uart_start(void)
{
    restart_blocks(BLOCK_UART0);
    PADS_BANK0[UART_RX_PIN] = PAD_DIGITAL | PAD_PULL_UP; /* With nothing attached, the line idles. */
    IO_BANK0[UART_RX_PIN].control = GPIO_FUNCTION_UART;
    UART0->divisor = UART_DIVISOR_64THS / 64;
    UART0->divisor_fraction = UART_DIVISOR_64THS % 64;
    UART0->line_control = UART_8_BITS_WITH_FIFOS; /* This write also latches the divisor. */
    UART0->fifo_levels = 0;
    UART0->interrupt_enable = UART_ON_FOUR_BYTES | UART_ON_PAUSE;
    UART0->control = UART_ENABLE_BOTH_WAYS;
    IO_BANK0[UART_TX_PIN].control = GPIO_FUNCTION_UART;
}

int uart_read(void)
{
    if (UART0->flags & UART_RECEIVE_EMPTY) {
        return -1;
    }
    uint32_t received = UART0->data;
    return received & UART_FRAMING_ERROR_OR_BREAK ? -1 : (uint8_t)received;
}

bool uart_write(uint8_t byte)
{
    if (UART0->flags & UART_TRANSMIT_FULL) {
        return false;
    }
    UART0->data = byte;
    return true;
}
