"""The reported accuracy is one that new data would give: no better on noise, and no worse on real signals."""

import json
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nnembed
from nnembed.core.mixtures import are_mixtures, parents_of
from nnembed.learn.classifier import training
from nnembed.learn.classifier.holding_out import lots_of
from support.classifiers import as_data_set
from support.noise import CLOCKS, features_of, save_noise, save_sheet
from support.readings import refusal
from support.system import nnembed as run

NAMES = np.array(["ann", "bo", "cy", "di", "ed", "flo", "gus", "hal", "ida", "jo", "kim", "lu"])


def read(columns, **options):
    return nnembed.read(save_sheet("data.csv", columns), label="kind", **options).problem


def judge(readings, labels, **options):
    path = save_sheet("data.csv", features_of(readings) | {"kind": labels})
    return nnembed.train(path, label="kind", **options).evaluation


@pytest.mark.parametrize(
    ("seeds", "options"),
    [
        (range(12), {"hidden": 0}),
        pytest.param(range(12, 228), {"hidden": 0}, marks=pytest.mark.slow),
        pytest.param(range(300, 372), {}, marks=pytest.mark.slow),
    ],
    ids=["a few", "many", "with the choice of a hidden layer"],
)
def test_on_random_classes_the_accuracy_stays_near_the_baseline(tmp_path, seeds, options):
    excesses = []
    # The limit is in standard errors. Chance exceeds 2.5 once in 160 seeds.
    limit = 2.5 if len(seeds) < 100 else 3
    for seed in seeds:
        noise = save_noise(tmp_path / str(seed), seed)
        evaluation = nnembed.train(noise.path, **noise.options, **options).evaluation
        excesses.append(evaluation.accuracy - evaluation.baseline)
        standard_error = 0.5 / np.sqrt(0.3 * noise.independent)
        assert excesses[-1] < limit * standard_error, (seed, noise.traps)
    assert np.mean(excesses) < 0.03


def people(seed=0, count=12, rows=20, signal=0.0):
    """Each person does each activity in a way of their own, which drowns any signal that all share."""
    rng = np.random.default_rng(seed)
    who, labels = np.repeat(np.arange(count), 2 * rows), np.tile(np.repeat([0, 1], rows), count)
    readings = rng.normal(size=(count, 2, 16))[who, labels] + rng.normal(size=(len(who), 16))
    return who, features_of((readings + signal * labels[:, None]).round(3)) | {"kind": labels}


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("subject", np.arange(12)),
        ("Participant_ID", 1000 + 37 * np.arange(12)),
        ("user", NAMES),
        ("Testperson", NAMES),
        ("v", np.arange(1, 13)),
        ("date", np.array([f"2024-03-{day:02}" for day in range(1, 13)])),
    ],
)
def test_a_column_of_people_is_found_and_held_out_whole(heading, cells, is_shuffled):
    who, columns = people()
    order = np.random.default_rng(0).permutation(len(who)) if is_shuffled else np.arange(len(who))
    data = read({name: column[order] for name, column in ({heading: cells[who]} | columns).items()})
    assert (data.group_column, len(data.features)) == (heading, 16)
    assert f"Took the column {heading!r} for 12 groups" in data.notes[-1]
    held = lots_of(data).share(0.3, np.random.default_rng(0))
    assert len(set(who[order][held])) == 4
    assert set(who[order][held]).isdisjoint(who[order][~held])


def test_the_accuracy_by_groups_is_that_of_group_k_fold():
    who, columns = people(count=60, rows=6, signal=0.5)
    data = read({"n": who % 60} | columns, group="n")
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(peer, data.readings, data.labels, groups=who, cv=GroupKFold(4)).mean()
    found = np.mean([nnembed.train(data, hidden=0, seed=seed).evaluation.accuracy for seed in range(5)])
    assert 0.65 < expected < 0.85
    assert found == pytest.approx(expected, abs=0.04)


def test_group_is_a_flag_a_key_and_a_keyword():
    who, columns = people(count=3)
    in_memory = read({"site": who} | columns)
    assert in_memory.features[0] == "site"  # So few values under another heading are a feature.
    Path("nnembed.toml").write_text('spec = "data.csv"\nlabel = "kind"\ngroup = 1\nhidden = 0\n')
    flagged = run("train", "data.csv", "--label", "kind", "--group", "Site", "--hidden", "0", "--json")
    assert "The rows of each site were held out together" in flagged.stderr
    assert json.loads(flagged.stdout)["training"]["evaluation"]["held_out"] == "groups"
    assert nnembed.train().json() == nnembed.train(in_memory, group="site", hidden=0).json() == flagged.stdout
    assert len(nnembed.predict(None, "data.csv")) == len(who)


def test_each_option_that_the_report_names_overrides_the_group():
    who, columns = people()
    columns = {"subject": who, "session": who * 2 + columns["kind"]} | columns
    for options, group, first in [
        ({}, "subject", "f0"),
        ({"ignore": ["subject"]}, "subject", "f0"),
        ({"inputs": ["f1", "f2"]}, "subject", "f1"),
        ({"group": "session"}, "session", "f0"),
        ({"group": "none"}, None, "f0"),
        ({"inputs": ["subject", "session"]}, None, "subject"),
    ]:
        data = read(columns, **options)
        assert (data.group_column, data.features[0]) == (group, first)


def test_a_group_that_cannot_serve_is_refused():
    who, columns = people(count=3)
    columns |= {"site": columns["kind"], "by": np.where(np.arange(len(who)) == 7, "", NAMES[who])}
    assert "no column 'sight'" in refusal(read, columns, group="sight")
    assert "cannot also be learned" in refusal(read, columns, group="kind")
    assert "cannot also be learned" in refusal(read, columns, group="site", inputs=["site", "f0"])
    assert "line 9: the column 'by' does not give" in refusal(read, columns, group="by")
    assert "--group is for a data set" in refusal(nnembed.read, "xor", group="a")
    assert "with --test" in refusal(read, columns, group="site")
    save_sheet("test.csv", people(seed=1)[1])
    assert read(columns, group="site", test="test.csv").group_column == "site"


def test_the_only_person_with_a_class_is_never_held_out():
    who, columns = people(count=4)
    columns["kind"] = np.where((who == 2) & (columns["kind"] == 1), 2, columns["kind"])
    data = read({"subject": who} | columns)
    assert not any(lots_of(data).share(0.3, np.random.default_rng(seed))[who == 2].any() for seed in range(9))
    assert "not judged: 2" in run("train", "data.csv", "--label", "kind", "--hidden", "0").stdout


def test_people_outrank_files_and_files_outrank_their_trials():
    who, columns = people(count=6)
    for heading, cells, group in [
        ("person", NAMES[who // 2], "person"),
        ("trial", np.arange(240) % 20 // 5, None),
    ]:
        for person, label in product(range(6), range(2)):
            rows = (who == person) & (columns["kind"] == label)
            sheet = {
                heading: cells[rows],
                "f0": columns["f0"][rows],
                "f1": columns["f1"][rows] + cells[rows].argsort(),
            }
            save_sheet(f"{heading}/{'ab'[label]}/{person}.csv", sheet)
        data = nnembed.read(heading).problem
        assert (data.group_column, len(set(data.groups))) == (group, 3 if group else 12)


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_clock_is_set_aside_whatever_its_name(clock):
    rng, rows = np.random.default_rng(1), np.arange(240)
    columns = {"x": rng.normal(size=240), "q": CLOCKS[clock](rows, rows % 80, rng), "kind": rows // 80}
    data = read(columns)
    assert data.features == ("x",)
    assert "only follow the rows' order: 'q'. To learn from" in data.notes[0]
    assert read(columns, inputs=["x", "q"]).features == ("x", "q")


def test_a_shuffled_index_and_a_clock_in_each_file_are_set_aside():
    rng = np.random.default_rng(0)
    rows = rng.permutation(90)
    assert read({"x": rng.normal(size=90), "sample": rows, "kind": rows // 30}).features == ("x",)
    for at, name in enumerate(["a.1", "a.2", "b.1", "b.2"]):
        ticks = 900 * (at % 3) + np.arange(25) * (10 + 10 * at)
        save_sheet(f"logs/{name}.csv", {"x": rng.normal(size=25), "q": ticks})
    assert nnembed.read("logs").problem.features == ("x",)


@pytest.mark.parametrize("rows", [12, 40, 150, 2000])
def test_a_measurement_by_which_the_sheet_is_sorted_stays(rows):
    rng = np.random.default_rng(rows)
    for mass in (
        rng.uniform(size=rows),
        rng.normal(20, 3, rows).round(1),
        rng.integers(18, 70, rows),
        rng.integers(0, rows, rows),
        -rng.exponential(size=rows),
        np.arange(rows) % 6,
    ):
        mass = np.sort(mass)
        related = {name: mass + rng.normal(0, mass.std() / 2, rows) for name in "xyz"}
        data = read({"mass": mass, **related, "kind": (mass > np.median(mass)) * 1})
        assert (data.features, data.notes) == (("mass", "x", "y", "z"), ())


def test_sweeps_grids_and_discrete_features_stay():
    rng, rows = np.random.default_rng(0), np.arange(400)
    noise, level = rng.normal(size=400), rng.integers(0, 8, 400)
    for columns, labels in [
        ({"volts": rows / 80, "x": noise}, rows / 80 + noise > 2.5),
        ({"hour": rows % 24, "x": noise}, (rows % 24 > 8) & (rows % 24 < 18)),
        ({"a": rows // 20, "b": rows % 20, "x": noise}, rows // 20 + rows % 20 > 19),
        ({"gear": level, "x": level + noise, "y": rng.normal(size=400) - level}, noise > 0),
        ({"mode": level, "x": noise, "y": rng.normal(size=400)}, level % 2),
        ({"person": level % 2, "user": rng.poisson(20, 400), "run": rng.uniform(size=400)}, noise > 0),
    ]:
        data = read(columns | {"kind": labels * 1})
        assert (data.features, data.notes) == (tuple(columns), ())


@pytest.mark.parametrize("form", ["levels", "bits", "one-hot", "resting", "blobs"])
def test_rows_that_are_alike_by_chance_keep_their_accuracy(form):
    rng = np.random.default_rng(0)
    points = rng.integers(0, 3 if form in ("levels", "one-hot") else 2, (400, 2 if form != "bits" else 4))
    readings, labels = points, points.sum(axis=1) % 2
    if form == "one-hot":
        readings = np.eye(3)[points].reshape(400, 6)
    elif form == "resting":
        readings = np.where(points[:, :1], 0, rng.normal(1 + 4 * labels[:, None], 0.3, (400, 5)))
        labels = np.where(points[:, 0], 1, labels)
    elif form == "blobs":
        readings = points[:, [0, 1, 1]] + rng.normal(0, 0.02, (400, 3))
    evaluation = judge(readings, labels, hidden=16)
    assert (evaluation.together, evaluation.accuracy > 0.97) == ("rows", True)


@pytest.mark.parametrize(
    ("features", "jitter", "count"), [(2, 0, 60), (4, 0.01, 60), (30, 0.3, 60), (30, 0.02, 6)]
)
def test_no_row_is_parted_from_its_copies(features, jitter, count):
    rng = np.random.default_rng(0)
    origins = rng.permutation(np.append(np.arange(count, count + 300), np.arange(300) % count))
    readings = rng.normal(size=(count + 300, features))[origins] + rng.normal(0, jitter, (600, features))
    lots = lots_of(as_data_set(readings, (origins < count) * 1))
    held = lots.share(0.3, rng)
    assert (lots.together, 0.2 < held.mean() < 0.4) == ("copies", True)
    assert set(origins[held]).isdisjoint(origins[~held])


@pytest.mark.parametrize("jitter", [0, 0.05])
def test_test_rows_that_copy_training_rows_are_not_judged(jitter):
    rng = np.random.default_rng(0)
    readings, labels = rng.normal(size=(160, 60)), np.arange(160) % 2
    for name, rows in {"half.csv": slice(40, 160), "all.csv": slice(79, 0, -1)}.items():
        copies = readings[rows] + rng.normal(0, jitter, readings[rows].shape)
        save_sheet(name, features_of(copies) | {"kind": labels[rows]})
    evaluation = judge(readings[:80], labels[:80], hidden=0, test="half.csv")
    assert (evaluation.rows, evaluation.accuracy < 0.65) == (80, True)
    said = run("train", "data.csv", "--label", "kind", "--hidden", "0", "--test", "half.csv").stdout
    assert "Left out 40 of the 120 test rows, as copies of training rows: lines 2, 3" in said
    assert "or copies of them" in refusal(nnembed.read, "data.csv", label="kind", test="all.csv")


def test_a_test_sheet_keeps_chance_repeats_and_is_told_of_known_people():
    rng = np.random.default_rng(0)
    for name, first in {"data.csv": 0, "test.csv": 3}.items():
        points, who = rng.integers(0, 4, (200, 3)), NAMES[first + np.arange(200) // 50]
        save_sheet(name, {"person": who} | features_of(points) | {"kind": points[:, 0] // 2})
    trained = nnembed.train("data.csv", label="kind", test="test.csv", hidden=0)
    assert (trained.evaluation.rows, trained.evaluation.accuracy) == (200, 1)
    assert "'person' has 'di' in the training rows too" in trained.spec.test.notes[-1]


def test_held_out_rows_do_not_tip_the_choice_by_which_they_are_judged(monkeypatch):
    compared, fitted, fit = [], [], training._fit

    def compare(data, *_):
        compared.append(len(data.labels))
        return training.Comparison(0.5, 0.53, favours_hidden=len(compared) == 1, may_be_luck=True)

    def spy(data, scalings, options, progress):
        fitted.append((len(data.labels), options.hidden))
        return fit(data, scalings, options, progress)

    monkeypatch.setattr(training, "compare", compare)
    monkeypatch.setattr(training, "_fit", spy)
    judge(np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) % 2, epochs=1)
    assert (compared, fitted[-2:]) == ([100, 70], [(100, (16,)), (70, ())])


def test_a_short_sweep_stays_if_its_classes_overlap():
    rng, hours = np.random.default_rng(0), np.arange(1, 41) / 4
    columns = {"hours": hours, "sleep": rng.normal(7, 1, 40)}
    overlapping = np.repeat([0, 1, 0, 1, 0, 1], [16, 1, 2, 2, 1, 18])
    assert read(columns | {"kind": overlapping}).features == ("hours", "sleep")
    for recorded in ([0, 1, 0, 1], [9, 1, 10, 20]), ([0, 1, 0, 1, 0], [18, 18, 1, 2, 1]):
        assert read(columns | {"kind": np.repeat(*recorded)}).features == ("sleep",)


def test_a_shuffled_time_and_what_a_split_leaves_of_a_count_are_set_aside():
    rng = np.random.default_rng(0)
    rows = rng.permutation(300)
    for name, cells, kept in [("seconds", rows / 50, 300), ("sample", rows, 210)]:
        columns = {name: cells[:kept], "x": rng.normal(size=kept), "kind": rows[:kept] // 100}
        assert read(columns).features == ("x",)
    measured = {"time": rng.uniform(0, 6, 300).round(2), "sample": rng.integers(0, 400, 300)}
    assert read(measured | {"kind": rows // 100}).features == ("time", "sample")


def test_a_few_students_are_groups():
    who, columns = people(count=3)
    assert read({"Student": NAMES[who]} | columns).group_column == "Student"


def test_unix_times_are_set_aside_where_augmented_rows_repeat_them():
    rng = np.random.default_rng(0)
    times, labels = (
        np.tile(1.6e9 + np.cumsum(rng.exponential(60, 100)).round(), 3),
        np.arange(300) % 100 // 50,
    )
    assert read({"q": times, "x": rng.normal(size=300), "kind": labels}).features == ("x",)


@pytest.mark.parametrize(
    ("heading", "form", "part"),
    [
        ("sample", "S{number:02}_{row}", "part 1"),
        ("file", "clips/{kind}/{name}-{row:03}.wav", "part 3"),
        ("id", "{row}_{number}", "part 2"),
        ("clip", "{name}{row}.wav", "stem"),
        ("recording", "{name}_{take}", "part 1"),
    ],
)
def test_people_are_found_within_longer_names(heading, form, part):
    who, columns = people()
    cells = [
        form.format(number=each, name=NAMES[each], kind=columns["kind"][row], row=row, take=row // 10)
        for row, each in enumerate(who)
    ]
    order = np.random.default_rng(0).permutation(len(who))
    data = read({name: np.array(column)[order] for name, column in ({heading: cells} | columns).items()})
    assert data.group_column == f"{heading} ({part})"
    assert len(set(data.groups)) == len(set(zip(data.groups, who[order], strict=True))) == 12


def test_parts_of_names_are_no_groups_unless_their_rows_are_alike():
    who, columns = people()
    shuffled = np.random.default_rng(0).permutation(who)
    cells = [f"{columns['kind'][row]}_{NAMES[each]}_{row}.png" for row, each in enumerate(shuffled)]
    assert read({"file": cells} | columns).groups is None
    assert len(set(read({"file": cells} | columns, group="file (part 2)").groups)) == 12


def test_a_test_sheet_is_told_of_known_people_within_names():
    for name, seed in {"test.csv": 1, "data.csv": 0}.items():
        who, columns = people(seed, count=4)
        save_sheet(
            name, {"file": [f"{NAMES[each + 3 * seed]}_{row}" for row, each in enumerate(who)]} | columns
        )
    assert (
        "'di' in the training rows too"
        in nnembed.read("data.csv", label="kind", test="test.csv").test.notes[-1]
    )


@pytest.mark.parametrize(
    ("minutes", "runs", "blocks"),
    [
        ([0, 1, 2], [80, 80, 80], [120, 120]),
        ([57, 58, 59, 0, 1], [20, 60, 59, 61, 40], [90, 70, 80]),
        ([1, 2, 3, 4, 5, 6], [40] * 6, [60, 60, 60, 60]),
        ([0, 1, 2, 3, 7, 8, 9], [25, 40, 41, 14, 40, 40, 40], [120, 120]),
    ],
)
def test_a_clock_that_ticks_only_a_few_times_is_set_aside(minutes, runs, blocks):
    columns = {"q": np.repeat(minutes, runs), "x": np.random.default_rng(0).normal(size=240)}
    assert read(columns | {"kind": np.repeat(range(len(blocks)), blocks)}).features == ("x",)


@pytest.mark.parametrize("seed", range(5))
def test_a_discrete_feature_by_which_the_sheet_is_sorted_stays(seed):
    rng = np.random.default_rng(seed)
    for dose in (np.arange(240) // 30, np.sort(rng.integers(0, 8, 240))):
        for labels in (dose > 3, dose + rng.normal(0, 0.7, 240) > 3.5, dose + rng.normal(0, 2, 240) > 3):
            for order in (np.arange(240), np.lexsort([labels, dose])):
                columns = {"dose": dose, "x": rng.normal(size=240), "kind": labels[order] * 1}
                assert read(columns).features == ("dose", "x")


def test_a_shuffled_sheet_loses_the_same_even_column_as_an_ordered_one():
    rng = np.random.default_rng(0)
    rows, x = rng.permutation(300), rng.normal(size=300)
    for cells, labels, is_kept in [
        (12.5 + rows / 40, rows // 100, False),
        (7000 + 20 * rows + rng.integers(0, 3, 300) + 900 * (rows // 150), rows // 150, False),
        (rows / 40, rows / 40 + x > 4, True),
        (np.sort(rng.uniform(size=300))[rows], rows // 100, True),
    ]:
        for order in (np.arange(300), rows.argsort()):
            data = read({"q": cells[order], "x": x[order], "kind": labels[order] * 1})
            assert ("q" in data.features) == is_kept


def oversampled(features=24, signal=0.0):
    """Returns 200 rows of one class and 40 of another, and then 160 that are mixed from pairs of the 40."""
    rng = np.random.default_rng(0)
    rare, firsts = rng.normal(signal, size=(40, features)), rng.integers(0, 40, 160)
    nearest = np.linalg.norm(rare[:, None] - rare, axis=2).argsort()
    pairs = np.column_stack([firsts, nearest[firsts, rng.integers(1, 6, 160)]])
    shares = rng.random((160, 1))
    mixtures = shares * rare[pairs[:, 0]] + (1 - shares) * rare[pairs[:, 1]]
    readings = np.concatenate([rng.normal(size=(200, features)), rare, mixtures]).round(4)
    return readings, np.arange(400) // 200, pairs + 200


@pytest.mark.parametrize("features", [5, 24, 300])
def test_no_mixture_is_judged_or_trained_on_beside_a_judged_parent(features):
    readings, labels, pairs = oversampled(features)
    lots = lots_of(as_data_set(readings, labels))
    held = lots.share(0.3, np.random.default_rng(0))
    is_leaky, is_trained = held[pairs].any(axis=1), lots.trainable(held)[240:]
    assert held[240:].sum() + (is_leaky & is_trained).sum() <= 4  # Rounding hides those next to a parent.
    assert (10 <= held[200:240].sum() <= 14, is_trained[~is_leaky].mean() > 0.9) == (True, True)


def test_oversampling_by_mixing_makes_noise_no_better_and_keeps_a_signal():
    for signal, low, high in [(0, 0, 0.45), (1, 0.8, 1)]:
        readings, labels, _ = oversampled(signal=signal)
        evaluation = judge(readings, labels, hidden=0)
        assert low <= evaluation.confusion[1][1] / sum(evaluation.confusion[1]) <= high
    assert "as SMOTE makes them" in run("train", "data.csv", "--label", "kind", "--hidden", "0").stderr


def test_test_rows_that_are_mixed_with_training_rows_are_not_judged():
    readings, labels, _ = oversampled()
    is_test = np.arange(400) % 4 == 0
    save_sheet("test.csv", features_of(readings[is_test]) | {"kind": labels[is_test]})
    assert 50 <= judge(readings[~is_test], labels[~is_test], hidden=0, test="test.csv").rows <= 52


def test_curves_grids_and_slow_sensors_hold_no_mixtures():
    rng, turns = np.random.default_rng(0), np.linspace(0, 30, 1000)
    for readings in (
        np.column_stack([np.sin(turns), np.cos(turns), turns]),
        np.column_stack([turns, turns**2, np.exp(turns / 10), np.sqrt(turns)]),
        np.array(list(product(range(18), repeat=3))) / 7,
        rng.integers(-1, 2, (1000, 3)).cumsum(axis=0) / 10,
        rng.normal(size=(1000, 2)) @ rng.normal(size=(2, 6)),
        rng.normal(size=(1000, 3)),
        rng.normal(size=(1000, 4)).cumsum(axis=0).cumsum(axis=0),
        (rng.normal(size=(1000, 1)) * [1, 2, 3, 4]).round(3),
        np.sin(rng.uniform(0, 7, (1000, 1)) + np.arange(16)),
    ):
        assert not are_mixtures(parents_of(readings, np.zeros(len(readings), int))).any()
