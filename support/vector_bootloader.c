/* A vector bootloader that speaks urboot's protocol, since no package that the tests can install has urboot.
 * avrdude's urclock programmer vouches for it. Like MiniCore's, it measures the baud rate; unlike that, it
 * does not guard its reset vector, so a flasher's every slip shows. FEATURES, PART and VECTOR come with -D. */
#include <avr/boot.h>
#include <avr/pgmspace.h>
#include <avr/wdt.h>

#define INFO (FEATURES * 2040L + PART)
#define FIRST (INFO / 255)
#define LAST (INFO % 255 + (INFO % 255 >= FIRST))

/* Its 8 pages, the program's vector, `ret` for no page writer, "autobaud, vector", and version 7.7. */
const uint8_t table[] __attribute__((section(".table"), used)) = {8, VECTOR, 0x08, 0x95, 0xA4, 077};

static void put(uint8_t byte)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

static uint8_t get(void)
{
    loop_until_bit_is_set(UCSR0A, RXC0);
    while (UCSR0A & _BV(FE0)) {} /* until the watchdog starts the program */
    wdt_reset();
    return UDR0;
}

static void end_of_command(void)
{
    if (get() != ' ')
        for (;;) {}
    put(FIRST);
}

__attribute__((OS_main, section(".init9"))) int main(void)
{
    __asm__ volatile("clr r1");
    uint8_t cause = MCUSR;
    MCUSR = 0;
    wdt_disable();
    if (!(cause & _BV(EXTRF)))
        __asm__ volatile("jmp %0" ::"n"(4 * VECTOR));
    wdt_enable(WDTO_1S);

    /* A "0" begins with five low bits. The rest of that greeting goes by unheard. */
    loop_until_bit_is_clear(PIND, 0);
    TCCR1B = 1;
    loop_until_bit_is_set(PIND, 0);
    uint16_t five_bits = TCNT1;
    while (TCNT1 < 5 * five_bits) {}
    UBRR0 = (five_bits + 20) / 40 - 1;
    UCSR0A = _BV(U2X0);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);

    for (;; put(LAST)) {
        uint8_t command = get();
        if (command != 2 && command != 3) {
            end_of_command();
            if (command == 'Q')
                wdt_enable(WDTO_15MS);
            continue;
        }
        uint16_t address = get();
        address |= get() << 8;
        uint8_t count = get();
        if (command == 3) {
            end_of_command();
            do put(pgm_read_byte(address++)); while (--count);
            continue;
        }
        for (uint8_t at = 0; at < SPM_PAGESIZE; at += 2) {
            uint16_t word = get();
            boot_page_fill(at, word | get() << 8);
        }
        end_of_command();
        boot_page_erase(address);
        boot_spm_busy_wait();
        boot_page_write(address);
        boot_spm_busy_wait();
        boot_rww_enable();
    }
}
