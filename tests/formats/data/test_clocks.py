"""A column that only follows the rows' order is set aside, and a measurement stays a feature."""

import numpy as np
import pytest

import nnembed
from support.noise import CLOCKS, read, save_sheet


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


def test_unix_times_are_set_aside_where_augmented_rows_repeat_them():
    rng = np.random.default_rng(0)
    times, labels = (
        np.tile(1.6e9 + np.cumsum(rng.exponential(60, 100)).round(), 3),
        np.arange(300) % 100 // 50,
    )
    assert read({"q": times, "x": rng.normal(size=300), "kind": labels}).features == ("x",)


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
