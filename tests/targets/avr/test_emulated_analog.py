"""The emulated ADC and comparator, and the link between a pad's level and its voltage."""

import pytest

from nnembed.kits.pads import FLOATING, HIGH, LOW
from nnembed.kits.virtual.emulator import REFERENCE
from support.avr_programs import both_chips, hold, pulses, running, words

CONVERT = "ADCSRA = 0xc7; while (ADCSRA & _BV(ADSC))"
# This takes ADMUX and ADCSRB from the host, and says the result.
METER = f"for (;;) {{ ADMUX = hear(); ADCSRB = hear(); {CONVERT}; say(ADC); }}"


def measured(chip, admux, adcsrb=0):
    (counts,) = words(chip, bytes([admux, adcsrb]), 1)
    return counts


def test_the_references_and_inner_inputs_of_the_uno():
    chip = running(METER)
    chip.set_analog(0, 0.6)
    assert [measured(chip, admux) for admux in (0x40, 0xC0, 0x60)] == [122, 558, 122 << 6]
    assert [measured(chip, admux) for admux in (0x4E, 0x4F, 0xC8)] == [225, 0, 292]
    chip.set_analog(REFERENCE, 3.3)
    assert measured(chip, 0x00) == 186
    chip.set_analog(REFERENCE, None)
    assert [measured(chip, admux) for admux in (0x00, 0x40)] == [1023, 122]


def test_the_references_and_differences_of_the_mega():
    chip = running(METER, "mega")
    for channel, volts in {0: 0.6, 1: 0.7, 10: 1.0, 11: 1.01}.items():
        chip.set_analog(channel, volts)
    assert [measured(chip, admux) for admux in (0x40, 0x80, 0xC0, 0x5E)] == [122, 558, 240, 225]
    assert measured(chip, 0x49) == 102  # This is ADC1 less ADC0, times 10.
    assert measured(chip, 0x50) == 1024 - 11  # This is ADC0 less ADC1, in two's complement.
    assert measured(chip, 0x4F, 8) == 204  # This is ADC11 less ADC10, times 200.


def test_a_level_has_a_voltage():
    chip = running(f"PORTC = 6; DDRC = 12; {METER}")
    assert [measured(chip, 0x40 | channel) for channel in range(4)] == [0, 1023, 1023, 0]
    hold(chip, A0=HIGH, A1=LOW)
    assert [measured(chip, 0x40 | channel) for channel in range(2)] == [1023, 0]
    chip.set_analog(0, 2.5)
    hold(chip, A0=FLOATING)
    assert measured(chip, 0x40) == 512
    chip.set_analog(0, None)
    assert measured(chip, 0x40) == 0


def test_a_voltage_has_a_level_unless_the_digital_input_is_off():
    chip = running("PORTC = 1; for (;;) { DIDR0 = hear(); say(PINC & 3); }")
    chip.set_analog(0, 1.4)
    chip.set_analog(1, 3.1)
    assert words(chip, b"\0") == [0b10]
    chip.set_analog(0, None)
    assert words(chip, b"\0\2") == [0b11, 0b01]


@both_chips
def test_the_free_running_adc_takes_13_of_its_clocks(board):
    chip = running(
        "DDRB = 0xff; ADCSRA = 0xef; sei(); for (;;) sleep_mode()", board, "ISR(ADC_vect) { PINB = 255; }"
    )
    assert pulses(chip, "D13", 40_000) == {(13 * 128, 26 * 128)}


def test_the_first_conversion_takes_25_clocks():
    (cycles,) = words(running(f"TCCR1B = 1; {CONVERT}; say(TCNT1)"))
    assert 0 <= cycles - 25 * 128 < 16


@pytest.mark.parametrize(("clearing", "conversions"), [("TIFR0 = 1", 9), ("", 1)])
def test_a_flag_triggers_the_adc_only_as_it_rises(clearing, conversions):
    body = "ADCSRB = 4; ADCSRA = 0xad; TCCR0B = 2; sei(); wait(20000); say(count)"
    assert words(running(body, top=f"ISR(ADC_vect) {{ count++; {clearing}; }}")) == [conversions]


def test_reading_the_low_byte_locks_the_result():
    chip = running(
        f"ADMUX = 0x4e; {CONVERT}; ADCL; ADMUX = 0x4f; {CONVERT}; ADCH; say(ADC); {CONVERT}; say(ADC)"
    )
    assert words(chip) == [225, 0]


@both_chips
def test_the_comparator_interrupts_and_triggers_a_capture(board):
    top = "ISR(ANALOG_COMP_vect) { say(ACSR & _BV(ACO)); say(TIFR1 & _BV(ICF1)); }"
    setting = "TCCR1B = 1; ADCSRB = _BV(ACME); ADMUX = 3; ACSR = 0x44; ACSR = 0x5c; TIFR1 = 255; sei()"
    chip = running(setting, board, top)
    chip.set_analog(3, 1.2)
    assert words(chip) == []
    chip.set_analog(3, 1.0)
    assert words(chip) == [0x20, 0]
    chip.set_analog(3, 1.2)
    assert words(chip) == [0, 0x20]


def test_the_comparator_has_its_own_pins_and_can_be_turned_off():
    chip = running("for (;;) { ACSR = hear(); say(ACSR & _BV(ACO)); }")
    hold(chip, D6=HIGH, D7=LOW)
    assert words(chip, b"\x00\x80") == [0x20, 0]
    hold(chip, D6=LOW, D7=HIGH)
    assert words(chip, b"\x00") == [0]
