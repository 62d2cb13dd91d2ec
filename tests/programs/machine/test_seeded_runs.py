"""Networks whose states are too many to list, which are checked on seeded runs."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.core.machine_model import MachineModel
from nnembed.core.problem import row_bits
from nnembed.kits.virtual.kit import VirtualKit
from nnembed.programs.machine.behaviour import listing_of, next_units
from nnembed.programs.machine.seeded_runs import seeded_runs
from nnembed.programs.machine.stepper import Stepper
from support.classifiers import compiled_sketch
from support.random_networks import random_network
from support.rig import Rig
from support.student import Handout, Student
from support.system import ROOT, python
from support.system import nnembed as command

slow = pytest.mark.slow
EXAMPLE = ROOT / "examples/spiking-rates.toml"
TWO = EXAMPLE.read_text("utf-8")


def ring(count):
    return 'outputs = ["n0", "n1"]\n' + "".join(
        f"[units.n{at}]\nweights = {{ x{at % 4} = {11 + at}, x{(at + 1) % 4} = 5 }}\nthreshold = 255\n"
        f"previous = {{ n{(at + 1) % count} = -30 }}\nleak = {[2, 0.25][at % 2]}\nrefractory = {2 + at % 3}\n"
        for at in range(count)
    )


WIDE = f"[units.n]\nweights = {{ {', '.join(f'x{at} = 2' for at in range(16))} }}\nthreshold = 20\nleak = 2\n"
MIXED = f"{TWO}[units.either]\nweights = {{ more_a = 1, a = 1, b = 1 }}\nthreshold = 2\n"


def project(text, name="a.toml"):
    Path(name).write_text(text)
    return name


def model_of(text):
    return nnembed.train(project(text)).model


def test_the_stepper_gives_what_the_models_evaluator_gives():
    models = [model for model in map(random_network, range(60)) if isinstance(model, MachineModel)]
    assert len(models) > 5
    for model in models:
        most = np.array([most for _, most in model.source_ranges().values()], np.int64)
        sources, width = np.random.default_rng(0).integers(most + 1, size=(99, len(most))), len(model.inputs)
        following, outputs = Stepper(model).step(sources[:, :width] == 1, sources[:, width:].astype(np.uint8))
        assert np.array_equal(following, model.evaluate(sources)[1][:, next_units(model)])
        assert np.array_equal(outputs, model.answers(sources))


@pytest.mark.parametrize(("thresholds", "states"), [((63, 65), 4096), ((64, 65), None)])
def test_the_listing_ends_at_the_limit(thresholds, states):
    text = "".join(f"[units.n{each}]\nbias = 1\nthreshold = {each}\nleak = 0\n" for each in thresholds)
    listing = listing_of(model_of(text))
    assert (listing and len(listing[1])) == states


def test_each_neuron_fires_rests_and_leaks_in_the_runs():
    model = model_of(ring(10))
    runs = seeded_runs(model)
    for at in range(10):
        spike, potential, rest = map(list(model.memory).index, (f"n{at}", f"v(n{at})", f"rest(n{at})"))
        assert any(run.states[1, spike] and 0 < run.states[2, rest] < run.states[1, rest] for run in runs)
        assert any(run.states[1, potential] == [252, 190][at % 2] for run in runs)  # A charge of 254 leaks.


@pytest.mark.parametrize("text", [MIXED, WIDE, ring(3), pytest.param(ring(10), marks=slow)], ids=range(4))
def test_the_runs_show_any_number_that_is_off_by_one(text):
    right = model_of(text)
    runs = seeded_runs(right)
    inputs = row_bits([row for run in runs for row in run.rows], len(right.inputs))
    states = np.concatenate([run.states[:-1] for run in runs])
    wanted = np.hstack(Stepper(right).step(inputs, states))
    for number in re.finditer(r"(?<== )-?\d+(?=\s|,)", text):
        for value in {int(number[0]) - 1, min(int(number[0]) + 1, 255)} - {int(number[0])}:
            mutant = model_of(f"{text[: number.start()]}{value}{text[number.end() :]}")
            assert (np.hstack(Stepper(mutant).step(inputs, states)) != wanted).any(), (number, value)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("a = 9", "a = 10", r"v\(more_a\) should be \d+, not \d+"),
        ("threshold = 100\nleak = 1", "threshold = 101\nleak = 1", "more_a should be 1, not 0"),
        ("leak = 0.03125", "leak = 0.035", r"v\(more_b\) should be"),
        ("refractory = 2", "refractory = 3", r"rest\(more_a\) should be 2, not 3"),
        ("leak = 1", "leak = 1\nstart = 1", "start otherwise"),
        ("refractory = 2", "", "stores other values"),
    ],
    ids=["weight", "threshold", "leak", "refractory", "start", "memory"],
)
def test_a_kit_with_a_wrong_number_fails(right, wrong, words):
    faulty = nnembed.build(project(TWO.replace(right, wrong)), board="uno", folder="faulty")
    result = Rig(faulty).verify(nnembed.build(EXAMPLE, board="uno"))
    assert not result.passed and re.search(words, " ".join(result.diagnoses + result.problems))


@slow
def test_a_right_kit_passes_keeps_its_state_and_wrong_wires_fail():
    rig = Rig(nnembed.build(EXAMPLE, board="uno", clock="edge"))
    for options in ({"pins": True}, {"pads": rig}):
        result = rig.verify(**options)
        assert result.passed and [check.name for check in result.checks] == ["logic", "pins"]
        for check in result.checks:
            assert check.method.startswith(f"{check.rows} seeded runs") and "every" not in check.method
    with rig.link() as link:
        assert link.request("Q") == "00" * 5
    for fault in ("swap:a,b", "swap:more_a,more_b", "stuck:clock=0"):
        rig.plant(fault)
        result = rig.verify(pads=rig)
        assert [check.passed for check in result.checks] == [True, False], fault
        assert result.diagnoses[0].startswith("after reset, tick")


def test_swapped_pins_show_in_the_stored_values_though_no_output_shows_them():
    text = "[units.n]\nweights = { a = 1, b = 2 }\nthreshold = 255\nleak = 0\n"
    text += (
        "[units.m]\nbias = 1\nthreshold = 99\nleak = 0\n[units.y]\nweights = { n = 1, m = 1 }\nthreshold = 3"
    )
    rig = Rig(nnembed.build(project(text), board="uno", clock="edge"))
    rig.plant("swap:a,b")
    result = rig.verify(pads=rig)
    assert not result.passed and not result.checks[1].wrong_rows and "v(n) should be" in result.diagnoses[0]


@slow
@pytest.mark.parametrize(
    ("text", "options"),
    [
        (MIXED, "--board pico --clock button"),
        (WIDE, "--board mega"),
        (ring(10), "--board pico2 --clock 10Hz"),
    ],
    ids=["mixed", "wide", "ten"],
)
def test_verify_of_a_saved_model_says_that_it_took_seeded_runs(text, options):
    assert "seeded runs" in command("train", project(text), "-o", "model.json").stdout
    result = command("verify", "model.json", *options.split(), "--sim")
    assert result.exit_code == 0 and "transition" not in result.stdout, result.output
    assert re.findall(r"(\w+): (\d+) of \2 seeded runs right", result.stdout)[1][0] == "pins"


@slow
def test_64_stored_values_work_on_an_uno(monkeypatch):
    text = f"{ring(21)}[units.last]\nweights = {{ x0 = 1 }}\nprevious = {{ last = -1 }}\nthreshold = 1"
    rig = Rig(nnembed.build(project(text.replace('"n1"]', '"last"]')), board="uno", clock="edge"))
    monkeypatch.setattr("nnembed.programs.machine.checks.seeded_runs", lambda model: seeded_runs(model)[3:20])
    assert len(rig.build.model.memory) == 64 and rig.verify(pads=rig).passed


@slow
def test_an_exported_sketch_is_verified():
    nnembed.export(EXAMPLE, format="arduino", folder="work")
    with VirtualKit(nnembed.build(EXAMPLE, board="uno").board, image=compiled_sketch("work")) as kit:
        assert nnembed.verify(EXAMPLE, kit.raw_url).passed


@slow
def test_a_kit_ticks_and_the_monitor_shows_its_memory():
    with nnembed.connect(EXAMPLE, board="uno", clock="edge") as kit:
        assert [kit.tick(a=1)["more_a"] for _ in range(14)] == [0] * 12 + [1, 0]
    arguments = ["monitor", str(EXAMPLE), "--board", "uno", "--sim", "--clock", "edge"]
    result = python("-m", "nnembed", *arguments, stdin=None, input="ac")
    assert "v(more_a): now=8" in result.stdout.splitlines()[-1], result.stderr


def test_explain_shows_a_run():
    assert "A run from reset" in command("explain", EXAMPLE, "--plot", "a.vcd").stdout
    facts = json.loads(command("explain", EXAMPLE, "--json").stdout)
    first = facts["run"][0]
    assert facts["states"] is None and (first["inputs"], first["next"]) == ("11", [0, 6, 0, 0, 8])


@slow
def test_a_worksheet_has_spikes_and_is_marked():
    student = Student(Handout(nnembed.lab(EXAMPLE, board="uno", worksheet=True)[0]))
    assert "1" in {str(value) for id, value in student.cells.items() if id.endswith("-0")}
    student.save("right.json")
    assert nnembed.grade(EXAMPLE, "right.json").submissions[0].result == "pass"


@pytest.mark.parametrize(
    "arguments",
    [
        "build --board uno --engine table",
        "explain --plot a.svg --picture states",
        "verify --board uno --sim --firmware a.hex",
    ],
)
def test_what_needs_the_listing_is_refused(arguments):
    Path("a.hex").write_text(":00000001FF\n")
    result = command(*arguments.split(), EXAMPLE)
    assert result.exit_code == 2 and "too many states to list" in result.stderr, result.stderr
