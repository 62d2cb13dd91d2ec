/* This file drives an AVR's UART0, a timer, the EEPROM and the ADC. */
#include "port.h"

#include "board.h"

#define BAUD 115200UL
#define LABEL_ADDRESS (EEPROM_BYTES - PORT_LABEL_BYTES) /* Sketches tend to use the other end. */

/* The UART holds two bytes, and one pass of a large network outlasts that, so an interrupt collects them.
 * The counters wrap with the ring. A host sends one request at a time, and a request is shorter. */
static volatile uint8_t received[256];
static volatile uint8_t received_count;
static uint8_t taken_count;

__attribute__((signal, used)) void __vector_receive(void)
{
    const uint8_t at = received_count;
    received[at] = UDR0;
    received_count = at + 1;
    GPIOR0 = 1;
}

void port_start(void)
{
    /* Only double speed comes near enough to 115200 from 16 MHz: it is 2.1% fast. */
    UCSR0A = UCSR0A_DOUBLE_SPEED;
    UBRR0H = 0;
    UBRR0L = (BOARD_CLOCK_HZ + 4 * BAUD) / (8 * BAUD) - 1;
    UCSR0C = UCSR0C_8N1;
    UCSR0B = UCSR0B_RECEIVE | UCSR0B_RECEIVE_INTERRUPT | UCSR0B_TRANSMIT;

    TCCR1A = 0;
    TCCR1B = TCCR1B_CLOCK_BY_64;
    __asm__ volatile("sei");
}

int port_read(void)
{
    GPIOR0 = 0; /* This precedes the test, so that a byte that comes just after it is not missed. */
    return taken_count == received_count ? -1 : received[taken_count++];
}

bool port_write(uint8_t byte)
{
    if (!(UCSR0A & UCSR0A_HAS_ROOM)) {
        return false;
    }
    UDR0 = byte;
    return true;
}

void port_flush(void)
{
}

/* The timer's high byte steps every 1.024 ms. Reading the low byte latches it. */
uint8_t port_ticks(void)
{
    (void)TCNT1L;
    return TCNT1H;
}

uint8_t port_label_byte(uint8_t index)
{
    EEARH = LABEL_ADDRESS >> 8;
    EEARL = (uint8_t)LABEL_ADDRESS + index;
    EECR = EECR_READ;
    return EEDR;
}

/* A byte takes 3.4 ms, so each call starts at most one. */
bool port_store_label(const uint8_t label[PORT_LABEL_BYTES])
{
    static uint8_t index;

    if (EECR & EECR_WRITING) {
        return false;
    }
    if (index == PORT_LABEL_BYTES) {
        index = 0;
        return true;
    }
    if (port_label_byte(index) != label[index]) {
        EEDR = label[index];
        /* In EECR, "write" must follow "allow writing" within four cycles. */
        __asm__ volatile("cli \n sbi 0x1F, 2 \n sbi 0x1F, 1 \n sei" ::: "memory");
    }
    index++;
    return false;
}

uint8_t port_unique_id_byte(uint8_t index)
{
    (void)index;
    return 0;
}

uint16_t port_read_adc(uint8_t channel)
{
    ADCSRB = channel & 8; /* This selects the ATmega2560's second eight channels. */
    ADMUX = ADMUX_SUPPLY_REFERENCE | (channel & 7);
    ADCSRA = ADCSRA_ENABLE | ADCSRA_CONVERTING | ADCSRA_CLOCK_BY_128;
    while (ADCSRA & ADCSRA_CONVERTING) {
    }
    const uint8_t low = ADCL; /* Reading this first locks the result until ADCH is read. */
    return (uint16_t)((uint16_t)ADCH << 8 | low);
}
