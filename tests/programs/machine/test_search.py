"""The smallest network for a machine."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import nnembed
from nnembed.core.problem import row_bits
from nnembed.programs.machine.behaviour import behaviour_of, compare
from nnembed.programs.machine.equivalence import minimize
from nnembed.programs.machine.learn.merging import smallest_covers
from support.machines import Kiss2, random_kiss2


def read(text):
    Path("a.kiss2").write_text(text)
    return nnembed.read("a.kiss2").problem


@pytest.mark.parametrize(
    ("spec", "units"), [("sr-latch", 1), ("shift-register:5", 5), ("detector:1011", 3), ("counter:4", 5)]
)
def test_outputs_are_state_bits(spec, units):
    model = nnembed.train(spec).model
    assert len(model.units) <= units and set(model.outputs.values()) <= set(model.memory)


def test_a_shift_register_is_found_under_any_names():
    names = random.Random(0).sample("abcdefgh", 8)
    lines = [f"{x} {names[s]} {names[(2 * s + x) % 8]} {s >> 2}" for s in range(8) for x in (0, 1)]
    trained = nnembed.train(read(".i 1\n.o 1\n" + "\n".join(lines)))
    assert len(trained.model.units) == 3 and trained.learned.proved_minimal


def test_states_that_nothing_tells_apart_are_merged():
    twelve = read(".i 1\n.o 1\n" + "".join(f"- s{n} s{(n + 1) % 12} {int(n % 3 == 0)}\n" for n in range(12)))
    assert len(minimize(twelve).states) == 3


@pytest.mark.parametrize("seed", range(12))
def test_every_cover_does_all_that_is_asked(seed):
    machine = read(random_kiss2(seed, states=8, open_share=0.55).replace("00 s0 *", "00 s0 s1"))
    covers = smallest_covers(machine, random.Random(0))
    assert all(len(cover.states) < len(machine.states) for cover in covers)
    assert not any(compare(machine, cover).counterexample for cover in covers)
    assert covers or len(machine.states) <= 4


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_the_network_does_what_the_file_says(seed):
    text, rng = random_kiss2(seed, states=4), random.Random(seed)
    model, reference = nnembed.train(read(text), max_fan_in=4).model, Kiss2(text)
    assert max(len(unit.weights) for unit in model.units) <= 4
    for _ in range(30):
        rows, wanted, state = [], [], reference.start
        while state and len(rows) < 12:
            rows.append([rng.randrange(2), rng.randrange(2)])
            state, outputs = reference.step(state, dict(zip(reference.inputs, rows[-1], strict=True)))
            wanted.append(outputs)
        for answer, outputs in zip(nnembed.predict(model, rows), wanted, strict=True):
            assert outputs.items() <= dict(zip(model.outputs, map(int, answer.split()), strict=True)).items()


def test_a_model_file_keeps_its_memory_and_its_clock():
    trained = nnembed.train("traffic-light", clock="2hz")
    trained.save("model.json")
    assert nnembed.read("model.json").model == trained.model and trained.model.clock == "2Hz"
    assert nnembed.train("traffic-light").model.clock == "button"  # though its search was stored
    red = nnembed.read("model.json", outputs=["amber"]).model
    assert len(red.units) == 1 and len(behaviour_of(red)[0].states) == 2


def test_the_shortest_counterexample_is_spelled_out():
    counter = nnembed.read("counter:4").problem
    early = replace(counter, successors=counter.successors % 11)
    (text,) = compare(counter, early).findings("logic").diagnoses
    assert text.startswith(
        "after reset, tick 11 times. That should lead to the state '1011'. There, q3 should be 1, not 0"
    )


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("step", [1, -5])
def test_a_sum_that_wraps_round_needs_only_its_carry_besides(step, order):
    values = row_bits((np.arange(64) + step) % 64, 6)[:, ::order]
    table = nnembed.TruthTable(tuple("abcdef"), tuple("uvwxyz"), values, np.ones_like(values))
    model = nnembed.train(table).model
    assert len(model.units) <= 7 and (model.table().values == values).all()
