"""Hand-written neurons are read into the one definition, which judges their plain units."""

from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

import nnembed
from nnembed.core.errors import InputError
from nnembed.core.model import Unit
from nnembed.formats.project import hand_memory
from nnembed.formats.project.hand_neuron import neuron_units

NEURON = "[units.n]\nweights = { a = 70, b = -9 }\nbias = 2\nthreshold = 100\nleak = 0.25\nrefractory = 2\n"


@pytest.mark.parametrize("seed", range(20))
def test_a_neuron_spikes_as_the_manual_says(seed):
    rng = Random(seed)
    a, b, bias, refractory = rng.randint(20, 300), rng.randint(-40, 40), rng.randint(-2, 9), rng.randint(0, 3)
    start = rng.randrange(threshold := rng.choice([1, 255, rng.randint(2, 60), rng.randint(2, 60)]))
    leak = rng.choice([0, 1, 7, 0.5, 0.03, 0.251, 0.999])
    Path("a.toml").write_text(
        f"[units.n]\nweights = {{ a = {a}, b = {b} }}\nbias = {bias}\nthreshold = {threshold}\n"
        f"leak = {leak}\nrefractory = {refractory}\nstart = {start}\n"
    )
    rows = [[rng.random() < 0.7, rng.random() < 0.5] for _ in range(300)]
    potential, rest, spikes = start, 0, ["0"]
    for row in rows:
        charge = 0 if rest else max(0, potential + a * row[0] + b * row[1] + bias)
        spikes.append("01"[charge >= threshold])
        potential = max(0, charge - leak) if leak >= 1 else charge * round(256 * (1 - leak)) // 256
        potential, rest = (0, refractory) if charge >= threshold else (potential, max(0, rest - 1))
    assert nnembed.predict("a.toml", rows) == spikes[:-1]


@pytest.mark.parametrize(("leak", "kept", "shift"), [(0.25, 3, 2), (0.251, 192, 8), (0.1, 230, 8), (0, 1, 0)])
def test_a_leak_is_written_as_saved_models_and_worksheets_have_it(leak, kept, shift):
    Path("a.toml").write_text(NEURON.replace("0.25", str(leak)))
    wanted = Unit("next(v(n))", {"charge(n)": kept, "next(n)": -255 * kept}, 0, "relu", shift)
    assert nnembed.train("a.toml").model.units[2] == wanted


@pytest.mark.parametrize(
    ("at", "source"),
    [(0, "a"), (0, "v(n)"), (0, ""), (1, ""), (2, "charge(n)"), (2, ""), (3, "next(n)"), (3, "rest(n)")],
)
def test_units_that_stray_from_the_definition_are_refused(monkeypatch, at, source):
    def one_too_large(*arguments):
        units, memory = neuron_units(*arguments)
        unit = units[at]
        weights = {name: weight + (name == source) for name, weight in unit.weights.items()}
        units[at] = replace(unit, weights=weights, bias=unit.bias + (not source))
        return units, memory

    monkeypatch.setattr(hand_memory, "neuron_units", one_too_large)
    Path("a.toml").write_text(NEURON)
    with pytest.raises(InputError, match="line 1: the units of the neuron 'n'"):
        nnembed.train("a.toml")


def test_no_source_is_large_enough_to_wake_a_resting_neuron():
    text = '[units.big]\nweights = { x = 255 }\nbias = 0\nactivation = "linear"\n'
    text += "[units.n]\nweights = { big = 1 }\nthreshold = 9\nrefractory = 1\n"
    for weight in ("255", "300", "9000"):
        Path("a.toml").write_text(text.replace("255", weight))
        assert nnembed.predict("a.toml", [[1]] * 4) == ["0", "1", "0", "1"]
