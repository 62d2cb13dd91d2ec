"""The values that students work out on paper."""

import json

import numpy as np
import pytest

from nnembed import CheckError, explain, train
from nnembed.core.activation import ACTIVATIONS, ON_PAPER
from support.system import ROOT, nnembed

EXAMPLES = ROOT / "examples"
AND4 = "y = a & b & c & d"


def trace(spec, rule, *options):
    return json.loads(nnembed("train", spec, "--rule", rule, "--trace", "--json", *options).stdout)["trace"]


def weights(entries):
    return [(*entry["weights"], entry["bias"]) for entry in entries]


def test_hebb_row_by_row():
    assert weights(trace("and", "hebb")) == [(1, 1, -1), (2, 0, -2), (1, 1, -3), (2, 2, -2)]
    assert weights(trace("or", "hebb")) == [(1, 1, -1), (0, 2, 0), (1, 1, 1), (2, 2, 2)]
    assert [entry["inputs"] for entry in trace("or", "hebb")] == [[-1, -1], [-1, 1], [1, -1], [1, 1]]


def test_hebbs_or_keeps_its_sums_and_is_not_optimal():
    answers = json.loads(nnembed("explain", "or", "--rule", "hebb", "--json").stdout)
    assert answers["sums"] == {"y": [-2, 2, 2, 6]}
    assert answers["optimal"] == {"y": False}
    assert weights([answers["learned"]["y"], answers["smallest_bipolar"]["y"]]) == [(2, 2, 2), (1, 1, 1)]
    assert explain("or", rule="hebb", rate=0.5).verdicts["y"].is_optimal


def test_hebb_fails_on_xor_and_on_a_separable_table():
    assert weights(trace("xor", "hebb"))[-1] == (0, 0, 0)
    assert weights(trace(AND4, "hebb"))[-1] == (2, 2, 2, 2, -14)
    with pytest.raises(CheckError, match=r"(?s)1111.*cannot help.*--rule perceptron"):
        train(AND4, rule="hebb").checked_model()


@pytest.mark.parametrize(
    ("spec", "first_epoch", "clean_epoch", "last"),
    [
        ("and", [(0, 0, -1), (0, 0, -1), (0, 0, -1), (1, 1, 0)], 6, (2, 1, -3)),
        ("or", [(0, 0, -1), (0, 1, 0), (0, 1, 0), (0, 1, 0)], 4, (1, 1, -1)),
    ],
)
def test_perceptron_row_by_row(spec, first_epoch, clean_epoch, last):
    entries = trace(spec, "perceptron")
    assert weights(entries[:4]) == first_epoch
    assert [entry["epoch"] for entry in entries] == [at // 4 + 1 for at in range(4 * clean_epoch)]
    assert weights(entries[-4:]) == [last] * 4
    (unit,) = train(spec, rule="perceptron").checked_model().units
    assert (*unit.weights.values(), unit.bias) == last
    assert train(spec, rule="perceptron", epochs=1).model.answers([0, 0]).tolist() == [[True]]


@pytest.mark.parametrize(("spec", "solution"), [("and", (0.5, 0.5, -0.5)), ("or", (0.5, 0.5, 0.5))])
def test_delta_approaches_least_squares(spec, solution):
    assert weights(trace(spec, "delta"))[-1] == pytest.approx(solution, abs=0.01)
    finer = train(spec, rule="delta", rate=0.001, epochs=10_000)
    assert finer.runs[0].weights == pytest.approx(solution, abs=0.002)
    finer.checked_model()


def test_the_proof_for_xor():
    answers = json.loads(nnembed("explain", "xor", "--json").stdout)
    assert answers["separable"] == {"y": False}
    assert answers["proof"] == {"y": {"true_rows": [1, 2], "false_rows": [0, 3]}}


def test_mcculloch_pitts_networks():
    gates = train(EXAMPLES / "1-gates-by-hand.toml").checked_model()
    assert [(*unit.weights.values(), -unit.bias) for unit in gates.units] == [
        (1, 1, 1),
        (1, 1, 2),
        (-1, 0),
        (-1, 0),
    ]
    xor = train(EXAMPLES / "6-xor-by-hand.toml").checked_model()
    assert [(*unit.weights.values(), -unit.bias) for unit in xor.units] == [(1, -1, 1), (-1, 1, 1), (1, 1, 1)]


def test_the_activations_at_and_around_zero():
    around = np.array([-2, 0, 2])
    for name, values in {
        "step": [0, 1, 1],
        "signum": [-1, 0, 1],
        "linear": [-2, 0, 2],
        "relu": [0, 0, 2],
    }.items():
        assert ON_PAPER[name].value(around.astype(float)).tolist() == values
        assert ACTIVATIONS[name].apply(around).tolist() == values
    assert ON_PAPER["sigmoid"].value(around) == pytest.approx(1 / (1 + np.exp(-around)))


@pytest.mark.parametrize("name", ON_PAPER)
def test_each_derivative_matches_finite_differences(name):
    curve, points = ON_PAPER[name], np.linspace(-3, 3, 20)
    measured = (curve.value(points + 1e-6) - curve.value(points - 1e-6)) / 2e-6
    assert curve.slope(curve.value(points)) == pytest.approx(measured, abs=1e-6)
