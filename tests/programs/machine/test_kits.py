"""Kits with memory, in the emulators."""

import re
import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.core.errors import InputError
from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.model import Unit
from nnembed.kits.capabilities import Clock
from nnembed.kits.virtual.kit import VirtualKit
from support.classifiers import compiled_sketch
from support.machines import Kiss2, Pins, first_difference, random_kiss2
from support.rig import Rig
from support.sketches import compiled
from support.system import ROOT, need, python
from support.system import nnembed as command
from support.wire import framed

slow = pytest.mark.slow
both_chips = pytest.mark.parametrize("board", ["uno", "pico"])


def count_on(pins):
    return int("".join(map(str, pins.outputs().values())), 2)


@pytest.mark.parametrize(("board", "engine"), [*product(["uno", "pico"], ["table", "network"])])
def test_the_pins_do_what_the_file_says_within_the_promised_cycles(board, engine):
    Path("a.kiss2").write_text(text := random_kiss2(1, states=3, open_share=0.1))
    build = nnembed.build("a.kiss2", board=board, clock="edge", engine=engine)
    assert first_difference(Pins(build), Kiss2(text)) is None
    assert first_difference(Pins(build), Kiss2(random_kiss2(2, states=3, open_share=0.1)))


def test_scattered_pins_and_other_polarities():
    Path("a.kiss2").write_text(text := random_kiss2(1, states=3, open_share=0.1))
    wires = {"x0": 'pin = "A5"', "x1": 'pin = "D12"\nactive = "high"', "y0": 'pin = "D4"\nactive = "low"'}
    wires["clock"] = 'pin = "D5"\nactive = "high"'
    sections = "".join(f"[signals.{name}]\n{settings}\n" for name, settings in wires.items())
    Path("a.toml").write_text(f'spec = "a.kiss2"\nclock = "edge"\n{sections}')
    build = nnembed.build("a.toml", board="uno")
    assert (build.manifest.clock.pin, build.manifest.clock.active) == ("D5", "high")
    assert first_difference(Pins(build), Kiss2(text)) is None


@pytest.mark.parametrize(
    ("board", "wires"),
    [
        ("uno", {}),
        ("pico", {"x0": "GP6", "x1": "GP7", "clock": "GP2"}),
        pytest.param("uno", {"x0": "D6", "x1": "D7", "clock": "D2"}, marks=slow),
        pytest.param("mega", {"x0": "A8", "x1": "A9", "clock": "D7", "y0": "D42", "y1": "D43"}, marks=slow),
        pytest.param("pico2", {"x0": "GP20", "x1": "GP21"}, marks=slow),
    ],
)
def test_a_hand_timed_loop_keeps_its_promise_at_any_moment_with_no_glitch(board, wires):
    Path("a.kiss2").write_text(text := random_kiss2(3, states=4, open_share=0))
    # A clock that is moved from its usual pin is also given the other polarity.
    sections = [f'[signals.{name}]\npin = "{pin}"\n' for name, pin in wires.items()]
    sections = [each + 'active = "high"\n' if "clock" in each else each for each in sections]
    Path("a.toml").write_text(f'spec = "a.kiss2"\nclock = "edge"\n{"".join(sections)}')
    build, reference, rng = nnembed.build("a.toml", board=board), Kiss2(text), Random(0)
    assert list(build.folder.rglob("machine_loop.c"))
    pins, state, levels = Pins(build), reference.start, {"x0": 0, "x1": 0, "clock": 0}
    pins.chip.set_line(115200, dtr=True)
    pins.wait(0.1)
    pins.chip.record(build.board.pin(wire.pin) for wire in build.manifest.outputs)
    promised = build.manifest.latency_cycles or build.manifest.allowed_cycles
    for step in range(600):
        if step % 100 == 99:  # The loop is left for a request, and must take up where it was.
            pins.chip.send(framed("Q").encode())
            pins.wait(0.005)
            assert pins.chip.receive() and not pins.chip.changes()
        name, before = rng.choice(list(levels)), pins.outputs()
        levels[name] ^= 1
        if name == "clock" and levels[name]:
            state = reference.step(state, levels)[0]
        pins.set(**levels)
        pins.chip.run(promised + rng.randrange(2) * rng.randrange(20))
        assert pins.outputs() == (after := reference.step(state, levels)[1])
        assert len(pins.chip.changes()) == len(after.items() - before.items())


@both_chips
def test_a_bouncing_button_gives_one_tick_a_press(board):
    pins, rng = Pins(nnembed.build("counter:3", board=board)), Random(0)
    for presses in range(1, 7):
        for settled in (1, 0):
            for bounce in range(2 * rng.randrange(1, 6)):
                pins.set(clock=settled ^ bounce % 2)
                pins.wait(rng.uniform(1e-5, 1.5e-3))
            pins.set(clock=settled)
            pins.wait(0.015)
            assert count_on(pins) == presses
    pins.set(clock=1)
    pins.chip.reset()
    pins.wait(0.12)
    assert count_on(pins) == 0  # held at power-on


@both_chips
def test_the_chips_own_clock_keeps_its_rate(board):
    pins = Pins(build := nnembed.build("counter:3", board=board, clock="150Hz"))
    pins.chip.record()
    pins.wait(0.4)
    moments = [
        change.cycle for change in pins.chip.changes() if change.pin.name == build.manifest.outputs[-1].pin
    ]
    assert build.manifest.clock is None
    assert (len(moments) - 1) * build.board.clock_hz / (moments[-1] - moments[0]) == pytest.approx(
        150, rel=0.004
    )


@both_chips
def test_serial_traffic_loses_no_tick_at_10_khz(board):
    pins, ticks = Pins(nnembed.build("counter:3", board=board, clock="edge")), 0
    pins.chip.set_line(115200, dtr=True)
    pins.wait(0.1)
    requests = [framed("I"), framed("T", bytes(5)), framed("K", (1500).to_bytes(2)), "?", "1" * 30 + "\n"]
    for request in requests:
        pins.chip.send(request.encode())
        for _ in range(250 if board == "uno" else 40):
            for level in (1, 0):
                pins.set(clock=level)
                pins.wait(50e-6)
            ticks += 1
            assert count_on(pins) == ticks % 8
        pins.wait(0.02)
        assert pins.chip.receive()


def mutants(machine):
    for state, row in product(*map(range, machine.successors.shape)):
        for other in set(range(len(machine.states))) - {machine.successors[state, row]}:
            successors = machine.successors.copy()
            successors[state, row] = other
            yield replace(machine, successors=successors)
        values = machine.values.copy()
        values[state, row] ^= True
        yield replace(machine, values=values)


def outputs_of(machine, rows):
    state, seen = 0, []
    for row in rows:
        seen.append(machine.values[state, row].tolist())
        state = machine.successors[state, row]
    return seen


@pytest.mark.parametrize("step", [12, pytest.param(1, marks=slow)])
def test_every_mutant_of_one_transition_that_changes_behaviour_is_caught(step):
    Path("a.csv").write_text("state,x=0,x=1\nA,A/0,B/0\nB,C/0,B/0\nC,D/0,B/1\nD,A/0,B/0")  # D is as good as A
    right, verdicts = nnembed.build("a.csv", board="uno", clock="edge"), []
    machine = right.spec.problem
    for mutant in list(mutants(machine))[::step]:
        runs = (rows for length in range(1, 9) for rows in product((0, 1), repeat=length))
        shortest = next(
            (rows for rows in runs if outputs_of(mutant, rows) != outputs_of(machine, rows)), None
        )
        result = Rig(nnembed.build(mutant, board="uno", folder="mutant")).verify(right, problem=machine)
        assert result.passed == (shortest is None)
        if shortest:
            ticks = re.findall(r"(?:(\d+) times )?with x=\d", result.diagnoses[0])
            assert sum(int(count or 1) for count in ticks) == len(shortest)
        verdicts.append(result.passed)
    assert False in verdicts and (step > 1 or True in verdicts)


def test_verify_leaves_the_state_alone_even_on_a_bad_line():
    build = nnembed.build("counter:3", board="uno", clock="edge")
    rig = Rig(build)
    rig.chip.run(100_000)
    with rig.link() as link:
        for _ in range(5):
            Clock.of(build.spec).tick(link)
        rig.plant("damage:0.01")
        for _ in range(6):
            Clock.of(build.spec).tick(link)
        assert link.repeats
    rig.plant()
    for options in ({}, {"pins": True}, {"pads": rig}):
        assert rig.verify(**options).passed
        assert [rig.chip.pad(build.board.pin(wire.pin)).drive for wire in build.manifest.outputs] == [0, 1, 1]


@pytest.mark.parametrize(
    "arguments",
    [
        "detector:1011 --board uno",
        "examples/spiking-oscillator.toml --board pico",
        pytest.param("jk-flip-flop --board pico", marks=slow),
        pytest.param("jk-flip-flop --board uno --tester uno", marks=slow),
        pytest.param("examples/spiking-winner.toml --board mega --engine network --clock edge", marks=slow),
        pytest.param("counter:8 --board nano --clock edge", marks=slow),
    ],
)
def test_verify_passes_and_names_its_checks(arguments):
    spec, *options = arguments.split()
    result = command("verify", ROOT / spec if "/" in spec else spec, *options, "--sim")
    assert result.exit_code == 0 and "every transition" in result.stdout and "pins: " in result.stdout, (
        result.output
    )


@pytest.mark.parametrize("fault", ["stuck:clock=0", "swap:q0,q1"])
def test_a_fault_in_the_wires_fails_with_the_shortest_counterexample(fault):
    options = {"clock": "edge", "sim": True, "faults": [fault], "reports": ["class.html"]}
    (kit,) = nnembed.verify("shift-register:2", board="uno", **options).kits
    assert [check.passed for check in kit.checks] == [True, False]
    assert "after reset, tick with d=1. That should lead to the state '01'" in kit.diagnoses[0]
    page = Path("class.html").read_text("utf-8")
    assert "8 of 8 transitions right" in page and "<th>Transition</th>" in page


@pytest.mark.parametrize(("board", "fault"), [("uno", "stuck:d=0"), ("pico", "swap:q0,q1")])
def test_a_fault_in_the_wires_is_found_by_ticks_over_serial(board, fault):
    (kit,) = nnembed.verify("shift-register:2", board=board, clock="400Hz", sim=True, faults=[fault]).kits
    assert [check.passed for check in kit.checks] == [True, False]
    assert "after reset, tick with d=1. That should lead to the state '01'" in kit.diagnoses[0]


def test_another_clock_fails_and_the_clocks_pin_is_guarded():
    with VirtualKit(nnembed.build("counter:2", board="uno", clock="2Hz")) as kit:
        assert (
            "the kit's clock is 2Hz" in nnembed.verify("counter:2", kit.raw_url, clock="3Hz").kits[0].summary
        )
    assert b"controls=D9/low/up/10" in nnembed.build("counter:2", board="uno").flash


def test_the_fixture_ticks_and_each_test_starts_from_reset():
    Path("test_it.py").write_text(
        """import pytest
@pytest.mark.nnembed("shift-register:2")
@pytest.mark.parametrize("turn", range(2))
def test_shifts(kit, turn):
    assert kit.press(d=1) == kit.evaluate(d=1) == {"q1": 0, "q0": 0}
    assert [kit.tick(d=1), kit.tick()] == [{"q1": 0, "q0": 1}, {"q1": 1, "q0": 0}]
@pytest.mark.nnembed("counter:2", clock="1Hz")
def test_by_itself(kit):
    assert kit.tick() == {"q1": 0, "q0": 1}
"""
    )
    assert "3 passed" in python("-m", "pytest", "-q", "-p", "no:cacheprovider", "test_it.py").stdout


def test_the_monitor_shows_the_memory():
    result = python(
        "-m", "nnembed", *["monitor", "d-flip-flop", "--board", "uno", "--sim"], stdin=None, input="dc"
    )
    assert "q: now=0" in result.stdout and "q: now=1" in result.stdout.splitlines()[-1], result.stderr


def test_exported_c_runs_as_the_model_does():
    gcc, path = need("gcc", "gcc"), ROOT / "examples/spiking-winner.toml"
    assert nnembed.export(path, folder=".").cost is None
    Path("main.c").write_text(
        """#include <stdio.h>
#include "model.h"
int main(void) {
    model_memory_t memory = MODEL_AT_RESET;
    for (int n = 0; n < 99; n++) {
        bool in[3] = { n % 7 < 4, n % 5 < 3, n % 11 < 8 }, out[3];
        model_predict(&memory, in, out);
        printf("%d %d %d\\n", out[0], out[1], out[2]);
        model_tick(&memory, in);
    }
}"""
    )
    subprocess.run(
        [gcc, *["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c", "model.c"]], check=True
    )
    printed = subprocess.run(["./a.out"], capture_output=True, text=True).stdout.splitlines()
    assert printed == nnembed.predict(path, [[n % 7 < 4, n % 5 < 3, n % 11 < 8] for n in range(99)])


@pytest.mark.parametrize(
    ("spec", "clock"), [("detector:101", "button"), pytest.param("counter:2", "5Hz", marks=slow)]
)
def test_an_exported_sketch(spec, clock):
    nnembed.export(spec, format="arduino", folder="work", clock=clock)
    image = compiled_sketch("work")
    with VirtualKit(find_board("uno"), image=image) as kit:
        assert nnembed.verify(spec, kit.raw_url, clock=clock).passed
    if clock == "button":
        assert nnembed.verify(spec, board="uno", sim=True, firmware=image).passed
    else:
        with nnembed.connect(spec, board="uno", firmware=image, clock=clock) as kit:
            kit.wait(0.5)
            assert kit.read_pins() == {"q1": 1, "q0": 0}


TOGGLE = """bool q, was;
void setup() { pinMode(2, INPUT_PULLUP); pinMode(3, INPUT_PULLUP);
               pinMode(9, INPUT_PULLUP); pinMode(A0, OUTPUT); }
void loop() {
  bool j = !digitalRead(2), k = !digitalRead(3), is = !digitalRead(9);
  if (EDGE) q = j && !q || !k && q;
  was = is;
  digitalWrite(A0, q);
  delay(100);
}"""


@slow
@pytest.mark.parametrize(("edge", "passes"), [("is && !was", True), ("was && !is", True), ("is", False)])
def test_a_students_sketch_with_memory(tmp_path, edge, passes):
    image = compiled(TOGGLE.replace("EDGE", edge), tmp_path)
    assert nnembed.verify("jk-flip-flop", board="uno", sim=True, firmware=image).passed == passes


def test_a_count_that_wraps_round_is_caught(tmp_path):
    sketch = """int ones; bool was;
void setup() { pinMode(2, INPUT_PULLUP); pinMode(9, INPUT_PULLUP); pinMode(A0, OUTPUT); }
void loop() {
  bool is = !digitalRead(9);
  if (is && !was) ones = digitalRead(2) ? 0 : (ones + 1) % 16;
  was = is;
  digitalWrite(A0, ones >= 2);
  delay(5);
}"""
    (kit,) = nnembed.verify("detector:11", board="uno", sim=True, firmware=compiled(sketch, tmp_path)).kits
    assert not kit.passed and "tick 16 times with x=1" in kit.diagnoses[0]


def test_answers_are_marked_by_what_they_do():
    answers = {
        "units.toml": ("[units.Q]\nweights = { s = 1, r = -2 }\nprevious = { Q = 1 }\nthreshold = 1", "pass"),
        "equations.txt": ("next(q) = s | q & ~r", "pass"),
        "table.csv": ("state,sr=00,sr=01,sr=10,q\nlow,low,low,high,0\nhigh,high,low,high,1", "pass"),
        "forgetful.txt": ("next(q) = s", "fail"),
        "gates.txt": ("q = s & ~r", "error"),
    }
    for name, (text, _) in answers.items():
        Path(name).write_text(text)
    marks = nnembed.grade("sr-latch", list(answers)).submissions
    assert {mark.submission: mark.result for mark in marks} == {
        name: each[1] for name, each in answers.items()
    }
    assert marks[0].units == marks[0].fewest_units == 1 and "tick with s=1 r=0" in marks[3].reason


@pytest.mark.parametrize("board", ["mega", pytest.param("uno", marks=slow), pytest.param("pico", marks=slow)])
def test_a_state_too_large_for_the_registers(board):
    ring = (
        f"[units.u{at}]\nprevious = {{ u{(at - 1) % 24} = 1 }}\nthreshold = 1\nstart = {int(at == 0)}\n"
        for at in range(24)
    )
    Path("a.toml").write_text('outputs = ["u0", "u23"]\n' + "".join(ring))
    assert nnembed.verify("a.toml", board=board, clock="edge", engine="network", sim=True).passed


def test_a_tour_that_would_take_too_long_still_visits_every_state(monkeypatch):
    monkeypatch.setattr("nnembed.programs.machine.checks._TOUR_SECONDS", 0.01)
    good, bad = (
        nnembed.verify("shift-register:3", board="uno", clock="edge", sim=True, faults=faults).kits[0]
        for faults in ([], ["stuck:q2=0"])
    )
    assert good.passed and "every state" in good.checks[1].method and 8 <= good.checks[1].rows < 16
    assert not bad.passed


def slow_toggle(width):
    """Its first output changes at every tick, and its second takes thousands of cycles to work out."""
    hidden = [Unit(f"h{at}", {"a": 900 + at, "q": 7 - at}, -300, "tanh") for at in range(width)]
    layer = [Unit(f"g{at}", {unit.name: 7001 - 333 * at for unit in hidden}, 5, "tanh", 9) for at in range(8)]
    last = [Unit("busy", {unit.name: 3 for unit in layer}, 0), Unit("flip", {"q": -1}, 0)]
    outputs = {"toggle": "q", "y": "busy"}
    return MachineModel(
        ("a",), (*hidden, *layer, *last), outputs, memory={"q": Stored("flip")}, clock="400Hz"
    )


def ticks_in_a_second(build):
    pins = Pins(build)
    pins.chip.record()
    pins.wait(1)
    return sum(change.pin.name == build.manifest.outputs[0].pin for change in pins.chip.changes())


def test_a_slow_network_keeps_the_rate_of_its_clock():
    build = nnembed.build(slow_toggle(40), board="uno", engine="network")
    assert build.manifest.inference_cycles > 7000
    assert ticks_in_a_second(build) == pytest.approx(400, abs=1)


@slow
def test_a_rate_that_cannot_be_kept_is_refused_for_one_that_can():
    with pytest.raises(InputError, match="cannot keep a clock of 400Hz") as refusal:
        nnembed.build(slow_toggle(90), board="mega", engine="network")
    offered = int(re.search(r"--clock (\d+)Hz", str(refusal.value))[1])
    build = nnembed.build(slow_toggle(90), board="mega", engine="network", clock=f"{offered}Hz")
    assert ticks_in_a_second(build) == pytest.approx(offered, abs=1)
