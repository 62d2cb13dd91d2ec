"""Data sets as they were published, beside scikit-learn.

    python -m benchmarks.published measurements FOLDER
    python -m benchmarks.published mnist FOLDER

The first FOLDER holds the files that SETS names. The second holds MNIST's four original files, unpacked.
"""

import json
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import nnembed
from support import classifiers as support
from support.wire import booted

SPLITS = 10
SETS: dict[str, dict[str, Any]] = {
    "banknote_authentication.csv": {"label": "last"},
    "sonar.csv": {"label": "last"},
    "mammography.csv": {"label": "last"},
    "penguins.csv": {"label": "first"},
    "occupancy/datatraining.txt": {"label": "last", "test": "occupancy/datatest.txt"},
    "segment-challenge.arff": {"test": "segment-test.arff"},
    "fruit": {},
    "gestures": {"takes": True},
    "nose": {},
}


def split(spec: nnembed.Spec, seed: int) -> tuple[nnembed.DataSet, Any, Any]:
    """The rows to train on, and the readings and classes to judge by. Many files are split as files."""
    data = spec.problem
    if spec.test:
        is_judged = spec.test.labels >= 0  # copies of training rows are not
        return data, spec.test.readings[is_judged], spec.test.labels[is_judged]
    has_files = data.groups is not None and data.groups.max() >= len(data.classes)
    groups = data.groups if has_files else np.arange(len(data.labels))
    numbers, firsts = np.unique(groups, return_index=True)
    _, judged = train_test_split(numbers, test_size=0.3, stratify=data.labels[firsts], random_state=seed)
    held = np.isin(groups, judged)
    return data.only(~held), data.readings[held], data.labels[held]


def measurements(folder: Path) -> Iterator[list[str]]:
    yield [
        "Data set",
        "Rows × features",
        "nnembed",
        "Hidden layer chosen",
        "Logistic regression",
        "16-unit MLP",
    ]
    for name, options in SETS.items():
        test = {"test": folder / options["test"]} if "test" in options else {}
        spec = nnembed.read(folder / name, **options | test)
        figures = []
        for seed in range(SPLITS):
            data, readings, labels = split(spec, seed)
            model = nnembed.train(data, seed=seed).model
            peers = LogisticRegression(max_iter=2000), MLPClassifier((16,), max_iter=2000, random_state=seed)
            fitted = (make_pipeline(StandardScaler(), peer).fit(data.readings, data.labels) for peer in peers)
            scores = (each.score(readings, labels) for each in fitted)
            figures.append([model.depth > 1, np.mean(model.classify(readings) == labels), *scores])
        hidden, *accuracies = np.mean(figures, axis=0)
        ours, *others = (f"{each:.1%}" for each in accuracies)
        shape = "{:,} × {}".format(*spec.problem.readings.shape)
        yield [name, shape, ours, f"{hidden * SPLITS:.0f} of {SPLITS}", *others]


def mnist(folder: Path) -> Iterator[list[str]]:
    yield ["Seed", "Accuracy", "Seconds", "Uno cycles", "Uno bytes", "Pico cycles", "Pico bytes"]
    with TemporaryDirectory() as name:
        sheets, saved = [Path(name, f"{part}.csv") for part in ("train", "t10k")], Path(name, "model.json")
        for sheet in sheets:
            images = np.fromfile(folder / f"{sheet.stem}-images-idx3-ubyte", np.uint8)[16:].reshape(
                -1, 28, 28
            )
            labels = np.fromfile(folder / f"{sheet.stem}-labels-idx1-ubyte", np.uint8)[8:]
            pixels = np.array(
                [np.ravel(Image.fromarray(each).resize((16, 16), Image.BILINEAR)) for each in images]
            )
            np.savetxt(sheet, np.column_stack([pixels, labels]), "%d", ",")
        for seed in range(3):
            options = f"--label last --hidden 64,64,64 --bits 4 --seed {seed}".split()
            command = [sys.executable, "-m", "nnembed", "train", sheets[0], *options, "--test", sheets[1]]
            started = time.perf_counter()
            subprocess.run([*command, "-o", saved], check=True, capture_output=True)
            seconds = time.perf_counter() - started
            accuracy = json.loads(saved.read_bytes())["training"]["evaluation"]["accuracy"]
            cells = [str(seed), f"{accuracy:.2%}", f"{seconds:.0f}"]
            for board in ("uno", "pico"):
                build = nnembed.build(saved, board=board, folder=Path(name, board))
                rows = build.model.features(pixels[:20])
                expected = support.plain_verdicts(build.model, rows)
                assert np.array_equal(support.chip_verdicts(booted(build), rows), expected)
                cells += [f"{support.time_kernel(build, rows)[1].max():,}", f"{build.manifest.model_bytes:,}"]
            yield cells


def main() -> None:
    warnings.filterwarnings("ignore", module="sklearn")
    part, folder = sys.argv[1:]
    for number, cells in enumerate({"measurements": measurements, "mnist": mnist}[part](Path(folder))):
        print(f"| {' | '.join(cells)} |" + ("" if number else "\n" + "|---" * len(cells) + "|"), flush=True)


if __name__ == "__main__":
    main()
