"""The one-unit rules, against the same rules worked row by row in exact fractions."""

from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from nnembed import CheckError, InputError, TruthTable, train
from nnembed.core.problem import all_rows

RULES = [
    *product(["hebb", "delta"], ["step", "signum", "linear"]),
    *product(["perceptron"], ["step", "signum"]),
]


def random_table(seed, input_count):
    random = np.random.default_rng(seed)
    rows = all_rows(input_count)
    separable = rows @ random.normal(size=input_count) > random.normal()
    care = random.random((len(rows), 2)) < 0.8
    values = np.column_stack([separable, random.random(len(rows)) < 0.5]) & care
    return TruthTable(tuple(f"x{at}" for at in range(input_count)), ("p", "q"), values, care)


def on_paper(table, column, rule, activation, rate, weights, epochs):
    false = 0 if (rule, activation) == ("perceptron", "step") else -1
    rows = zip(all_rows(len(table.inputs)), table.values[:, column], table.care[:, column], strict=True)
    cases = [
        ([1 if bit else false for bit in (*row, 1)], 1 if true else false) for row, true, care in rows if care
    ]
    for inputs, target in cases * epochs:
        total = sum(w * x for w, x in zip(weights, inputs, strict=True))
        output = int(total >= 0) if activation == "step" else (total > 0) - (total < 0)
        error = {"hebb": target, "perceptron": target - output, "delta": target - total}[rule]
        weights = [w + rate * error * x for w, x in zip(weights, inputs, strict=True)]
        yield [float(weight) for weight in weights]


@pytest.mark.parametrize(("rule", "activation"), RULES)
@pytest.mark.parametrize("seed", range(5))
def test_every_step_is_the_one_on_paper(rule, activation, seed):
    input_count = seed + 1 if seed < 4 or rule == "delta" else 9  # 9 is past the perceptron's look-ahead
    table, start = random_table(seed, input_count), [Fraction(at - 3, 10) for at in range(input_count + 1)]
    trained = train(
        table, rule=rule, activation=activation, rate=0.1, start=list(map(float, start)), epochs=4
    )
    for column, run in enumerate(trained.runs):
        expected = list(on_paper(table, column, rule, activation, Fraction(1, 10), start, run.epochs))
        assert run.steps().weights == pytest.approx(np.array(expected), abs=1e-8)
        assert run.weights == pytest.approx(expected[-1], abs=1e-8)


@pytest.mark.parametrize(("rule", "activation"), RULES)
def test_quantizing_changes_no_answer(rule, activation):
    for seed in range(12):
        table = random_table(seed, 1 + seed % 6)
        trained = train(table, rule=rule, activation=activation, rate=[0.03, 0.1][seed % 2], epochs=7)
        for run in trained.runs:
            wrong = run.examples.rows[run.examples.wrong(run.weights)]
            assert list(trained.wrong_rows.get(run.examples.output, [])) == list(wrong)


def test_decimal_weights_become_small_integers():
    (unit,) = train("and", rule="perceptron", rate=0.1).checked_model().units
    assert (unit.weights, unit.bias) == ({"a": 2, "b": 1}, -3)


def test_signum_keeps_its_zero():
    model = train("xor", rule="hebb", activation="signum").model
    assert model.scores(all_rows(2)).ravel().tolist() == [0, 0, 0, 0]


def test_the_perceptron_learns_a_large_separable_table():
    train(random_table(1, 12), outputs=["p"], rule="perceptron").checked_model()


@pytest.mark.parametrize("rule", ["hebb", "perceptron", "delta", "backprop"])
def test_tables_that_are_constant_or_say_nothing(rule):
    care = np.array([[True, True, False]] * 4)
    table = TruthTable(("a", "b"), ("one", "zero", "free"), np.array([[True, False, False]] * 4), care)
    assert train(table, rule=rule).wrong_rows == {}
    assert train(table, rule=rule, outputs=["free"]).wrong_rows == {}


@pytest.mark.parametrize(
    ("spec", "options", "advice"),
    [
        ("and", {"rule": "perceptron", "epochs": 2}, "More epochs will help"),
        ("and", {"rule": "perceptron", "threshold": 1}, "round in a circle"),
        ("and", {"rule": "perceptron", "threshold": 9, "epochs": 2}, "More epochs can help"),
        ("nand", {"rule": "perceptron", "threshold": 1}, "no weights give this with a fixed threshold"),
        ("or", {"rule": "hebb", "threshold": 9, "values": "binary"}, "More epochs can help"),
        ("and", {"rule": "hebb", "values": "binary-bipolar"}, "--values bipolar"),
        ("xor", {"rule": "perceptron"}, "cannot help: no single unit"),
        ("xor", {"rule": "delta"}, "cannot help: no single unit"),
        ("and", {"rule": "hebb", "start": [0, 0, 9]}, "More epochs can help"),
        ("and", {"rule": "delta", "start": [0, 0, 9], "epochs": 2}, "More epochs can help"),
        ("and", {"rule": "delta", "rate": 1}, "Lower --rate"),
        ("parity:10", {"rule": "delta", "rate": 100}, "grow without end"),
        ("y = a & b & c & d", {"rule": "delta"}, "least squared error"),
    ],
)
def test_a_wrong_unit_says_whether_more_epochs_can_help(spec, options, advice):
    with pytest.raises(CheckError, match=advice):
        train(spec, **options).checked_model()
    assert bool(train(spec, **options | {"epochs": 300}).wrong_rows) != advice.startswith("More epochs")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rule": "hebb", "hidden": [2]}, "no use for --hidden.*backprop"),
        ({"rule": "backprop", "max_weight": 3}, "no use for --max-weight.*exact"),
        ({"rule": "delta", "effort": "high"}, "no use for --effort"),
        ({"rule": "perceptron", "seed": 1, "start": [0, 0, 0]}, "--start and --seed"),
        ({"rule": "delta", "dead_band": 1}, "no use for --dead-band.*perceptron"),
        ({"rule": "perceptron", "dead_band": 0, "activation": "step"}, "Leave out --activation"),
        ({"rule": "perceptron", "dead_band": 0, "values": "binary"}, "needs targets of -1 and"),
        ({"rule": "perceptron", "dead_band": 0, "fires": "above"}, "--fires is for a hard limit"),
        ({"rule": "perceptron", "threshold": 1, "start": [0, 0, 0]}, "needs 2.*no bias"),
        ({"rule": "backprop", "optimiser": "plain", "activation": "sigmoid", "values": "bipolar"}, "tanh"),
        ({"values": "bipolar"}, "exact has no use for --values"),
        ({"epochs": 3}, "exact has no use for --epochs"),
        ({"bits": 4}, "no use for --bits"),
        ({"rule": "perceptron", "activation": "relu"}, "step, signum"),
        ({"rule": "backprop", "activation": "step"}, "tanh, sigmoid, relu, linear"),
        ({"rule": "hebb", "start": [1, 2]}, "needs 3"),
        ({"rule": "backprop", "start": [1, 2]}, "needs 9"),
        ({"rule": "hebb", "start": [0, 0, 1e300]}, "from -10,000 to 10,000"),
        ({"rule": "hebb", "rate": 1e300}, "from 1e-07 to 1,000"),
        ({"rule": "hebb", "epochs": 10**9}, "from 1 to 100,000"),
        ({"rule": "backprop", "hidden": [10**6]}, "limit"),
    ],
)
def test_a_setting_that_cannot_be_used_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        train("and", **options)


def test_a_row_very_near_the_boundary_does_not_blow_the_weights_up():
    (unit,) = train("y = a & ~b | c", rule="delta").checked_model().units  # least squares puts 100 on it
    assert max(map(abs, unit.weights.values())) <= 127


@pytest.mark.parametrize(("rule", "least"), [("hebb", 4), ("delta", 4), ("perceptron", 20)])
def test_each_rule_reports_its_progress(rule, least):
    fractions = []
    train("starter", rule=rule, progress=lambda fraction, _: fractions.append(fraction))
    assert len(fractions) >= least and fractions == sorted(fractions) and 0.75 <= fractions[-1] < 1
