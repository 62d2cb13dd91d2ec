"""What the firmware promises of its pins, measured from outside them. benchmarks/agreement.py does more."""

from dataclasses import replace

import msgspec
import numpy as np
import pytest

import nnembed
from nnembed.core.board import find_board
from nnembed.core.machine_model import MachineModel
from nnembed.core.model import Signal, Unit
from nnembed.core.problem import TruthTable
from support.images import build_model
from support.probe import Probe, check_on_pins
from support.random_builds import random_signals, random_table, with_gcc


def built(spec, board, engine="auto", signals=None):
    model = nnembed.train(spec).checked_model()
    return build_model(model, board, engine, signals)


@pytest.mark.parametrize("engine", ["table", "network"])
@pytest.mark.parametrize("board", ["uno", "pico"])
def test_all_sixteen_two_input_tables_at_once(board, engine):
    values = np.array([[number >> row & 1 for number in range(16)] for row in range(4)], bool)
    table = TruthTable(("a", "b"), tuple(f"f{n}" for n in range(16)), values, np.ones_like(values))
    check_on_pins(built(table, board, engine), table)


@pytest.mark.parametrize(
    ("board", "spec", "target"),
    [
        ("uno", "full-adder", 10),
        ("uno", (6, 6), 10),
        ("uno", "seven-segment-hex", 20),
        ("uno", "comparator:4", 20),
        ("uno", "parity:8", 20),
        ("uno", (8, 8), 28),
        ("pico", "full-adder", 2),
        ("pico", (5, 5), 2),
        ("pico", (12, 8), 12),
    ],
)
def test_default_builds_meet_their_latency_targets(board, spec, target):
    if isinstance(spec, tuple):  # don't-cares keep the search short; the model still fills every row
        spec = random_table(*spec, seed=0, specified=16 / 2 ** spec[0])
    build = built(spec, board)
    assert 0 < check_on_pins(build, trials=150) <= build.manifest.latency_cycles <= target


@pytest.mark.parametrize(
    ("board", "engine", "inputs", "outputs"),
    [
        ("uno", "table", 3, 5),
        ("uno", "table", 9, 2),
        ("uno", "network", 10, 3),
        ("mega", "table", 5, 4),
        ("mega", "network", 7, 6),
        ("pico", "pio", 4, 3),
        ("pico", "table", 8, 4),
        ("pico", "network", 6, 5),
    ],
)
def test_random_tables_pins_and_polarities_with_both_compilers(board, engine, inputs, outputs):
    table = random_table(inputs, outputs, seed=1, specified=24 / 2**inputs)
    signals = random_signals(find_board(board), table, seed=inputs, window=5 if engine == "pio" else None)
    build = built(table, board, engine, signals)
    check_on_pins(build, table)
    check_on_pins(with_gcc(build), table, trials=10, bounded=False)


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_outputs_on_one_port_change_together(board):
    probe = Probe.of(built("p = a; q = ~a; r = a", board, "network"))
    for row in (1, 0):
        probe.press(row)
        probe.run(1e-4)
        changes = probe.changes()
        assert (len(changes), len({change.cycle for change in changes})) == (3, 1)


@pytest.mark.parametrize("board", ["uno", "pico"])
def test_a_bouncing_button_gives_one_edge_and_delays_no_other_input(board):
    build = built("p = a; q = b", board, signals={"a": Signal(debounce_ms=5)})
    probe, millisecond = Probe.of(build), build.board.clock_hz // 1000
    for row in (0b10, 0b00, 0b10, 0b00):
        probe.press(row)
        probe.run(0.002)
    assert probe.changes() == []
    assert probe.latency(0b01, millisecond // 10) > 0
    probe.press(0b11)
    pressed = probe.chip.cycles
    probe.run(0.008)
    (edge,) = probe.changes()
    assert 5 * millisecond <= edge.cycle - pressed <= build.manifest.latency_cycles


def test_an_input_that_shares_a_controls_name_is_debounced_on_its_own_pin():
    model = MachineModel(("clock",), (Unit("y", {"clock": 1}, -1),), {"y": "y"}, clock="button")
    probe = Probe.of(build_model(model, "uno", signals={"clock": Signal(debounce_ms=5)}))
    probe.press(1)
    probe.run(0.002)
    assert probe.changes() == []
    probe.run(0.006)
    assert len(probe.changes()) == 1


def test_the_probe_catches_each_broken_promise():
    build = built("xor", "uno")
    manifest, (output,) = build.manifest, build.manifest.outputs

    def claiming(**claims):
        return replace(build, manifest=msgspec.structs.replace(manifest, **claims))

    unused_input = msgspec.structs.replace(manifest.inputs[1], pin="D9")
    for broken, message in [
        (claiming(latency_cycles=manifest.latency_cycles - 2), "were promised|are wrong after"),
        (claiming(outputs=(msgspec.structs.replace(output, pin="A5"),)), "which are not outputs"),
        (claiming(outputs=(msgspec.structs.replace(output, active="low"),)), "not right 100 ms after"),
    ]:
        with pytest.raises(AssertionError, match=message):
            check_on_pins(broken)
    with pytest.raises(AssertionError, match=r"D3 is unused|not right"):
        check_on_pins(claiming(inputs=(manifest.inputs[0], unused_input)))
    assert Probe.of(replace(build, model=nnembed.train("or").model)).wrong_rows(100) == [3]
