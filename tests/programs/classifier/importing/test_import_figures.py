"""Tests what an import claims: its agreement on new rows, its accuracy, and that it is a classifier."""

import re
import shlex
import zipfile

import numpy as np
import pytest

import nnembed
from support.noise import save_sheet
from support.onnx_files import reference_classes, save_dense, save_graph, save_rows
from support.readings import refusal
from support.system import nnembed as run

LEVELS = np.array([[2.0], [3], [5], [11], [12], [14], [21], [23], [24]])
THIRDS = ([[-1, 0, 1]], [8, 0, -17])  # The first output wins below 8, and the last above 17.


def imported(*options):
    return run("import", "net.onnx", "rows.csv", *options)


def advice(result):
    """Returns the option with which a refusal ends."""
    return shlex.split(result.stderr[result.stderr.rindex("--") :])


@pytest.mark.parametrize("names", [("low", "mid", "high"), ("too low", "fine", "too high"), (2, 0, 1)])
def test_an_order_that_the_labels_contradict_is_refused_with_the_right_one(names):
    save_dense(*THIRDS)
    save_rows(LEVELS, np.repeat(names, 3))
    refused = imported("--label", "kind")
    assert (refused.exit_code, "contradict the order" in refused.stderr) == (2, True)
    result = imported("--label", "kind", "-o", "model.json", *advice(refused))
    assert re.search(r"integer model +100\.0%", result.stdout)
    assert nnembed.predict("model.json", [[1], [13], [30]]) == list(map(str, names))


def test_two_small_classes_may_not_be_swapped_either():
    save_dense(*THIRDS)
    rows, y = np.r_[np.linspace(0, 7, 200), 9:15, 19:25][:, None], ["a"] * 200 + ["b"] * 6 + ["c"] * 6
    assert "--classes a,b,c" in refusal(nnembed.from_onnx, "net.onnx", rows, y, classes=list("acb"))


def test_a_weak_network_keeps_its_order_and_shows_its_accuracy():
    model = save_dense(*THIRDS)
    rng = np.random.default_rng(0)
    rows = rng.uniform(0, 25, (300, 1))
    chosen = reference_classes(model, rows)
    y = np.where(rng.random(300) < 0.6, rng.integers(0, 3, 300), chosen)
    converted = nnembed.from_onnx("net.onnx", rows, y * 1.0, classes=["0", "1", "2"])
    assert converted.evaluation.float_accuracy == np.mean(chosen == y) < 0.7
    assert converted.evaluation.accuracy == np.mean(converted.model.classify(rows) == y)
    assert nnembed.from_onnx("net.onnx", rows).evaluation is None


def test_labels_that_name_no_output_give_no_accuracy_until_the_outputs_are_named():
    save_dense(*THIRDS)
    save_rows(LEVELS[:6], np.repeat(["low", "mid"], 3))
    result = imported("--label", "kind")
    assert ("Accuracy" in result.stdout, "No accuracy is shown" in result.stderr) == (False, True)
    result = imported("--label", "kind", "--classes", "low,mid,high")
    assert ("Accuracy on 6 rows" in result.stdout, "never chooses 'high'" in result.stderr) == (True, True)


@pytest.mark.parametrize("copies", [1, 50])
def test_few_rows_leave_room_and_say_what_was_judged(copies):
    save_dense(np.eye(2), [0, 0])
    converted = nnembed.from_onnx("net.onnx", [[20, 22], [23, 21], [21, 24]] * copies)
    assert nnembed.predict(converted.model, [[31, 38], [38, 31], [6, 9], [9, 6]]) == ["1", "0", "1", "0"]
    assert "made up" in converted.judged_on


@pytest.mark.parametrize("count", [4, 10, 40, 400])
@pytest.mark.parametrize("seed", range(3))
def test_the_agreement_holds_on_new_rows(count, seed):
    rng = np.random.default_rng(seed)
    constants = {"v": np.float32(rng.normal(size=(4, 12))), "w": np.float32(rng.normal(size=(12, 3)))}
    model = save_graph("a = MatMul(x, v) b = Relu(a) c = MatMul(b, w) y = Softmax(c)", constants)
    converted, new_rows = (
        nnembed.from_onnx("net.onnx", rng.normal(size=(count, 4))),
        rng.normal(size=(3000, 4)),
    )
    on_new_rows = np.mean(converted.model.classify(new_rows) == reference_classes(model, new_rows))
    assert on_new_rows > converted.agreement - 0.015


def test_a_feature_that_the_rows_never_move_still_counts():
    save_dense(np.eye(2), [0, 0])
    model = nnembed.from_onnx("net.onnx", np.c_[np.linspace(0, 10, 200), np.full(200, 5)]).model
    assert nnembed.predict(model, [[7, 9], [3, 1]]) == ["1", "0"]


def test_rows_that_set_a_range_do_not_vouch_for_it():
    """Each of 12 rows is alone in raising its own feature, so a model that has not seen it saturates."""
    rows = np.random.default_rng(0).random((120, 12))
    rows[np.arange(12), np.arange(12)] = 30
    save_dense(np.ones((12, 1)), [-25], "Sigmoid")
    with pytest.raises(nnembed.CheckError, match="--min-agreement") as refused:
        nnembed.from_onnx("net.onnx", rows)
    converted = nnembed.from_onnx("net.onnx", rows, min_agreement=float(str(refused.value).split()[-1]))
    assert (converted.differing_rows, converted.agreement) == ((), 0.9)
    assert converted.judged_on == "120 rows that did not set the ranges"


@pytest.mark.parametrize(
    ("weights", "biases", "message"),
    [
        ([[1.8]], [32], "same side of 0"),
        ([[1.8]], [-30], "--classes no,yes"),
        ([[1.8, 1]], [32, 273], "highest in the same place"),
    ],
)
def test_a_regression_is_refused(weights, biases, message):
    save_dense(weights, biases)
    save_rows(np.linspace(-5, 40, 200)[:, None])
    result = imported()
    assert (result.exit_code, "regression" in result.stderr, message in result.stderr) == (2, True, True)


def test_a_regression_on_zeros_and_ones_is_not_cut_at_zero():
    rows = np.linspace(-0.1, 1.1, 50)[:, None]
    save_dense([[1]], [0])
    assert "Take 0.5 from its last bias" in refusal(nnembed.from_onnx, "net.onnx", rows, rows > 0.5)
    save_dense([[1]], [-0.5])
    assert nnembed.from_onnx("net.onnx", rows, rows > 0.5).evaluation.accuracy == 1


SPAN = np.random.default_rng(0).uniform(-1.2, 1.2, (200, 1))
# Each has its weights and last node, and the target that it was trained on, as the sheet has it.
REGRESSIONS = {
    "a share": ([[1]], "Sigmoid", 1 / (1 + np.exp(-SPAN[:, 0]))),
    "a scaled price": ([[2]], "Sigmoid", 900 + 200 * SPAN[:, 0]),
    "a steering angle": ([[3]], "Tanh", np.tanh(3 * SPAN[:, 0])),
    "a position": ([[2, -5]], "Identity", -5 * SPAN[:, 0]),
    "two shares": ([[1, -1]], "Sigmoid", 1 / (1 + np.exp(SPAN[:, 0]))),
}


@pytest.mark.parametrize("name", REGRESSIONS)
def test_a_regression_is_refused_wherever_the_rows_carry_its_target(name):
    weights, ending, target = REGRESSIONS[name]
    save_dense(weights, [0] * len(weights[0]), ending)
    target = target + np.random.default_rng(1).normal(0, target.std() / 4, 200)
    save_sheet("rows.csv", {"remark": ["fine", "7"] * 100, "a": SPAN[:, 0], "b": target})
    for options in (["--ignore", "b,remark"], ["--inputs", "a", "--classes", "low,high"]):
        assert "estimates the column 'b', so it may be a regression" in imported(*options).stderr
    grades = np.searchsorted(np.quantile(target, [0.2, 0.4, 0.6, 0.8]), target)
    for labels in (grades, grades // 2 / 2):
        save_rows(SPAN, labels)
        assert "different numbers, where the network" in imported("--label", "kind").stderr


def test_a_classifier_may_have_other_columns_and_classes_in_its_rows():
    save_dense([[6]], [0], "Sigmoid")
    columns = {"a": SPAN[:, 0], "twin": 3 * SPAN[:, 0] + 9, "probability": 1 / (1 + np.exp(-6 * SPAN[:, 0]))}
    save_sheet("rows.csv", columns | {"kind": (SPAN[:, 0] > 0) * 1})
    assert imported("--inputs", "a", "--label", "kind").exit_code == 0
    assert imported("--inputs", "a", "--classes", "no,yes").exit_code == 2  # It cannot be told from a target.
    del columns["twin"]
    save_sheet("rows.csv", columns | {"other": SPAN[::-1, 0]})
    assert imported("--inputs", "a").exit_code == 0
    save_rows(SPAN, np.r_[7, 8, 9, SPAN[3:, 0] > 0])
    assert [imported("--label", "kind", *more).exit_code for more in ([], ["--classes", "0,1"])] == [2, 0]


@pytest.mark.parametrize(("weights", "ending"), [([[1]], "Sigmoid"), ([[1, -1]], "Identity")])
def test_a_network_that_may_be_a_regression_is_never_imported_in_silence(weights, ending):
    save_dense(weights, [0] * len(weights[0]), ending)
    save_rows(SPAN)
    assert "Nothing in the file or the rows shows" in imported().stderr
    assert "Nothing in" not in imported("--classes", "a,b").stderr


def test_a_last_curve_that_never_decides_is_refused():
    save_dense([[0.5]], [1], "Sigmoid")
    assert "same side of 0.5" in refusal(nnembed.from_onnx, "net.onnx", SPAN)
    save_dense([[1]], [0], "Tanh")
    assert "--classes no,yes" in refusal(nnembed.from_onnx, "net.onnx", SPAN)
    save_dense([[9]], [0], "Tanh")
    assert nnembed.from_onnx("net.onnx", SPAN).agreement > 0.99


def test_a_regressor_is_known_by_its_operator():
    save_graph("y = ai.onnx.ml.LinearRegressor<coefficients = [1.0, 2.0, 3.0, 4.0]>(x)", {})
    assert "regression" in refusal(nnembed.from_onnx, "net.onnx", np.eye(4), classes=["a", "b"])


def test_a_lone_logit_imports_if_its_rows_or_its_user_show_two_classes():
    save_dense([[2]], [-20])
    overlapping, ends = np.linspace(5, 15, 40)[:, None], [[6], [14]]
    apart = np.random.default_rng(0).normal(np.tile([6, 14], 40))[:, None]
    assert nnembed.predict(nnembed.from_onnx("net.onnx", apart).model, ends) == ["0", "1"]
    y = np.where(overlapping > 10, "on", "off")
    assert nnembed.predict(nnembed.from_onnx("net.onnx", overlapping, y).model, ends) == ["off", "on"]
    save_rows(overlapping)
    assert imported("-o", "model.json", *advice(imported())).exit_code == 0
    assert nnembed.predict("model.json", ends) == ["no", "yes"]


def test_a_single_row_is_refused_however_often_it_stands():
    save_dense(np.eye(2), [0, 0], "Softmax")
    assert "one row cannot show" in refusal(nnembed.from_onnx, "net.onnx", [[20, 22]] * 200)


STEPS = np.arange(120)


@pytest.mark.parametrize(
    ("heading", "cells"), [("volts", STEPS / 40), ("patient", STEPS // 20), ("day", STEPS % 30 + 1)]
)
def test_the_network_decides_whether_a_clock_or_a_group_is_a_feature(heading, cells):
    level = np.random.default_rng(0).normal(size=120) + 4 * (STEPS >= 60)
    save_sheet("rows.csv", {"id": STEPS, heading: cells, "level": level, "kind": STEPS // 60})
    for weights, features in [([[0], [1]], (heading, "level")), ([[1]], ("level",))]:
        save_dense(weights, [-2], "Sigmoid")
        result = imported("--label", "kind", "-o", "model.json")
        assert (result.exit_code, "hold out" in result.stderr) == (0, False)
        assert nnembed.read("model.json").model.inputs == features


def test_a_clock_never_stands_in_for_a_feature_that_the_rows_lack():
    save_sheet("rows.csv", {"time": STEPS / 40, "level": STEPS % 7, "kind": STEPS // 60})
    save_dense([[0], [1]], [-2], "Sigmoid")
    assert "reads 2 features, but the rows have 1" in imported("--label", "kind").stderr


def test_the_rows_may_be_in_a_zip_but_the_network_may_not():
    save_dense(*THIRDS)
    save_rows(LEVELS, np.repeat(["a", "b", "c"], 3))
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write("net.onnx")
        archive.write("rows.csv")
    assert nnembed.from_onnx("net.onnx", "all.zip", label="kind").evaluation.accuracy == 1
    for network in ("all.zip", "all.zip/net.onnx"):
        assert "Unpack the network" in refusal(nnembed.from_onnx, network, "all.zip", label="kind")
