"""The wiring check by a person, and `monitor`."""

import io
from unittest import mock

import numpy as np
import pytest
from rich.console import Console
from rich.live import Live

from nnembed.cli.guide import Student
from nnembed.kits.link.identity import parse_identity
from nnembed.kits.virtual.kit import VirtualKit
from nnembed.programs.gates.guided import choose_rows
from nnembed.programs.logic.requests import drive
from nnembed.views.monitor import Panel, Reading, keys_for
from support.rig import Rig
from support.system import nnembed as run


class Fingers:
    """Does as the terminal says, on a rig's buttons, and types what its LEDs show."""

    def __init__(self, rig, patience=20):
        self.rig, self.patience, self.screen = rig, patience, io.StringIO()
        self.waited, self.line = 0, ""

    def verify(self):
        live = Live(console=Console(file=self.screen), auto_refresh=False)
        with live, mock.patch("nnembed.programs.gates.guided.time", self.rig):
            return self.rig.verify(person=Student(self.next_key, live))

    def next_key(self, seconds):
        line, model = self.screen.getvalue().splitlines()[-1], self.rig.build.model
        self.waited, self.line = (self.waited + 1) * (line == self.line), line
        held = line.partition("Hold ")[2].partition(" only")[0].split(", ")
        (lit,) = drive(self.rig, self.rig.build, np.array([[name in held for name in model.inputs]]), seconds)
        if name := line.partition("LED of ")[2].partition(" ")[0]:
            return "ny"[lit[list(model.outputs).index(name)]]
        return "\n" if self.waited > self.patience else None


def test_a_student_ticks_off_every_row(built):
    student = Fingers(Rig(built("full-adder")))
    result = student.verify()
    assert result.summary == "logic: 8 of 8 rows right; wiring: 8 of 8 rows right"
    assert student.screen.getvalue().count("[x]") == 8


@pytest.mark.parametrize(
    ("fault", "diagnosis"),
    [
        ("swap:a,cin", "inputs a and cin are swapped"),  # which no output of an adder shows
        ("stuck:b=0", "input b (D3) is stuck at 0"),
        ("swap:sum,cout", "outputs sum and cout are swapped"),
        ("stuck:cout=0", "output cout (A1) is stuck at 0"),
        ("invert:sum", "output sum is inverted"),
    ],
)
def test_a_student_finds_a_wiring_fault(built, fault, diagnosis):
    rig = Rig(built("full-adder"))
    rig.plant(fault)
    result = Fingers(rig, patience=8).verify()
    assert not result.passed
    assert any(text.startswith(diagnosis) for text in result.diagnoses), result.diagnoses


@pytest.mark.parametrize(
    ("spec", "latched"), [("nor", "a"), ("y = !e & (a | b | c | d)", "e"), ("y = !(a | b | c | d | e)", "e")]
)
def test_a_student_finds_a_short_that_latches_an_input(built, spec, latched):
    rig = Rig(built(spec))
    rig.plant(f"short:{latched},y")
    result = Fingers(rig, patience=8).verify()
    assert any(text.startswith(f"input {latched} and output y are shorted") for text in result.diagnoses)


def test_a_student_who_stops_has_not_passed(built):
    class Quitter(Fingers):
        def next_key(self, seconds):
            if "3/8" in self.line:
                return "q"
            return super().next_key(seconds)

    assert Quitter(Rig(built("full-adder"))).verify().summary == "wiring: 6 of 8 rows not answered"


def test_with_no_keyboard_the_command_fails_and_does_not_wait(built):
    with VirtualKit(built("xor")) as kit:
        result = run("verify", "xor", "--port", kit.raw_url, "--guided", input="")
    assert result.exit_code == 1
    assert "4 of 4 rows not answered" in result.stdout


def test_a_wide_table_gets_few_rows_that_still_try_each_button_and_led(built):
    build = built("adder:4")
    table = build.model.table().values
    rows = choose_rows(build, table)
    assert {0, *(1 << bit for bit in range(8))} <= rows.keys()
    assert len(rows) < 16
    for output in range(5):
        assert {table[row, output] for row, leds in rows.items() if output in leds} == {False, True}


def test_keys_toggle_a_monitored_kit_s_inputs():
    result = run("monitor", "and", "--board", "uno", "--sim", input="ab1x")
    assert [line.partition("  (")[0] for line in result.stdout.splitlines()] == [
        "a=0 b=0 -> y=0",
        "a=1 b=0 -> y=0",
        "a=1 b=1 -> y=1",
        "a=0 b=1 -> y=0",
    ]
    assert [line.split(":")[1] for line in result.stdout.splitlines()] == ["-2)", "-1)", "+0)", "-1)"]


def test_the_monitor_shows_the_pads_and_not_the_keys():
    result = run("monitor", "or", "--board", "uno", "--sim", "--fault", "swap:a,b", input="aq")
    assert result.stdout.splitlines()[-1].startswith("a=0 b=1 -> y=1")


def test_a_kit_that_does_not_match_is_shown_without_sums(built):
    with VirtualKit(built("nor")) as kit:
        result = run("monitor", "and", "--port", kit.raw_url, input="q")
    assert "does not match" in result.stderr
    assert result.stdout == "D2=0 D3=0 -> A0=1\n"


def test_a_frame_fits_the_terminal(built):
    model = built("adder:4").model
    pins = {"in": ",".join(f"I{n}" for n in range(8)), "out": ",".join(f"O{n}" for n in range(5))}
    identity = parse_identity(
        "nnembed 1 kind=gates board=b build=0 holds=80 in={in} out={out}".format(**pins)
    )
    reading = Reading([0] * len(model.inputs), [0] * len(model.outputs), [], {})
    lines = Panel(identity, model, [], keys_for(model.inputs, [])).frame(reading, height=21).splitlines()
    assert len(lines) == 21
    assert lines[-1] == f"and {len(model.units) - 2} more units"
