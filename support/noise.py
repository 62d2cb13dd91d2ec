"""Makes data sets with random classes, and with the traps that make a model seem to know them anyway."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import nnembed

GROUPS = ("none", "subject", "text", "unnamed", "files", "recordings")
COPIES = ("none", "exact", "jittered", "oversampled", "oversampled with jitter", "some")
# Each gives a column for rows that are numbered from 0, in the whole set and within their class.
CLOCKS = {
    "index": lambda rows, own, rng: rows + 1,
    "falling": lambda rows, own, rng: 5000 - 2.5 * rows,
    "jittery": lambda rows, own, rng: 81_000 + np.cumsum(rng.integers(17, 24, len(rows))),
    "uneven": lambda rows, own, rng: np.cumsum(rng.uniform(0.5, 1.5, len(rows))),
    "ties": lambda rows, own, rng: rows // 7,
    "a few ties": lambda rows, own, rng: np.cumsum(rng.random(len(rows)) > 0.1),
    "bursts": lambda rows, own, rng: rows // 3 * 40 + rows % 3,
    "wrap": lambda rows, own, rng: (rows * 4 + 150) % (4 * len(rows) + 60),
    "restarting": lambda rows, own, rng: own * 0.02 + (rows - own) / 100,
    "unix": lambda rows, own, rng: 1.7e9 + np.cumsum(rng.exponential(30, len(rows))).round(),
}


class Noise(NamedTuple):
    path: Path
    options: dict
    independent: int  # This many of its rows, or groups of rows, got their class independently.
    traps: tuple[str, ...]


def save_sheet(path, columns):
    """Writes a CSV file from a dictionary of columns."""
    texts = [
        [cell if isinstance(cell, str) else f"{cell:.12g}" for cell in np.asarray(column).tolist()]
        for column in columns.values()
    ]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(",".join(row) + "\n" for row in [columns, *zip(*texts, strict=True)]))
    return Path(path)


def features_of(readings):
    return {f"f{at}": column for at, column in enumerate(readings.T)}


def save_noise(folder, seed):
    """Saves a data set of noise. Any six seeds in a row have every kind of group and of copy."""
    rng = np.random.default_rng(seed)
    grouping, copying = GROUPS[seed % 6], COPIES[(seed + seed // 6 + 1) % 6]
    clock = rng.choice([*CLOCKS, *["none"] * 5])
    features, units = rng.integers(20, 45), 240 if grouping == "none" else 60
    groups = np.repeat(np.arange(units), 1 if grouping == "none" else rng.integers(4, 9, units))
    share = 0.25 if copying.startswith("oversampled") else 0.5
    labels = rng.permutation(np.arange(units) < share * units).astype(int)[groups]
    readings = rng.normal(size=(units, features))[groups] + rng.normal(size=(len(groups), features))
    order = np.argsort(labels, kind="stable")
    groups, labels, readings = (
        np.unique(groups + units * labels, return_inverse=True)[1][order],
        labels[order],
        readings[order],
    )
    rows = np.arange(len(labels))
    columns = {}
    if clock != "none":
        columns["q"] = CLOCKS[clock](rows, rows - np.searchsorted(labels, labels), rng)
    extra = _copied_rows(copying, labels, rng)
    rows = np.append(rows, extra)
    readings, groups, labels = readings[rows], groups[rows], labels[rows]
    if "jitter" in copying:
        readings[-len(extra) :] += rng.normal(0, rng.choice([0.01, 0.1, 0.3]), (len(extra), features))
    columns = {name: column[rows] for name, column in columns.items()} | features_of(readings.round(3))
    traps, independent = (grouping, copying, str(clock)), int(2 * share * units)
    if grouping == "files":
        if copying == "exact":  # The copies are files of their own.
            groups[-len(extra) :] += units
        for group in np.unique(groups):
            path = folder / "ab"[labels[groups == group][0]] / f"{group:03}.csv"
            save_sheet(path, {name: column[groups == group] for name, column in columns.items()})
        return Noise(folder, {}, independent, traps)
    columns |= {
        "none": {},
        "subject": {"Subject ID": 100 + 3 * groups},
        "text": {"wearer": [f"p{group:x}" for group in groups]},
        "unnamed": {"k": groups + 1},
        "recordings": {"session": groups},
    }[grouping]
    columns["kind"] = np.array(["a", "b"])[labels]
    if clock == "none":
        order = rng.permutation(len(rows))
        columns = {name: np.asarray(column)[order] for name, column in columns.items()}
    return Noise(save_sheet(folder / "noise.csv", columns), {"label": "kind"}, independent, traps)


def _copied_rows(copying, labels, rng):
    if copying.startswith("oversampled"):
        return rng.choice(np.flatnonzero(labels), len(labels) - 2 * labels.sum())
    if copying == "some":
        return np.repeat(rng.choice(len(labels), len(labels) // 4, replace=False), 4)
    return np.tile(np.arange(len(labels)), 0 if copying == "none" else rng.integers(1, 4))


def read(columns, **options):
    return nnembed.read(save_sheet("data.csv", columns), label="kind", **options).problem


def judge(readings, labels, **options):
    path = save_sheet("data.csv", features_of(readings) | {"kind": labels})
    return nnembed.train(path, label="kind", **options).evaluation
