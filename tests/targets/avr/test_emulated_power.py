"""The emulated clock prescaler, power reduction, sleep and watchdog."""

import pytest

from nnembed.kits.pads import HIGH, LOW
from support import bootloaders
from support.avr_programs import (
    MILLISECOND,
    both_chips,
    changes,
    compiled,
    hold,
    loaded,
    pulses,
    running,
    words,
)

PWM = "DDRD = 0x40; OCR0A = 63; TCCR0A = 0x83; TCCR0B = 1"
SLEEP = "sei(); set_sleep_mode(SLEEP_MODE_{}); sleep_mode()"
WARN = "WDTCSR = _BV(WDIE)"


@pytest.mark.parametrize(("setting", "slowing"), [("clock_prescale_set(clock_div_8)", 8), ("CLKPR = 3", 1)])
def test_the_clock_prescaler_obeys_only_when_it_is_unlocked(setting, slowing):
    chip = running(f"{setting}; {PWM}")
    assert pulses(chip, "D6", 20_000) == {(64 * slowing, 256 * slowing)}
    assert 20_000 <= chip.cycles < 20_000 + 4 * slowing


def test_a_slow_clock_slows_the_uart_but_not_the_watchdog_and_a_reset_ends_it():
    chip = running("say(CLKPR); wdt_enable(WDTO_15MS); clock_prescale_set(1); _delay_ms(1); say(0x1234)")
    assert words(chip, milliseconds=1) == [0]
    chip.set_line(57600, dtr=False)
    assert words(chip, milliseconds=15) == [0x1234]
    chip.set_line(115200, dtr=False)
    assert words(chip, milliseconds=1) == [0]


@pytest.mark.parametrize(("board", "timer"), [("uno", 1), ("mega", 5)])
def test_a_part_without_power_stands_still_and_takes_no_writes(board, timer):
    chip = running(
        f"TCCR{timer}B = 3; wait(640); power_timer{timer}_disable(); TCNT{timer} = 0; wait(6400);"
        f"power_timer{timer}_enable(); wait(640); say(TCNT{timer})",
        board,
    )
    assert words(chip)[0] in (20, 21)


@both_chips
@pytest.mark.parametrize(
    ("mode", "timers_that_run"),
    [
        ("IDLE", [1, 2]),
        ("ADC", []),
        ("PWR_DOWN", []),
        ("PWR_SAVE", [2]),
        ("STANDBY", []),
        ("EXT_STANDBY", [2]),
    ],
)
def test_each_sleep_mode_stops_its_clocks(board, mode, timers_that_run):
    report = "count = TCNT2; say(TCNT1 > 1); say(count > 1)"
    body = f"TCCR1B = 5; TCCR2B = 7; {WARN}; {SLEEP.format(mode)}; {report}"
    chip = running(body, board, "EMPTY_INTERRUPT(WDT_vect);")
    assert words(chip, milliseconds=15) == []
    assert words(chip) == [timer in timers_that_run for timer in (1, 2)]


@pytest.mark.parametrize(
    ("vector", "setting", "mode", "wakes"),
    [
        ("TIMER2_OVF", "TCCR2B = 2; TIMSK2 = 1", "PWR_SAVE", True),
        ("TIMER2_OVF", "TCCR2B = 2; TIMSK2 = 1", "PWR_DOWN", False),
        ("ADC", "ADCSRA = 0x8f", "ADC", True),  # The sleep itself starts the conversion.
        ("ADC", "ADCSRA = 0xcf", "STANDBY", False),
        ("EE_READY", "eeprom_write_byte(0, 0); EECR |= _BV(EERIE)", "ADC", True),
        ("EE_READY", "eeprom_write_byte(0, 0); EECR |= _BV(EERIE)", "PWR_DOWN", False),
        ("USART_RX", "UCSR0B |= _BV(RXCIE0)", "IDLE", True),
        ("USART_RX", "UCSR0B |= _BV(RXCIE0)", "PWR_SAVE", False),
    ],
)
def test_what_wakes_the_chip(vector, setting, mode, wakes):
    chip = running(f"{setting}; {SLEEP.format(mode)}", top=f"ISR({vector}_vect) {{ say(1); for (;;); }}")
    assert words(chip, b"x") == [1] * wakes


@pytest.mark.parametrize(("mode", "start_up"), [("IDLE", 0), ("STANDBY", 6), ("PWR_DOWN", 16384)])
def test_waking_takes_its_time(mode, start_up):
    top = 'ISR(PCINT2_vect, ISR_NAKED) { asm("sbi 4, 5 \\n rjmp .-2"); }'
    chip = running(f"PORTD = 4; PCMSK2 = 4; PCICR = 4; {SLEEP.format(mode)}", top=top)
    chip.run(MILLISECOND)
    chip.drive(chip.board.pin("D2"), LOW)
    waking, entry, jmp, sbi = 4, 4, 3, 2
    (edge,) = changes(chip, "D13", 2 * MILLISECOND)
    assert edge.cycle - MILLISECOND == start_up + waking + entry + jmp + sbi


@pytest.mark.parametrize(
    ("number", "pin", "sense", "wakes"), [(0, "D21", 2, 1), (4, "D2", 2, 0), (4, "D2", 0, 1)]
)
def test_only_the_first_four_interrupts_of_the_mega_see_an_edge_in_deep_sleep(number, pin, sense, wakes):
    body = f"EICRA = EICRB = {sense}; EIMSK = 1 << {number}; {SLEEP.format('PWR_DOWN')}"
    chip = running(body, "mega", f"ISR(INT{number}_vect) {{ say(1); for (;;); }}")
    hold(chip, MILLISECOND, **{pin: HIGH})
    hold(chip, **{pin: LOW})
    assert words(chip) == [1] * wakes


def test_the_watchdog_warns_once_and_then_resets():
    body = "say(MCUSR); if (MCUSR == 1) { wdt_enable(WDTO_15MS); WDTCSR |= _BV(WDIE); sei(); }"
    chip = running(body, top="ISR(WDT_vect) { say(WDTCSR); }")
    assert [words(chip, milliseconds=time) for time in (15, 15, 5)] == [[1], [0x08], [9]]


def test_a_users_program_finds_the_watchdog_as_optiboot_leaves_it():
    elf = compiled("say(WDTCSR); say(MCUSR & _BV(WDRF)); _delay_ms(30); say(7); wdt_enable(WDTO_15MS)")
    behind_optiboot, alone, unhelped = (
        loaded(elf, bootloader=bootloaders.optiboot()),
        loaded(elf),
        loaded(elf),
    )
    alone.mark_foreign()
    assert words(alone, milliseconds=90) == words(behind_optiboot, milliseconds=90) == [0, 0, 7, 0, 0, 7]
    assert words(unhelped, milliseconds=90)[:7] == [0, 0, 7, 8, 8, 8, 8]
