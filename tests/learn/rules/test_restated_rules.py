"""Each rule as a textbook states it, against the trace of random files with random settings."""

import json
import math
from fractions import Fraction
from itertools import pairwise, product
from pathlib import Path
from random import Random

import pytest

from nnembed import predict, train

LOWS = {"binary": (0, 0), "bipolar": (-1, -1), "binary-bipolar": (0, -1), "bipolar-binary": (-1, 0)}


def tenths(random, most):
    return Fraction(random.randint(-most, most), 10)


def exercise(random, usual, targets=1, needs_minus_one=False):
    """Writes rows.csv. Returns the options that read it, the rows that a rule should see, and false."""
    count, form = random.randint(2, 4), random.choice(["table", "pixels", "real"])
    allowed = [name for name in LOWS if LOWS[name][1] or not needs_minus_one]
    written, chosen = random.choice(allowed), random.choice([None, None, random.choice(allowed)])
    bits = list(product([False, True], repeat=count))
    bits = random.sample(bits, random.randint(3, len(bits)))
    truths = [
        [bool((at + k) % 2) if at < 2 else random.random() < 0.5 for k in range(targets)]
        for at in range(len(bits))
    ]
    points = [[tenths(random, 20) + Fraction(1, 100) for _ in row] for row in bits]

    def rows(input_low, target_low):
        inputs = points if form == "real" else [[1 if bit else input_low for bit in row] for row in bits]
        return [
            (x, [1 if true else target_low for true in row]) for x, row in zip(inputs, truths, strict=True)
        ]

    names = [f"t{at}" for at in range(targets)]
    lines = [[f"x{at}" for at in range(count)] + names]
    lines += [[f"{float(value):g}" for value in x + t] for x, t in rows(*LOWS[written])]
    Path("rows.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    if form == "table":
        reading = {"outputs": names, "inputs": lines[0][:count], "missing": "dont-care"}
    else:
        reading = random.choice([{"targets": names}, {"label": "t0"} if targets == 1 else {"targets": names}])
    lows = LOWS[chosen or (usual if written == "binary" and form != "real" else written)]
    return reading | {"values": chosen}, rows(*lows), lows[1]


def one_unit(rule, rows, low, rate, weights, epochs, threshold, fires, dead_band):
    for _ in range(epochs):
        mistakes = 0
        for x, (t,) in rows:
            x = [*x, 1 if threshold is None else 0]
            total = sum(w * value for w, value in zip(weights, x, strict=True))
            net = total - (threshold or 0)
            if dead_band is not None:
                y = 1 if net > dead_band else -1 if net < -dead_band else 0
                change = t if y != t else 0
            elif rule == "delta":
                y, change = total, t - total
            else:
                y = 1 if net > 0 or (net == 0 and fires != "above") else low
                change = t if rule == "hebb" else t - y
            weights = [w + rate * change * value for w, value in zip(weights, x, strict=True)]
            mistakes += y != t
            yield [*x[:-1], t, total, y, *weights, *[(t - y) ** 2] * (rule == "delta")]
        if rule == "perceptron" and not mistakes:
            return


@pytest.mark.parametrize("variant", ["hebb", "perceptron", "dead band", "delta"])
def test_the_one_unit_rules(variant):
    for seed in range(60):
        random, has_band = Random(f"{variant}{seed}"), variant == "dead band"
        rule = "perceptron" if has_band else variant
        options, rows, low = exercise(random, "binary" if variant == "perceptron" else "bipolar", 1, has_band)
        rate = Fraction(random.choice([1, 2, 5] if rule == "delta" else [10, 25, 50, 100]), 100)
        threshold = random.choice([None, tenths(random, 5)])
        start = [tenths(random, 5) for _ in range(len(rows[0][0]) + (threshold is None))]
        fires = None if has_band else random.choice([None, "above"])
        dead_band, epochs = abs(tenths(random, 5)) if has_band else None, random.randint(1, 5)
        numbers = {"rate": rate, "threshold": threshold, "dead_band": dead_band}
        options |= {name: float(value) for name, value in numbers.items() if value is not None}
        trained = train(
            "rows.csv", rule=rule, start=list(map(float, start)), epochs=epochs, fires=fires, **options
        )
        found = [
            [*e["inputs"], e["target"], e["sum"], e["y"], *e["weights"], e["bias"]]
            + ([e["squared_error"]] if rule == "delta" else [])
            for e in json.loads(trained.json(trace=True))["trace"]
        ]
        start += [0] * (threshold is not None)
        expected = one_unit(rule, rows, low, rate, start, epochs, threshold, fires, dead_band)
        assert found == [pytest.approx(list(map(float, step)), abs=1e-7) for step in expected], seed
        assert bool(trained.wrong_rows) == trained.runs[0].examples.wrong(trained.runs[0].weights).any(), seed


CURVES = {
    "sigmoid": (lambda s: 1 / (1 + math.exp(-s)), lambda y: y * (1 - y)),
    "tanh": (math.tanh, lambda y: 1 - y * y),
    "relu": (lambda s: max(s, 0), lambda y: float(y > 0)),
    "linear": (lambda s: s, lambda y: 1),
}


def backpropagation(rows, layers, activation, rate):
    curves = [CURVES[activation]] * (len(layers) - 1) + [
        CURVES["linear" if activation == "relu" else activation]
    ]
    for x, targets in rows:
        outputs, sums = [list(map(float, x))], []
        for layer, (f, _) in zip(layers, curves, strict=True):
            sums.append([sum(w * v for w, v in zip(unit, [*outputs[-1], 1], strict=True)) for unit in layer])
            outputs.append(list(map(f, sums[-1])))
        blames = [t - y for t, y in zip(targets, outputs[-1], strict=True)]
        error, deltas = sum(blame**2 for blame in blames) / 2, []
        for depth in reversed(range(len(layers))):
            delta = [blame * curves[depth][1](y) for blame, y in zip(blames, outputs[depth + 1], strict=True)]
            blames = [
                sum(unit[i] * d for unit, d in zip(layers[depth], delta, strict=True))
                for i in range(len(outputs[depth]))
            ]
            layers[depth] = [
                [w + rate * d * v for w, v in zip(unit, [*outputs[depth], 1], strict=True)]
                for unit, d in zip(layers[depth], delta, strict=True)
            ]
            deltas.insert(0, delta)
        by_layer = zip(sums, outputs[1:], deltas, layers, strict=True)
        yield [
            error,
            *(n for each in by_layer for *three, unit in zip(*each, strict=True) for n in (*three, *unit)),
        ]


@pytest.mark.parametrize("activation", CURVES)
def test_plain_backpropagation(activation):
    for seed in range(15):
        random, count = Random(f"{activation}{seed}"), 1 + seed % 2
        options, rows, low = exercise(random, "bipolar" if activation == "tanh" else "binary", count)
        if activation == "sigmoid" and low:
            continue
        hidden, rate = [random.randint(1, 3) for _ in range(random.randint(1, 2))], random.uniform(0.01, 0.05)
        sizes = pairwise([len(rows[0][0]), *hidden, count])
        layers = [[[random.uniform(-1, 1) for _ in range(n + 1)] for _ in range(units)] for n, units in sizes]
        start = [weight for layer in layers for unit in layer for weight in unit]
        options |= {"activation": activation, "hidden": hidden, "rate": rate, "start": start, "epochs": 3}
        entries = json.loads(train("rows.csv", rule="backprop", optimiser="plain", **options).json(True))[
            "trace"
        ]
        found = [
            [
                e["error"],
                *(
                    n
                    for u in e["units"].values()
                    for n in (u["sum"], u["y"], u["delta"], *u["weights"], u["bias"])
                ),
            ]
            for e in entries
        ]
        assert found == [
            pytest.approx(step, abs=1e-9) for step in backpropagation(rows * 3, layers, activation, rate)
        ]


@pytest.mark.parametrize(
    ("width", "reading"), [(9, {"missing": "dont-care"}), (25, {"label": "t"}), (63, {"label": "t"})]
)
@pytest.mark.parametrize("fires", ["at-or-above", "above"])
def test_a_noisy_letter_gets_the_answer_that_it_gets_on_paper(width, reading, fires):
    random, ties = Random(width), 0
    for _ in range(8):
        letters = [[random.choice([-1, 1]) for _ in range(width)] for _ in range(2)]
        lines = [[*(f"p{at}" for at in range(width)), "", "t"], [*letters[0], "", 1], [*letters[1], "", -1]]
        Path("letters.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
        shades = [-1, 0, 1] if "label" in reading else [-1, 1]
        noisy = [[random.choice(shades) for _ in range(width)] for _ in range(50)]
        sums = [sum((a - b) * x for a, b, x in zip(*letters, row, strict=True)) for row in noisy]
        answers = predict("letters.csv", noisy, rule="hebb", fires=fires, **reading)
        assert [answer == "1" for answer in answers] == [s > 0 if fires == "above" else s >= 0 for s in sums]
        ties += sums.count(0)
    assert ties
