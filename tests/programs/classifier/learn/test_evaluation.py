"""The figures that training and predicting report, and the rows that they come from."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, recall_score

import nnembed
from support.classifiers import as_data_set, clusters
from support.readings import refusal
from support.system import nnembed as run


def save(name, seed, rows=200):
    chance = np.random.default_rng(seed)
    labels = chance.choice(3, rows, p=[0.7, 0.2, 0.1])
    cells = zip(labels + chance.normal(0, 0.5, rows), np.array(["a", "b", "c"])[labels], strict=True)
    Path(name).write_text("v,kind\n" + "".join(f"{value:.3f},{kind}\n" for value, kind in cells))
    return ["abc"[label] for label in labels]


def test_the_figures_on_a_test_file_are_scikit_learns():
    save("data.csv", 0)
    truth = save("test.csv", 1)
    options = ["data.csv", "--label", "kind", "--hidden", "0", "--test", "test.csv"]
    figures = json.loads(run("train", *options, "--json", "-o", "model.json").stdout)["training"][
        "evaluation"
    ]
    predicted = run("predict", "model.json", "test.csv")
    answers = predicted.stdout.split()
    assert figures == {
        "accuracy": accuracy_score(truth, answers),
        "baseline": truth.count("a") / 200,
        "recall": dict(zip("abc", recall_score(truth, answers, average=None), strict=True)),
        "rows": 200,
        "held_out": "test",
    }
    assert figures["baseline"] < figures["accuracy"] < 0.9
    for text in (
        predicted.stderr,
        run("train", *options).stdout,
        run("train", "model.json", *options[-2:]).stdout,
    ):
        shares = (figures["accuracy"], figures["baseline"], *figures["recall"].values())
        assert all(f"{share:.1%}" in text for share in shares)


def test_a_test_file_may_lack_classes_and_have_new_ones():
    save("data.csv", 0)
    Path("project").mkdir()
    Path("project/test.csv").write_text("kind,v\na,0\na,NA\nzebra,0\n,0\n")
    Path("project/nnembed.toml").write_text(
        'spec = "../data.csv"\nlabel = 2\nhidden = 0\ntest = "test.csv"\n'
    )
    trained = nnembed.train("project/nnembed.toml")
    assert (trained.evaluation.accuracy, trained.evaluation.recall) == (0.5, {"a": 1, "zebra": 0})
    said = run("train", "project/nnembed.toml").stdout
    assert "no class 'zebra'" in said
    assert "Left out 2 of the 4 test rows, for a missing value: lines 3, 5" in said


def test_a_test_file_that_cannot_judge_is_refused():
    save("data.csv", 0)
    Path("bare.csv").write_text("v\n1\n")
    assert "the very rows" in refusal(nnembed.read, "data.csv", label="kind", test="data.csv")
    assert "in a column 'kind'" in refusal(nnembed.read, "data.csv", label="kind", test="bare.csv")
    assert "is logic" in refusal(nnembed.read, "xor", test="data.csv")
    assert run("predict", "data.csv", "bare.csv", "--label", "kind", "--hidden", "0").stderr == ""


def test_a_test_file_in_the_folder_is_not_trained_on():
    Path("data").mkdir()
    save("data/train.csv", 0)
    save("data/test.csv", 1, rows=50)
    assert len(nnembed.read("data", label="kind", test="data/test.csv").problem.labels) == 200


@pytest.mark.parametrize("together", ["groups", "stretches", "copies"])
def test_near_copies_do_not_flatter_the_accuracy(together):
    """The classes are random, so only a model that has seen a row's copies can know its class."""
    chance, groups = np.random.default_rng(0), np.arange(640) // 8
    readings = chance.normal(size=(80, 40))[groups] + chance.normal(0, 0.01, (640, 40))
    data = replace(as_data_set(readings, groups % 2), groups=groups if together == "groups" else None)
    data = data if together == "stretches" else data.only(chance.permutation(640))
    trained = nnembed.train(data, hidden=0)
    assert np.mean(trained.model.classify(data.readings) == data.labels) > 0.85
    assert (trained.evaluation.together, trained.evaluation.accuracy < 0.7) == (together, True)
    assert 0.2 < trained.evaluation.rows / 640 < 0.4


def test_unrelated_rows_are_held_out_singly_and_a_lone_file_is_parted():
    data = clusters()
    for groups in (None, data.labels):
        evaluation = nnembed.train(replace(data, groups=groups)).evaluation
        assert (evaluation.together, evaluation.confusion.sum(axis=1).tolist()) == ("rows", [15, 15, 15])
