"""The exercises in examples/, with the numbers that their textbooks print."""

import json
from pathlib import Path

import pytest

from support.system import ROOT, nnembed


def example(number):
    (path,) = (ROOT / "examples").glob(f"textbook-{number}-*.toml")
    return path


def trace(*arguments, status=0):
    result = nnembed("train", *arguments, "--trace", "--json")
    assert result.exit_code == status
    return json.loads(result.stdout)["trace"]


def weights(entry):
    return (*entry["weights"], entry["bias"])


def test_hebb_fails_on_inputs_of_0_and_1():
    assert weights(trace(example(1), status=1)[-1]) == (0, 0, -2)
    assert weights(trace(example(1), "--values", "bipolar")[-1]) == (2, 2, -2)


@pytest.mark.parametrize(("number", "last", "clean_epoch"), [(2, (1, 1, -1), 2), (3, (2, 3, -4), 10)])
def test_the_perceptron_with_a_dead_band(number, last, clean_epoch):
    entries = trace(example(number))
    assert (weights(entries[-1]), entries[-1]["epoch"]) == (last, clean_epoch)
    assert {entry["epoch"] for entry in entries if entry["y"] != entry["target"]} == {*range(1, clean_epoch)}


def test_adaline():
    entries = trace(example(4))
    assert weights(entries[3]) == (0.26213, 0.27873, 0.24387)
    totals = [sum(entry["squared_error"] for entry in entries[at : at + 4]) for at in (0, 4)]
    assert [round(total, 4) for total in totals] == [3.0211, 1.9384]
    assert {"0.26213", "3.021087", "1.938447"} <= set(nnembed("train", example(4), "--trace").stdout.split())


def test_a_fixed_threshold():
    assert weights(trace(example(5))[-1]) == (1.1, 1.1, 0)
    assert "bias" not in nnembed("train", example(5), "--trace").stdout.splitlines()[1]


def test_real_inputs():
    entries = trace(example(6))
    assert [entry["weights"] for entry in entries] == [[2, 1.2], [3, -0.8], *[[3, 0.2]] * 4]


def test_one_step_of_backpropagation():
    (step,) = trace(example(7))
    units = step["units"]
    figures = [
        units["o1"]["y"],
        units["o2"]["y"],
        step["error"],
        *(unit["weights"][0] for unit in units.values()),
    ]
    printed = ["0.751365", "0.772928", "0.298371", "0.149781", "0.249751", "0.358916", "0.511301"]
    assert [f"{figure:.6f}" for figure in figures] == printed
    text = nnembed("train", example(7), "--trace").stdout
    assert text.startswith("Backpropagation by plain gradient descent") and all(
        each in text for each in printed
    )
    assert nnembed("train", "xor", "--rule", "backprop", "--trace").stdout.startswith(
        "Backpropagation by Adam"
    )


@pytest.mark.parametrize(
    ("rows", "options", "heading"),
    [
        ("0,,1\n1,,0", [], "values -1 and +1 (the rule's usual)"),
        ("-1,,1\n1,,-1", [], "values -1 and +1 (as in the file)"),
        ("0,,1\n1,,-1", [], "inputs 0 and 1, targets -1 and +1 (as in the file)"),
        ("-1,,1\n1,,0", [], "inputs -1 and +1, targets 0 and 1 (as in the file)"),
        ("-1,,1\n1,,-1", ["--values", "binary"], "values 0 and 1 (as set)"),
    ],
)
def test_the_heading_says_which_values_were_used(rows, options, heading):
    Path("not.csv").write_text(f"a,,out\n{rows}\n")
    assert (
        heading in nnembed("train", "not.csv", "--rule", "hebb", "--trace", *options).stdout.splitlines()[0]
    )


def test_a_file_that_writes_false_in_two_ways_needs_a_choice_only_from_a_rule():
    Path("mixed.csv").write_text("a,b,,y\n0,-1,,0\n0,1,,0\n1,-1,,0\n1,1,,1\n")
    result = nnembed("train", "mixed.csv", "--rule", "hebb")
    assert result.exit_code == 2 and "--values" in result.stderr
    assert nnembed("train", "mixed.csv", "--rule", "hebb", "--values", "bipolar").exit_code == 0
    assert nnembed("lab", "mixed.csv", "--board", "uno").exit_code == 0


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("a b | y\n1 1 | 1\n0 0 | 0\n1 1 | 1", ["--missing", "zero"], [3, 0, 3, 1, 2]),
        ("a b | y\n1 1 | 1\nx 1 | 1\nx 0 | 0", [], [3, 1, 0, 2]),
        (".i 2\n.o 1\n.type fr\n11 1\n00 0\n01 0\n", [], [3, 0, 1]),
    ],
)
def test_rows_come_in_the_files_order(text, options, rows):
    Path("table.txt").write_text(text)
    entries = trace("table.txt", "--rule", "perceptron", *options)
    assert [entry["row"] for entry in entries if entry["epoch"] == 1] == rows


def test_each_seed_draws_its_own_short_starting_weights():
    def start(seed):
        lines = nnembed("train", ROOT / "examples/4-perceptron-and.toml", "--seed", seed, "--trace").stdout
        return tuple(map(float, lines.splitlines()[3].split()[1:]))

    starts = [start(seed) for seed in range(30)]
    assert len(set(starts)) == 30 and start(7) == starts[7] and any(starts[0])
    assert all(abs(weight) <= 0.5 and weight == round(weight, 2) for each in starts for weight in each)


@pytest.mark.parametrize("method", [["delta"], ["backprop", "--optimiser", "plain", "--activation", "tanh"]])
def test_epochs_runs_just_so_many(method):
    assert trace("or", "--rule", *method)[-1]["epoch"] < 300
    assert trace("or", "--rule", *method, "--epochs", 300)[-1]["epoch"] == 300
