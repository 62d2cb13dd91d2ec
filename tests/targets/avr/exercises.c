/* Small programs whose behaviour the datasheet fixes. avr-libc supplies the addresses and the vectors.
 * EXERCISE names the one to run. */
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/wdt.h>
#include <util/delay.h>

#ifndef USART_RX_vect
#define USART_RX_vect USART0_RX_vect
#define USART_UDRE_vect USART0_UDRE_vect
#endif

static void say(uint8_t byte)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

static uint8_t hear(void)
{
    loop_until_bit_is_set(UCSR0A, RXC0);
    return UDR0;
}

void echo(void)
{
    for (;;) say(hear());
}

void listen_late(void)
{
    uint8_t errors = 0;
    _delay_ms(2);
    while (bit_is_set(UCSR0A, RXC0)) {
        errors |= UCSR0A & _BV(DOR0);
        say(UDR0);
    }
    say(errors);
}

void copy_pins(void) /* PD2, with a pull-up, to PB2; PD3, without, to PB3 */
{
    PORTD = _BV(2);
    DDRB = _BV(2) | _BV(3);
    for (;;) PORTB = PIND & (_BV(2) | _BV(3));
}

void read_back(void)
{
    uint8_t at_once, later;
    DDRB = 0xFF;
    __asm__ volatile("nop \n out %2, %4 \n in %0, %3 \n in %1, %3"
                     : "=&r"(at_once), "=&r"(later)
                     : "I"(_SFR_IO_ADDR(PORTB)), "I"(_SFR_IO_ADDR(PINB)), "r"((uint8_t)0x15));
    say(at_once);
    say(later);
}

ISR(USART_UDRE_vect, ISR_NAKED)
{
    __asm__ volatile("cbi %0, 5" : : "I"(_SFR_IO_ADDR(PORTB)));
    for (;;) {}
}

void interrupt_entry(void)
{
    DDRB = _BV(5);
    UCSR0B |= _BV(UDRIE0);
    __asm__ volatile("sei \n sbi %0, 5" : : "I"(_SFR_IO_ADDR(PORTB)));
}

#define ANSWER(vector, mask_register, letter) ISR(vector) { mask_register = 0; say(letter); }
ANSWER(TIMER0_OVF_vect, TIMSK0, '0')
ANSWER(TIMER1_OVF_vect, TIMSK1, '1')
ANSWER(TIMER2_OVF_vect, TIMSK2, '2')
ANSWER(ADC_vect, ADCSRA, 'A')
ANSWER(EE_READY_vect, EECR, 'E')
ISR(WDT_vect) { wdt_disable(); say('W'); }
ISR(USART_RX_vect) { say(UDR0); }

void vectors(void)
{
    TIMSK0 = TIMSK1 = TIMSK2 = 1;
    TCCR0B = TCCR2B = 3;
    TCCR1B = 2;
    ADCSRA = _BV(ADEN) | _BV(ADSC) | _BV(ADIE) | 7;
    EECR = _BV(EERIE);
    WDTCSR = _BV(WDIE);
    UCSR0B |= _BV(RXCIE0);
    sei();
}

void reset_causes(void) /* any byte starts the watchdog at a second, and then shortens it */
{
    say(MCUSR);
    say(WDTCSR);
    MCUSR = 0;
    wdt_disable();
    hear();
    wdt_enable(WDTO_1S);
    wdt_enable(WDTO_15MS);
}

void count_starts(void)
{
    eeprom_write_byte((uint8_t *)E2END, eeprom_read_byte((uint8_t *)E2END) + 1);
    say(eeprom_read_byte((uint8_t *)E2END));
}

void convert(void)
{
    for (;;) {
        uint8_t channel = hear();
        ADMUX = _BV(REFS0) | (channel & 7);
        ADCSRB = channel & 8;
        ADCSRA = _BV(ADEN) | _BV(ADSC) | 7;
        loop_until_bit_is_clear(ADCSRA, ADSC);
        say(ADCL);
        say(ADCH);
    }
}

int main(void)
{
    UCSR0A = _BV(U2X0);
    UBRR0 = 16;
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    EXERCISE();
    for (;;) {}
}
