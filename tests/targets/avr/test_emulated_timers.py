"""The emulated timers, against the datasheets' formulas and timing diagrams."""

import numpy as np
import pytest

from nnembed.kits.pads import HIGH, LOW
from support.avr_programs import both_chips, changes, hold, pulses, running, words


def timer_1(mode, outputs, registers, clock=1):
    """Returns C that starts timer 1 in a mode, with COM1A and COM1B as `outputs`, and sets `registers`."""
    return (
        f"DDRB = 0xff; TCCR1A = {outputs} << 4 | {mode & 3}; TCCR1B = {mode >> 2} << 3; {registers};"
        f"TCCR1B |= {clock}"
    )


def steady(chip, pin, cycles=20_000):
    chip.run(cycles)
    return pulses(chip, pin, cycles)


TOPS = {1: 255, 2: 511, 3: 1023, 5: 255, 6: 511, 7: 1023} | dict.fromkeys([8, 10, 14], 300)
TOPS |= dict.fromkeys([9, 11, 15], 200)


@pytest.mark.parametrize(("mode", "top"), TOPS.items())
def test_each_pwm_mode_of_a_16_bit_timer(mode, top):
    chip = running(timer_1(mode, 0b0010, "ICR1 = 300; OCR1A = 200; OCR1B = 50"))
    assert steady(chip, "D10") == {(51, top + 1) if mode in (5, 6, 7, 14, 15) else (100, 2 * top)}


@pytest.mark.parametrize(
    ("mode", "outputs", "expected"),
    [
        (4, 0b0100, {(201, 402)}),
        (12, 0b0100, {(301, 602)}),
        (15, 0b0100, {(201, 402)}),
        (9, 0b0100, {(400, 800)}),
        (5, 0b0100, set()),  # This mode cannot toggle.
        (5, 0b1100, {(55, 256)}),
        (1, 0b1100, {(110, 510)}),
    ],
)
def test_an_output_toggles_or_is_inverted(mode, outputs, expected):
    assert steady(running(timer_1(mode, outputs, "ICR1 = 300; OCR1A = 200")), "D9") == expected


@pytest.mark.parametrize(("mode", "compare", "level"), [(5, 255, HIGH), (1, 255, HIGH), (1, 0, LOW)])
def test_the_extremes_of_pwm_are_steady(mode, compare, level):
    chip = running(timer_1(mode, 0b1000, f"OCR1A = {compare}"))
    chip.run(2000)
    assert (changes(chip, "D9", 2000), chip.pad(chip.board.pin("D9")).drive) == ([], level)


@pytest.mark.parametrize(
    ("timer", "pin", "mode", "clock", "expected"),
    [
        (0, "D5", 3, 2, (8 * 11, 8 * 256)),
        (0, "D5", 7, 3, (64 * 11, 64 * 20)),
        (2, "D3", 1, 1, (20, 510)),
        (2, "D3", 5, 3, (32 * 20, 32 * 38)),
        (2, "D3", 7, 5, (128 * 11, 128 * 20)),
    ],
)
def test_the_8_bit_timers_and_their_prescalers(timer, pin, mode, clock, expected):
    chip = running(
        f"DDRD = 0x28; OCR{timer}A = 19; OCR{timer}B = 10; TCCR{timer}A = 0x20 | {mode & 3};"
        f"TCCR{timer}B = {mode >> 2} << 3 | {clock}"
    )
    assert steady(chip, pin) == {expected}


def test_every_compare_channel_of_the_mega_reaches_its_pin():
    pins = {1: "D11 D12 D13", 3: "D5 D2 D3", 4: "D6 D7 D8", 5: "D46 D45 D44"}
    body = "".join(
        f"TCCR{n}A = 0xa9; TCCR{n}B = 9; OCR{n}A = {n}0; OCR{n}B = {n}1; OCR{n}C = {n}2;" for n in pins
    )
    chip = running(f"DDRB = DDRE = DDRH = DDRL = 0xfc; {body}", "mega")
    for number, names in pins.items():
        for at, name in enumerate(names.split()):
            assert steady(chip, name, 2000) == {(10 * number + at + 1, 256)}


@pytest.mark.parametrize(("mode", "highs"), [(14, [601, 101]), (10, [1200, 200]), (8, [1200, 700, 200])])
def test_a_new_compare_value_waits_for_its_moment(mode, highs):
    # The write comes while the pin is high and the count is rising, already past the new value.
    change = "wait(3000); while (TCNT1 > 50); while (TCNT1 < 300); OCR1A = 100"
    chip = running(f"{timer_1(mode, 0b1000, 'ICR1 = 999; OCR1A = 600')}; {change}")
    chip.run(1500)
    assert sorted({high for high, _ in pulses(chip, "D9", 12_000)}, reverse=True) == highs


def test_a_top_that_is_lowered_below_the_count_is_missed():
    chip = running(f"{timer_1(4, 0b0100, 'OCR1A = 5000')}; wait(1000); OCR1A = 99")
    _, first, second, *_ = changes(chip, "D9", 70_000)
    assert 65_636 < first.cycle < 65_900 and second.cycle - first.cycle == 100


def test_a_timer_that_starts_with_a_top_of_0_interrupts():
    top = "ISR(TIMER1_COMPA_vect) { OCR1A = 1999; count++; }"
    chip = running("TCCR1B = 10; TIMSK1 = 2; sei(); _delay_ms(10.5); say(count)", top=top)
    assert words(chip, milliseconds=12)[0] in (11, 12)


def test_the_wide_registers_have_their_quirks():
    chip = running(
        "TCNT1H = 0x12; OCR1AL = 0x34; say(OCR1A); say(TCNT1);"  # They share one latch.
        "ICR1 = 7; say(ICR1);"  # It can be written only while it is the top.
        "TCCR1A = 1; OCR1A = 0x1234; say(OCR1A)"  # An 8-bit mode drops the high byte.
    )
    assert words(chip) == [0x1234, 0, 0, 0x34]


def test_a_write_to_the_counter_blocks_a_match_and_a_forced_match_raises_no_flag():
    chip = running(
        "OCR0A = 5; OCR0B = 6; TCNT0 = 5; TCCR0B = 1; wait(9); TCCR0B = 0; say(TIFR0); TIFR0 = 7;"
        "DDRD = 0x40; TCCR0A = 0x40; TCCR0B = _BV(FOC0A); say(TIFR0); say(PIND & 0x40)"
    )
    assert words(chip) == [0b100, 0, 0x40]


def test_timers_start_together_when_their_prescalers_are_let_go():
    chip = running(
        "GTCCR = 0x83; TCCR0B = 3; wait(500); TCCR2B = 4; wait(500); say(TCNT0);"
        "GTCCR = 0; wait(660); GTCCR = 0x83; say(TCNT0); say(TCNT2)"
    )
    assert words(chip) == [0, 10, 10]


@pytest.mark.parametrize(("board", "timer", "pin"), [("uno", 0, "D4"), ("uno", 1, "D5"), ("mega", 5, "D47")])
@pytest.mark.parametrize(("clock", "edges"), [(6, 2), (7, 3)])
def test_a_timer_counts_the_edges_at_its_pin(board, timer, pin, clock, edges):
    chip = running(f"TCCR{timer}B = {clock}; hear(); say(TCNT{timer})", board)
    for level in (0, 1, 0, 1, 0, 1):
        hold(chip, 1000, **{pin: level})
    assert words(chip, b"?") == [edges]


@pytest.mark.parametrize(("board", "timer", "pin"), [("uno", 1, "D8"), ("mega", 4, "D49")])
def test_input_capture_times_a_pulse(board, timer, pin):
    top = f"ISR(TIMER{timer}_CAPT_vect) {{ TCCR{timer}B ^= 0x40; say(ICR{timer}); }}"
    chip, moments = running(f"TCCR{timer}B = 0x41; TIMSK{timer} = 0x20; sei()", board, top), []
    for level in (0, 1, 0):
        moments.append(chip.cycles)
        hold(chip, 5000, **{pin: level})
    rise, fall = words(chip)
    assert fall - rise == moments[2] - moments[1]


@pytest.mark.parametrize(("canceller", "flag"), [(0, 0x20), (0x80, 0)])
def test_the_noise_canceller_passes_over_a_spike(canceller, flag):
    chip = running(
        f"DDRB = 1; TCCR1B = 0x41 | {canceller}; wait(9); TIFR1 = 0x20; PINB = 1; PINB = 1; wait(9);"
        "say(TIFR1 & 0x20)"
    )
    assert words(chip) == [flag]


@both_chips
@pytest.mark.parametrize("wait", ["while (TCNT0 & 15); while (!(TCNT0 & 15))", "while (!TIFR2); TIFR2 = 7"])
def test_skipping_idle_loops_changes_no_cycle(board, wait):
    body = (
        "DDRB = 0xff; TCCR0B = 3; TCCR2B = 2; TCCR1A = 0x81; TCCR1B = 1; OCR1A = 90; put('U');"
        f"for (;;) {{ {wait}; PINB = 1; }}"
    )
    skipping, stepping = running(body, board), running(body, board)
    for chip in (skipping, stepping):
        chip.record()
    skipping.run(20_000)
    # Runs of one cycle are too short for a loop to come round.
    while stepping.cycles < skipping.cycles:
        stepping.apply([], np.empty((min(1000, (skipping.cycles - stepping.cycles) // 5 + 1), 0)), [], 1)
    seen = skipping.changes()
    assert len(seen) > 90
    assert seen == stepping.changes()
