"""Judges sketches with memory, and sketches that keep their own time, at their pins."""

import re
from pathlib import Path

import pytest

import nnembed
from support.mutants import Tables, conforms, mutants, random_tables
from support.sketches import PRESSED, STYLES, machine_sketch

slow = pytest.mark.slow

DETECTOR = Tables([[0, 1], [0, 2], [3, 2], [0, 1]], [[0, 0], [0, 0], [0, 0], [1, 1]])  # This detects 110.
MEALY = Tables([[0, 1], [0, 2], [0, 2]], [[0, 0], [0, 0], [1, 0]])  # This detects 110 too.
FLIP_FLOP = Tables([[0, 1], [0, 1]], [[0, 0], [1, 1]])
COUNTER = Tables([[1], [2], [3], [0]], [[0], [2], [1], [3]])
LIGHT = Tables([[1], [2], [3], [0]], [[1], [3], [4], [2]])


def verdict(image, spec, **options):
    (kit,) = nnembed.verify(spec, board="uno", sim=True, firmware=image, **options).kits
    return kit


def words(kit):
    return " ".join([*kit.problems, *kit.diagnoses, *kit.notes])


def right_of(kit):
    return kit.checks[0].answered - kit.checks[0].wrong_count, kit.checks[0].rows


def some_slow(cases, quick):
    return [pytest.param(name, marks=[] if name in quick else [slow]) for name in cases]


@pytest.mark.parametrize("tables", [DETECTOR, pytest.param(MEALY, marks=slow)], ids=["Moore", "Mealy"])
@pytest.mark.parametrize("style", some_slow(STYLES, ["shown after waiting"]))
def test_a_right_machine_passes_in_any_style(sketch, style, tables):
    kit = verdict(sketch(machine_sketch(*tables, *STYLES[style])), tables.as_machine())
    assert kit.passed, words(kit)
    assert "no wrong program with up to" in words(kit)
    if tables is DETECTOR:
        assert ("is released" in words(kit)) == ("release" in style or style == "shown after waiting")


def test_the_release_counts_unless_the_spec_names_the_edge(sketch):
    image = sketch(machine_sketch(*COUNTER, *STYLES["on release"]))
    lenient, strict = (verdict(image, "counter:2", clock=clock) for clock in ("button", "edge"))
    assert lenient.passed and "is released" in words(lenient)
    assert not strict.passed and "the wrong edge" in words(strict)


@slow
def test_a_program_that_is_slow_to_show_its_step_is_not_said_to_wait_for_the_release(sketch):
    loop = f"bool is = {PRESSED}; if (is && !was) {{ step(); delay(30); }} was = is; show();"
    kit = verdict(sketch(machine_sketch(*COUNTER, loop=loop)), "counter:2")
    assert kit.passed and "is released" not in words(kit)


def test_a_wrong_arrow_is_shown_and_costs_one_transition(sketch):
    kit = verdict(sketch(machine_sketch(*DETECTOR.changed(0, 3, 1, 0))), "detector:110")
    assert not kit.passed and right_of(kit) == (7, 8) and kit.summary == "pins: 1 of 8 transitions wrong"
    assert "tick 2 times with x=1, then with x=0, then 2 times with x=1, then with x=0." in words(kit)


@slow
@pytest.mark.parametrize("milliseconds", [25, 50, 100, 190])
def test_a_slow_program_with_a_wrong_arrow_keeps_its_other_transitions(sketch, milliseconds):
    loop = f"{STYLES['polled'][2]} delay({milliseconds});"
    source = machine_sketch(*DETECTOR.changed(0, 3, 1, 0), loop=loop)
    assert right_of(verdict(sketch(source), "detector:110")) == (7, 8)


LEVELS = {
    "a latch": ("d-flip-flop", FLIP_FLOP, ""),
    "a slow latch": ("d-flip-flop", FLIP_FLOP, "delay(400);"),
    "a counter that runs away": ("counter:2", COUNTER, ""),
    "a counter that walks away": ("counter:2", COUNTER, "delay(1000);"),
    "a detector": ("detector:110", DETECTOR, "delay(30);"),
    "a quick detector": ("detector:110", DETECTOR, ""),
}


@pytest.mark.parametrize("name", some_slow(LEVELS, ["a latch", "a counter that walks away"]))
def test_a_program_that_follows_the_clocks_level_fails(sketch, name):
    spec, tables, delay = LEVELS[name]
    kit = verdict(sketch(machine_sketch(*tables, loop=f"if ({PRESSED}) {{ step(); show(); {delay} }}")), spec)
    assert not kit.passed
    assert "follows the clock's level" in words(kit) or name == "a quick detector"


POLLED = STYLES["polled"][2]
FAULTS = {
    "Mealy for Moore": (machine_sketch(*MEALY), "This is a Mealy machine"),
    "another start": (machine_sketch(*DETECTOR, start=1), "starts in the state 'saw 1'"),
    "forgets while it waits": (
        machine_sketch(
            *DETECTOR,
            "unsigned long t;",
            loop=f"{POLLED} if (was) t = millis(); if (millis() - t > 2000) state = 0;",
        ),
        "wait 2.5 s",
    ),
    "a false pulse": (
        machine_sketch(
            *DETECTOR,
            loop=f"byte old = state; {POLLED} if (old == 1 && state == 2) {{ PORTC = 1; delay(60); }}",
        ),
        "wrong for a moment.* tick 2 times with x=1",
    ),
    "a time in an int": (
        machine_sketch(*DETECTOR, loop=f"if ((int)millis() >= 0) {{ {POLLED} }}"),
        "unsigned long.* wait 33 s",
    ),
    "a full buffer": (
        machine_sketch(
            *DETECTOR, "int n;", loop=f"if (n < 256) {{ bool old = was; {POLLED} n += was > old; }}"
        ),
        "many ticks",
    ),
    "changes between ticks": (
        machine_sketch(
            *DETECTOR,
            "byte n, last;",
            loop=f"{POLLED} if (was) n = 0; n += last != row(); last = row(); if (n > 2) state = 0;",
        ),
        "only at a tick",
    ),
}


@pytest.mark.parametrize("name", some_slow(FAULTS, ["Mealy for Moore", "a time in an int"]))
def test_other_faults_of_a_machine_are_named(sketch, name):
    kit = verdict(sketch(FAULTS[name][0]), "detector:110")
    assert not kit.passed and re.search(FAULTS[name][1], words(kit))


@slow
def test_a_counter_that_acts_on_both_edges_is_told_so(sketch):
    loop = f"if ({PRESSED} != was) {{ was = !was; step(); }} show();"
    assert "both edges" in words(verdict(sketch(machine_sketch(*COUNTER, loop=loop)), "counter:2"))


# With no timer running, and asleep between changes, the chip costs the emulator next to nothing.
ASLEEP = (
    "#include <avr/sleep.h>\nEMPTY_INTERRUPT(PCINT0_vect); EMPTY_INTERRUPT(PCINT2_vect);",
    "TCCR0B = TCCR1B = TCCR2B = 0; PCMSK0 = 2; PCMSK2 = 0xfc; PCICR = 5;",
    f"{POLLED} sleep_mode();",
)


@slow
@pytest.mark.parametrize("seed", range(12))
def test_a_mutant_fails_as_a_program_just_if_it_differs(sketch, seed):
    spec = random_tables(seed, 3 + seed % 2, 1 + (seed == 10), is_moore=seed % 3 == 0)
    image = sketch(machine_sketch(*spec, *ASLEEP)).read_bytes()

    def table(tables):
        return bytes(item for each in tables for line in each for item in line)

    assert table(spec) in image
    for program in (spec, *mutants(spec)):
        Path("mutant.elf").write_bytes(image.replace(table(spec), table(program)))
        assert verdict("mutant.elf", spec.as_machine()).passed == conforms(program, spec), program


def timed(tables, loop, top="", then="", start=0):
    return machine_sketch(*tables, top, then, loop, start)


BY_MILLIS = "static unsigned long t; if (millis() - t >= 500) { t += 500; step(); } show();"
# The core has run the timer already, so its flag must be cleared, or the first tick would come at once.
BY_TIMER = "TCCR1A = 0; TCCR1B = 12; TCNT1 = 0; OCR1A = 31249; TIFR1 = 2; TIMSK1 = 2;"
ON_TIME = {
    "by delay": ("traffic-light", timed(LIGHT, "show(); delay(500); step();")),
    "by millis": ("traffic-light", timed(LIGHT, BY_MILLIS)),
    "by a timer": ("counter:2", timed(COUNTER, "show();", "ISR(TIMER1_COMPA_vect) { step(); }", BY_TIMER)),
    "a little slow, after a lamp test": (
        "traffic-light",
        timed(LIGHT, "show(); delay(520); step();", then="PORTC = 7; delay(3300);"),
    ),
    "after a lamp test of one tick": (
        "counter:2",
        timed(COUNTER, "show(); delay(500); step();", then="PORTC = 3; delay(500);"),
    ),
    "with a short first state": (
        "traffic-light",
        timed(LIGHT, BY_MILLIS, then="DDRC = 0; delay(300); DDRC = 7;"),
    ),
    "clearing the lamps first": ("traffic-light", timed(LIGHT, f"PORTC = 0; {BY_MILLIS} delay(1);")),
    "reading and then waiting": ("detector:110", timed(DETECTOR, "step(); show(); delay(510);")),
    "reading, waiting and stepping": (
        "detector:110",
        timed(
            DETECTOR, "byte to = table[0][state][row()]; show(); delay(490); state = to;", then="delay(1700);"
        ),
    ),
    "Mealy, by millis": (MEALY.as_machine(), timed(MEALY, BY_MILLIS)),
    "Mealy, by delay": (MEALY.as_machine(), timed(MEALY, "show(); step(); delay(500);")),
}
OFF_TIME = {
    "too slow": (
        "traffic-light",
        timed(LIGHT, "show(); delay(2000); step();"),
        "lasts 2 s and should last 0.5 s",
    ),
    "a tenth too fast": ("traffic-light", timed(LIGHT, "show(); delay(450); step();"), "the timing is not"),
    "one long phase": (
        "traffic-light",
        timed(LIGHT, "show(); delay(state ? 500 : 620); step();"),
        "'stop' lasts 0.6",
    ),
    "a phase left out": (
        "traffic-light",
        timed(LIGHT.changed(0, 0, 0, 2), BY_MILLIS),
        "the sequence is wrong",
    ),
    "another start": ("traffic-light", timed(LIGHT, BY_MILLIS, start=2), "starts in the state 'go'"),
    "one state late": ("traffic-light", timed(LIGHT, "step(); show(); delay(500);"), "the state 'ready'"),
    "a time in an unsigned int": ("traffic-light", timed(LIGHT, BY_MILLIS.replace(" long", "")), "for 66 s"),
    "a detector with a time in an int": (
        "detector:110",
        timed(DETECTOR, "static int t; if (millis() - t >= 500) { t = millis(); step(); } show();"),
        "for 66 s",
    ),
    "all lamps on at each tick": (
        "traffic-light",
        timed(LIGHT, "show(); delay(460); PORTC = 7; delay(40); step();"),
        "is 1 for about 0.04 s only",
    ),
    "only one lap": ("traffic-light", timed(LIGHT.changed(0, 3, 0, 3), BY_MILLIS), "the sequence is wrong"),
    "dark": ("traffic-light", timed(LIGHT, ""), "never change"),
    "a wrong arrow": ("detector:110", timed(DETECTOR.changed(0, 3, 1, 0), BY_MILLIS), "y should be 1, not 0"),
    "a detector at half the rate": (
        "detector:110",
        timed(DETECTOR, "step(); show(); delay(1000);"),
        "tick at 2Hz",
    ),
}


@pytest.mark.parametrize("name", some_slow(ON_TIME, ["by delay"]))
def test_a_program_that_keeps_its_own_time_passes(sketch, name):
    kit = verdict(sketch(ON_TIME[name][1]), ON_TIME[name][0], clock="2Hz")
    assert kit.passed, words(kit)


@pytest.mark.parametrize(
    "name",
    some_slow(OFF_TIME, ["one long phase", "a phase left out", "all lamps on at each tick"]),
)
def test_a_wrong_sequence_or_timing_is_named(sketch, name):
    spec, source, reason = OFF_TIME[name]
    kit = verdict(sketch(source), spec, clock="2Hz")
    assert not kit.passed and reason in words(kit)


@slow
@pytest.mark.parametrize(("micros", "passes"), [(2500, True), (5000, False)])
def test_above_100_hz_a_program_may_pass_but_is_never_blamed(sketch, micros, passes):
    loop = f"show(); delayMicroseconds({micros} - 30); step();"
    kit = verdict(sketch(timed(LIGHT, loop)), "traffic-light", clock="400Hz")
    assert (kit.passed, bool(kit.checks), "above 100 Hz" in words(kit)) == (passes, passes, not passes)


@pytest.mark.parametrize(
    ("spec", "board", "clock"),
    [
        ("detector:101", "uno", "25Hz"),
        pytest.param("detector:101", "uno", "20Hz", marks=slow),
        pytest.param("detector:101", "pico", "2Hz", marks=slow),
        pytest.param("jk-flip-flop", "uno", "100Hz", marks=slow),
        pytest.param("counter:6", "pico", "5Hz", marks=slow),
        pytest.param("sr-latch", "pico", "button", marks=slow),
    ],
)
def test_nnembeds_own_machines_pass_as_other_firmware(spec, board, clock):
    image = nnembed.build(spec, board=board, clock=clock).image
    (kit,) = nnembed.verify(spec, board=board, clock=clock, sim=True, firmware=image).kits
    assert kit.passed, words(kit)


@slow
@pytest.mark.parametrize(
    ("spec", "source", "clock", "passes"),
    [
        ("d-flip-flop", machine_sketch(*FLIP_FLOP), "button", True),
        ("d-flip-flop", machine_sketch(*FLIP_FLOP, loop=f"if ({PRESSED}) step(); show();"), "button", False),
        ("traffic-light", timed(LIGHT, BY_MILLIS), "2Hz", True),
    ],
    ids=["flip-flop", "latch", "timed"],
)
def test_a_tester_board_judges_a_machine_too(sketch, spec, source, clock, passes):
    kit = verdict(sketch(source), spec, clock=clock, tester="uno")
    assert kit.passed == passes, words(kit)
    assert ("cannot reset" if passes else "follows the clock's level") in words(kit)
