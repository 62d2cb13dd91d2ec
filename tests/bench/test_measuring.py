"""Frequencies, edges and serial text. The expected values are the datasheet's and the Arduino core's."""

import shutil
from pathlib import Path

import pytest
from vcd.reader import TokenKind, tokenize

import nnembed
from nnembed.bench.waveform import Channel
from nnembed.kits import capture
from support.user_tests import run_pytest

SIGNALS = """void setup() {
  Serial.begin(9600); Serial.println("caf\\xc3\\xa9 up");
  pinMode(2, INPUT_PULLUP); pinMode(7, OUTPUT); pinMode(8, OUTPUT); digitalWrite(8, HIGH);
  analogWrite(9, 64); analogWrite(5, 191);
}
void loop() {
  if (Serial.read() == '?') { Serial.print("t=12345"); }
  if (!digitalRead(2)) { delay(30); PORTD |= 128; delayMicroseconds(50); PORTD &= 127; delay(100); }
}"""


@pytest.fixture
def kit(sketch):
    with nnembed.connect(board="uno", firmware=sketch(SIGNALS)) as kit:
        yield kit


def test_pwm_steady_levels_and_an_undriven_pin(kit):
    kit.wait(0.01)
    slow, fast = kit.measure("D9", 0.0107), kit.measure("D5", 0.1)
    assert (slow.frequency, slow.duty) == pytest.approx((16e6 / 64 / 510, 64 / 255), rel=1e-3)
    assert (fast.frequency, fast.duty) == pytest.approx((16e6 / 64 / 256, 192 / 256), rel=1e-3)
    assert fast.high_widths[3] == pytest.approx(768e-6, abs=1e-6) and len(fast.low_widths) in (97, 98)
    steady = [kit.measure(pin, 0.01) for pin in ("D7", "D8", "D4")]
    assert [(each.frequency, each.duty, each.high_widths) for each in steady] == [
        (0, duty, ()) for duty in (0, 1, None)
    ]


@pytest.mark.parametrize(
    ("levels", "frequency", "duty"),
    [
        ("zz111111", 0, 1),  # It is set up late.
        ("00011111", 0, 5 / 8),  # There is no whole period.
        ("11000100", 1 / 4, 1 / 4),  # The only whole period runs between falling edges.
        ("0z0z0z0z", 1 / 2, None),  # An open-drain pin has a rate, but its level is unknown half of the time.
        ("111111zz", 0, None),
    ],
)
def test_part_periods(levels, frequency, duty):
    taken = capture.Capture(0.0, {"P": "01z".index(levels[0])})
    for second, level in enumerate(levels):
        taken.add(second, "P", "01z".index(level))
    taken.end = len(levels)
    found = nnembed.Waveform(taken, {"P": Channel("P")}).measure("P")
    assert (found.frequency, found.duty) == (frequency, duty)


def test_a_short_pulse_is_timed_by_two_waits(kit):
    kit.hold(D2=0)
    rise, fall = kit.wait_for_edge("D7"), kit.wait_for_edge("D7", 0)
    assert rise.value == 1 and rise.seconds == pytest.approx(0.03, abs=0.001)
    assert fall.seconds - rise.seconds == pytest.approx(50e-6, abs=2e-6)
    started = kit.seconds
    with pytest.raises(nnembed.KitTimeoutError, match=r"D8 made no edge within 0\.05 s\. It is now 1"):
        kit.wait_for_edge("D8", timeout=0.05)
    assert kit.seconds - started == pytest.approx(0.05, abs=1e-4)


def test_an_independent_reader_finds_the_edges_in_the_vcd_file(kit):
    kit.wait(0.005)
    with kit.record("D2", "D7") as waveform:
        kit.wait(0.005)
        kit.hold(D2=0)
        kit.measure("D9", 0.01)
        kit.hold(D2=None)
        kit.wait(0.03)
    assert [edge[1:] for edge in waveform.edges] == [("D2", 0), ("D2", None), ("D7", 1), ("D7", 0)]
    names, read, now = {}, [], None
    with waveform.save("run.vcd").open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.VAR:
                names[token.data.id_code] = token.data.reference
            elif token.kind is TokenKind.CHANGE_TIME:
                now = token.data
            elif token.kind is TokenKind.CHANGE_SCALAR:
                read.append((round(now / 1e6), names[token.data.id_code], token.data.value))
    assert read == [
        (5, "D2", "z"),
        (5, "D7", "0"),
        (10, "D2", "0"),
        (20, "D2", "z"),
        (40, "D7", "1"),
        (40, "D7", "0"),
    ]
    waveform.save("run.vcd")
    Path("mine.vcd").write_text("from the real scope")
    with pytest.raises(nnembed.InputError, match="left as it is"):
        waveform.save("mine.vcd")


def test_too_many_edges_are_refused_at_once(kit, monkeypatch):
    monkeypatch.setattr(capture, "MOST_EDGES", 100)
    with pytest.raises(nnembed.InputError, match="more than 100 edges"):
        kit.measure("D5", 3600)
    assert kit.seconds < 0.1 and kit.measure("D5", 0.01).periods


@pytest.mark.parametrize(("board", "faults"), [("uno", []), ("pico", []), ("uno", ["invert:y"])])
def test_nnembeds_own_kit_is_recorded_by_signal_and_through_its_faults(board, faults):
    with nnembed.connect("xor", board=board, faults=faults) as kit:
        lit = int(not faults)
        with kit.record() as waveform:
            kit.wait(0.001)
            kit.press(a=1)
            assert kit.evaluate(a=0, b=0) == {"y": 0}
        assert [edge[1:] for edge in waveform.edges] == [("a", 1), ("y", lit)]
        assert kit.measure("y", 0.01).duty == lit
        kit.hold(a=0)
        assert kit.wait_for_edge("y").value == 1 - lit
        kit.serial.write(b"?\n")
        assert kit.expect("Type")


def test_expect_takes_whole_numbers_and_keeps_the_rest(kit):
    assert kit.expect("café")[0] == "café" and kit.serial.readline() == b" up\r\n"
    kit.serial.write(b"?")
    assert kit.expect(rb"t=(\d+)")[1] == b"12345"
    kit.serial.write(b"?")
    started = kit.seconds
    with pytest.raises(AssertionError, match=r"nothing matched 'ok' within 0\.2 s\. The kit sent b't=12345'"):
        kit.expect("ok", timeout=0.2)
    assert kit.seconds - started == pytest.approx(0.2, abs=0.002) and kit.serial.read(7) == b"t=12345"
    with pytest.raises(nnembed.InputError, match="not a regular expression"):
        kit.expect("(")


@pytest.mark.parametrize("name", [9, ["D9"]])
def test_a_pin_goes_only_by_its_name(kit, name):
    with pytest.raises(nnembed.InputError, match=r"not the name of a signal or a pin.* D9"):
        kit.measure(name, 0.1)


def test_a_closed_kit_is_not_waited_for(kit):
    kit.pads.close()
    with pytest.raises(nnembed.CheckError, match="has been closed"):
        kit.expect("up")


@pytest.mark.parametrize("workers", [[], pytest.param(["-n", "1"], marks=pytest.mark.slow)])
def test_a_failed_test_shows_the_serial_log(sketch, workers):
    Path("suite").mkdir()
    shutil.copy(sketch(SIGNALS), "suite/mine.elf")
    tests = """
@mark(firmware="mine.elf")
def test_it(kit):
    kit.wait(0.05); kit.serial.write(b"?"); kit.wait(0.05)
    assert False
"""
    output = run_pytest(tests, "--junitxml=out.xml", *workers).output
    assert "kit > caf\\xc3\\xa9 up\\r\\n\ntest> ?\nkit > t=12345\n" in output
    assert "t=12345" in Path("out.xml").read_text()
