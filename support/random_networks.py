"""Seeded random networks of every activation, and every path by which a kit lets a user reach one.

The expected answers come from `step` below, which shares nothing with nnembed's own evaluator.
"""

import math
from itertools import product
from random import Random

import numpy as np

from nnembed.core.activation import ACTIVATIONS
from nnembed.core.machine_model import MachineModel, Stored
from nnembed.core.model import Model, Unit
from nnembed.programs.logic.stored import stored_values
from support.images import build_model
from support.wire import ask, booted, swept, typed

_CLIP = {"relu": (0, 255), "sigmoid": (-128, 127), "tanh": (-128, 127)}
_FUNCTIONS = {
    "step": lambda x: int(x >= 0),
    "signum": lambda x: (x > 0) - (x < 0),
    "linear": lambda x: x,
    "relu": lambda x: x,
    "sigmoid": lambda x: round(255 / (1 + math.exp(-x / 16))),
    "tanh": lambda x: round(127 * math.tanh(x / 32)),
}


def _value(unit, values):
    total = (unit.bias + sum(weight * values[name] for name, weight in unit.weights.items())) >> unit.shift
    low, high = _CLIP.get(unit.activation, (total, total))
    return _FUNCTIONS[unit.activation](min(max(total, low), high))


def step(model, row, memory=()):
    """The outputs as a string of bits, and the memory after a tick."""
    values, true_from = dict(zip(model.sources, [*row, *memory], strict=True)), {}
    for unit in model.units:
        values[unit.name] = _value(unit, values)
        true_from[unit.name] = 128 if unit.activation == "sigmoid" else 1
    outputs = "".join(str(int(values[name] >= true_from.get(name, 1))) for name in model.outputs.values())
    return outputs, tuple(values[stored.next] for stored in stored_values(model).values())


def random_network(seed, units=None, activations=None, has_memory=None):
    """One sum reads every hidden unit, so that many values are live at once. One network in four has memory.

    Two outputs are single bits of that sum, so they show an error that is too small to change its sign.
    """
    rng = Random(seed)
    units = units or round(rng.triangular(12, 100, 24))
    activations = activations or rng.choice(
        [list(ACTIVATIONS), rng.sample(list(ACTIVATIONS), rng.randint(1, 2))]
    )
    has_memory = seed % 4 == 3 if has_memory is None else has_memory
    inputs, stored = list("abcde"[: rng.randint(2, 3) if has_memory else rng.randint(3, 5)]), {}
    if has_memory:
        stored = {f"q{at}": rng.choice(["step", "step", "relu"]) for at in range(rng.randint(1, 3))}
    output_count, largest = rng.randint(1, 3), rng.choice([1, 3, 30, 30, 200, 1000, 70_000])
    reach = dict.fromkeys(inputs, 1) | {name: 1 if kind == "step" else 255 for name, kind in stored.items()}
    samples = [{name: rng.randint(0, 1) for name in reach} for _ in range(16)]
    made = []

    def add(name, sources, activation, spread=None):
        """The bias puts the median sum at zero, and the shift brings the rest near the activation's range."""
        most = max(1, min(largest, 2**27 // sum(reach[source] for source in sources)))
        weights = {source: rng.choice([-1, 1]) * rng.randint(1, most) for source in sources}
        sums = sorted(sum(weight * row[source] for source, weight in weights.items()) for row in samples)
        spare_bits = (sums[-1] - sums[0]).bit_length() - (spread or rng.choice([6, 8, 8, 12, 18]))
        unit = Unit(name, weights, -sums[8], activation, max(0, spare_bits))
        widest = 2 * sum(abs(weight) * reach[source] for source, weight in weights.items()) >> unit.shift
        reach[name] = {"step": 1, "signum": 1, "linear": widest + 1}.get(activation, 255)
        for row in samples:
            row[name] = _value(unit, row)
        made.append(unit)

    hidden = [f"h{at}" for at in range(max(1, units - 6 - output_count - len(stored)))]
    for name in hidden:
        pool = [source for source in reach if reach[source] < 2**22]
        sources = rng.choice([pool[: len(inputs) + len(stored)], pool, pool[-6:]])
        add(name, rng.sample(sources, min(len(sources), rng.randint(2, 6))), rng.choice(activations))
    hidden = [name for name in hidden if reach[name] < 2**22] or inputs
    for name, kind in stored.items():
        # A stored relu reads only the inputs, so that the machine has few states.
        sources = inputs if kind == "relu" else rng.sample(hidden, min(len(hidden), 12))
        add(f"next_{name}", sources, kind, spread=2)
    add("total", hidden, "linear", spread=32)
    for at in range(output_count):
        sources = ["total"] if at == 0 else rng.sample(hidden, (len(hidden) + 3) // 4)
        add(f"out{at}", sources, rng.choice(["step", *activations]))
    place = rng.randint(1, max(1, reach["total"].bit_length() - 4))
    made += [Unit(f"from{at}", {"total": 1}, 0, "linear", at) for at in sorted({1, place, place + 1})]
    made.append(Unit("low", {"total": 1, "from1": -2}, -1))
    made.append(Unit("middle", {f"from{place}": 1, f"from{place + 1}": -2}, -1))
    outputs = {f"y{at}": f"out{at}" for at in range(output_count)} | {"y_low": "low", "y_middle": "middle"}
    outputs |= {f"z{name}": name for name in [*stored][:1]}
    memory = {name: Stored(f"next_{name}") for name in stored}
    if has_memory:
        return MachineModel(tuple(inputs), tuple(made), outputs, memory=memory, clock="edge")
    return Model(tuple(inputs), tuple(made), outputs)


def check_every_path(model, board, engine):
    """Builds the network, and checks its engine, the network itself, typed rows and the pins."""
    build = build_model(model, board, engine, folder=f"{board}-{engine}")
    chip = booted(build)
    try:
        (_check_machine if isinstance(model, MachineModel) else _check_gates)(build, chip)
    finally:
        chip.close()
    return build


def _typed_lines(chip, text, count):
    heard = typed(chip, text + "\n", 0.01)
    for _ in range(500):
        if heard.count("\n") >= count:
            break
        heard += typed(chip, "", 0.02)
    return heard.splitlines()


def _line(row, outputs):
    return f"{''.join(map(str, row))} -> {outputs}"


def _check_gates(build, chip):
    model = build.model
    expected = {row: step(model, row)[0] for row in product((0, 1), repeat=len(model.inputs))}
    answers = np.array([[bit == "1" for bit in outputs] for outputs in expected.values()])
    for letter in "SEF":
        assert (swept(chip, model, letter) == answers).all(), f"request {letter} is answered wrongly"
    assert _typed_lines(chip, "t", len(expected)) == [_line(*pair) for pair in expected.items()]
    assert _on_pins(build, chip, [*expected]) == [*expected.values()], "the pins are wrong"


def _on_pins(build, chip, rows):
    """The outputs for each row of values, which has the inputs and then any clock."""
    manifest = build.manifest
    wires = (*manifest.inputs, *manifest.controls)
    levels = (np.array(rows) == [wire.active == "high" for wire in wires]).astype(np.int8)
    inputs, outputs = ([build.board.pin(wire.pin) for wire in side] for side in (wires, manifest.outputs))
    typed(chip, "", 0.01)  # The promised latency holds once the serial port is idle.
    return ["".join(map(str, row)) for row in chip.apply(inputs, levels, outputs, manifest.latency_cycles)]


def _check_machine(build, chip):
    """A random run goes down every path: the engine, the network itself, a typed line and the pins."""
    model, rng = build.model, Random(0)
    rows = list(product((0, 1), repeat=len(model.inputs)))
    run, width = rng.choices(range(len(rows)), k=16), len(model.outputs)
    memories, lines = [tuple(stored.start for stored in model.memory.values())], []
    for number in run:
        outputs, memory = step(model, rows[number], memories[-1])
        memories.append(memory)
        lines.append((rows[number], outputs))
    assert _typed_lines(chip, "".join(str(bit) for row, _ in lines for bit in row), len(run)) == [
        _line(*line) for line in lines
    ]
    for letter, state in (("T", bytes.fromhex(ask(chip, "Q"))), ("E", bytes(memories[0]))):
        for number, (_, outputs) in zip(run, lines, strict=True):
            body = ask(chip, letter, number.to_bytes(2) + bytes(2) + state)
            bits = "".join(f"{int(digit, 16):04b}" for digit in body)
            assert bits[:width] == outputs, f"request {letter} is answered wrongly"
            state = int(bits[width : width + 8 * len(state)], 2).to_bytes(len(state))
    shown = _on_pins(build, chip, [[*row, clock] for row, _ in lines for clock in (0, 1)])
    assert shown[::2] == [outputs for _, outputs in lines], "the pins are wrong"
