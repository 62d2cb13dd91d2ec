"""The AVR emulator has no silent gap: it knows all that avr-libc lists, and halts at what it lacks."""

import re
import subprocess

import pytest

from nnembed.core.board import find_board
from nnembed.kits.pads import HIGH, LOW
from nnembed.targets.avr.emulator.chip import AvrEmulator
from support.avr_programs import MILLISECOND, both_chips, hold, running, said, words
from support.system import need


def vendors_macros(board):
    command = [need("avr-gcc", "gcc-avr"), f"-mmcu={find_board(board).chip_name}", "-E", "-dM", "-"]
    return subprocess.run(command, input="#include <avr/io.h>", text=True, capture_output=True).stdout


@both_chips
def test_the_emulator_has_just_the_registers_and_vectors_that_avr_libc_lists(board):
    macros, chip = vendors_macros(board), AvrEmulator(find_board(board), b"")
    registers = {
        int(address, 16) + (0x20 if space == "IO" else 0)
        for space, address in re.findall(r"(?m)^#define \w+ _SFR_(IO|MEM)8 ?\((0[xX]\w+)\)", macros)
    }
    declared = {address for address, exists in enumerate(chip.evaluate("[...chip.cpu.exists]")) if exists}
    assert declared - set(range(32)) == registers
    vectors = sorted(map(int, re.findall(r"_vect_num (\d+)", macros)))
    assert chip.evaluate("chip.cpu.interrupts.map((each) => each.vector)") == vectors
    # Only these registers do nothing but hold what is written to them.
    names = "GPIOR0 GPIOR1 GPIOR2 EEDR SPL SPH SREG OSCCAL" + " RAMPZ EIND OCDR" * (board == "mega")
    plain = words(running("".join(f"say(_SFR_MEM_ADDR({name}));" for name in names.split()), board))
    has_writer = chip.evaluate("chip.cpu.writers.map(Boolean)")
    assert {address for address in registers if not has_writer[address]} == set(plain)


@pytest.mark.parametrize(
    ("board", "body", "reason"),
    [
        ("uno", "ASSR = _BV(AS2); TCCR2B = 1", "timer 2 on a clock of its own"),
        ("uno", "TCCR0B = 9", "a reserved mode of timer 0"),
        ("uno", "UCSR0C = 0x46", "USART 0 in its synchronous mode"),
        ("mega", "UCSR2C = 0xc0; UCSR2B = 8", "USART 2 in its SPI mode"),
        ("uno", "UCSR0C = 0x16; put(0)", "a reserved frame format"),
        ("mega", "XMCRA = _BV(SRE)", "the external memory interface"),
        ("uno", "ADMUX = 0x80; ADCSRA = 0xc0", "a reserved reference of the ADC"),
        ("uno", "ADMUX = 0x49; ADCSRA = 0xc0", "a reserved input of the ADC"),
        ("uno", "ACSR = 0x49", "a reserved mode of the comparator"),
        ("uno", "SMCR = 9; sleep_cpu()", "a reserved sleep mode"),
        ("uno", "CLKPR = 128; CLKPR = 9", "a reserved setting of the clock prescaler"),
        ("uno", "wdt_enable(15)", "a reserved time-out"),
        ("uno", "EECR = 0x34; EECR |= 2", "a reserved programming mode"),
        ("uno", "say(boot_signature_byte_get(14))", "a serial number"),
        ("uno", 'asm(".word 0x9204")', "the opcode 0x9204 at address 0x"),
        ("uno", 'asm(".word 0x9419")', "the opcode 0x9419"),
    ],
)
def test_what_is_not_emulated_is_named(board, body, reason):
    chip = running(f"{body}; wait(5000); say(1)", board)
    assert b"\1" not in said(chip)
    assert reason in chip.halted


def test_the_twi_as_a_target_is_named_once_another_controller_starts():
    chip = running("TWAR = 16; TWCR = _BV(TWEN) | _BV(TWEA)")
    hold(chip, MILLISECOND, A4=HIGH, A5=HIGH)
    assert not chip.halted
    hold(chip, A4=LOW)
    assert chip.halted == "it uses the TWI as an I²C target (slave), which nnembed does not emulate"


def test_a_halt_lets_time_pass_outlasts_the_watchdog_and_ends_with_a_reset():
    chip = running("say(1); hear(); wdt_enable(WDTO_15MS); UCSR0C = 0x46")
    assert said(chip, b"?", 100) == b"\1\0"
    assert chip.halted and chip.cycles == 100 * MILLISECOND
    chip.reset()
    assert words(chip) == [1]


@pytest.mark.parametrize(
    "body",
    [
        "TCCR1A = 1; TCCR1B = 0x19; TCCR1A = 2; ICR1 = 9",  # It passes through a reserved mode.
        'asm(".word 0x0001, 0xffff \\n nop \\n break")',
        "OSCCAL = 9; sleep_bod_disable(); ASSR = _BV(AS2)",
    ],
)
def test_what_a_real_chip_passes_over_halts_nothing(body):
    assert words(running(f"{body}; _delay_ms(20); say(1)"), milliseconds=25) == [1]


@pytest.mark.parametrize(
    "body",
    [
        "for (volatile char *at = (char *)0x110; ; at--) *at = 255",
        "((void (*)(void))0x3000)()",
        'asm(".word 0x0020, 0x9204")',
    ],
)
def test_a_crash_stays_the_programs_own_fault(body):
    chip = running(body)
    chip.run(5 * MILLISECOND)
    assert chip.conduct.restarts and not chip.halted


@both_chips
def test_the_signature_the_pull_up_switch_and_the_flashs_interrupt(board):
    body = (
        "say(boot_signature_byte_get(2) == SIGNATURE_1); say(boot_signature_byte_get(4) == SIGNATURE_2);"
        "PORTB = 1; MCUCR = _BV(PUD); SPMCSR = _BV(SPMIE); sei()"
    )
    chip = running(body, board, "ISR(SPM_READY_vect) { SPMCSR = 0; say(7); }")
    assert words(chip) == [1, 1, 7]
    assert chip.pad(chip.board.pin("D8" if board == "uno" else "D53")).pull != HIGH


@pytest.mark.parametrize(("unlocking", "expected"), [("MCUCR = _BV(IVCE);", []), ("", [7])])
def test_the_vectors_move_to_the_boot_section_only_when_unlocked(unlocking, expected):
    body = f"{unlocking} MCUCR = _BV(IVSEL); EECR = _BV(EERIE); sei()"
    chip = running(body, top="ISR(EE_READY_vect) { EECR = 0; say(7); }")
    assert words(chip, milliseconds=1) == expected
