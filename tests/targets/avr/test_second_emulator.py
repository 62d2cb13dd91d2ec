"""The AVR emulator against simavr, which shares no code with it, on the parts that simavr models."""

import re
import subprocess

import pytest

from nnembed.core.board import find_board
from support.avr_programs import both_chips, compiled, loaded, said
from support.system import PATIENT, need

# simavr prints whole lines of text, and ends when the chip sleeps with its interrupts off.
SHOW = """
static void show(uint16_t word) {
    put('=');
    for (int8_t shift = 12; shift >= 0; shift -= 4) put("0123456789abcdef"[word >> shift & 15]);
    put('\\n');
}
"""


def both_say(body, board="uno", top="", milliseconds=200):
    """Returns the words that a program shows on nnembed's emulator, and those that it shows on simavr."""
    elf = compiled(f"{body}; _delay_ms(1); cli(); sleep_mode()", board, SHOW + top)
    command = [need("simavr", "simavr"), "-m", find_board(board).chip_name, "-f", "16000000", elf]
    done = subprocess.run(command, capture_output=True, timeout=PATIENT, check=True)
    texts = said(loaded(elf, board), b"", milliseconds), done.stdout + done.stderr
    return [[int(word, 16) for word in re.findall(rb"=([0-9a-f]{4})", text)] for text in texts]


def test_arithmetic_gives_the_same_results_and_flags():
    pairs = "add adc sub sbc cp cpc and or eor mul muls mulsu fmul fmuls fmulsu"
    instructions = [
        *(f"{name} r24, r25" if "mul" not in name else f"{name} r22, r23" for name in pairs.split()),
        *(f"{name} r24" for name in ["neg", "com", "inc", "dec", "asr", "lsr", "ror", "swap"]),
        *(f"{name} r24, 0x39" for name in ["subi", "sbci", "cpi", "adiw", "sbiw"]),
    ]
    top = r"""
    #include <util/crc16.h>
    static const uint8_t EDGES[] = {0, 1, 7, 8, 15, 16, 0x39, 0x7f, 0x80, 0x81, 0xf0, 0xfe, 0xff};
    #define TRY(instruction) { \
        uint16_t sum = 0; \
        for (uint16_t at = 0; at < 13 * 13 * 2; at++) { \
            uint16_t pair = EDGES[at % 13] << 8 | EDGES[at / 13 % 13], product; \
            uint8_t flags = at < 13 * 13 ? 0 : 0x3f; \
            asm volatile("movw r24, %0 \n movw r22, %0 \n clr r0 \n out 0x3f, %1 \n" instruction \
                "\n in %1, 0x3f \n movw %0, r24 \n movw %2, r0 \n clr r1" \
                : "+r"(pair), "+r"(flags), "=r"(product) : : "r22", "r23", "r24", "r25"); \
            sum = _crc16_update(_crc16_update(sum ^ pair, flags) ^ product, 0); \
        } \
        show(sum); }
    """
    ours, theirs = both_say("".join(f'TRY("{each}")' for each in instructions), top=top, milliseconds=600)
    assert dict(zip(instructions, ours, strict=True)) == dict(zip(instructions, theirs, strict=True))


@both_chips
def test_timers_interrupt_as_often(board):
    wide = 5 if board == "mega" else 1
    settings = [
        (0, "OVF", "TCCR0B = 2"),
        (0, "COMPA", "TCCR0A = 2; OCR0A = 99; TCCR0B = 2"),
        (2, "OVF", "TCCR2A = 3; TCCR2B = 3"),
        (2, "COMPA", "TCCR2A = 2; OCR2A = 9; TCCR2B = 5"),
        (wide, "OVF", f"TCCR{wide}A = 2; TCCR{wide}B = 0x18; ICR{wide} = 2999; TCCR{wide}B = 0x19"),
        (wide, "COMPA", f"TCCR{wide}A = 0; TCCR{wide}B = 8; OCR{wide}A = 776; TCCR{wide}B = 9"),
    ]
    top = "".join(f"ISR(TIMER{number}_{name}_vect) {{ count++; }}" for number, name, _ in settings)
    body = "sei();"
    for number, name, setting in settings:
        # Another timer times each count. A delay loop would not do, since simavr enters a handler in no time.
        other = 2 if number == 0 else 0
        body += (
            f"TCNT{number} = 0; {setting}; TIMSK{number} = {1 if name == 'OVF' else 2};"
            f"TCCR{other}A = 0; TCCR{other}B = {7 if other else 5}; TCNT{other} = 0;"
            f"while (TCNT{other} < 10); count = 0; while (TCNT{other} < 240);"
            f"TIMSK{number} = TCCR{number}B = TCCR{other}B = 0; show(count);"
        )
    ours, theirs = both_say(body, board, top)
    assert len(ours) == len(settings) and min(ours) > 25
    assert ours == pytest.approx(theirs, abs=1)


@both_chips
def test_the_adc_the_eeprom_and_the_watchdog_agree(board):
    body = (
        "TCCR1B = 4; ADMUX = RAMEND > 0x1000 ? 0xde : 0xce; ADCSRA = 0xc7; while (ADCSRA & 0x40);"
        "count = TCNT1; show(ADC); show(count);"
        "eeprom_write_word(0, 0x1234); show(eeprom_read_word((void *)1));"
        "TCNT1 = count = 0; WDTCSR = _BV(WDIE); sei(); while (!count); show(count)"
    )
    ours, theirs = both_say(body, board, "ISR(WDT_vect) { count = TCNT1; wdt_disable(); }")
    assert len(ours) == 4
    assert ours == pytest.approx(theirs, abs=1)
