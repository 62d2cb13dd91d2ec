"""Classifiers beside emlearn and m2cgen, their agreement across chips, and how training scales.

    python -m benchmarks.classifiers [peers] [agreement] [training] [exports]

Needs `pip install emlearn m2cgen scikit-learn`, and Debian's gcc, gcc-avr, avr-libc, gcc-arm-none-eabi and
libnewlib-arm-none-eabi. All four parts together take about a quarter of an hour.
"""

import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import nnembed
from nnembed.firmware.elf import Linked, read_elf
from nnembed.firmware.manifest import Build
from support import classifiers as support
from support.wire import booted

ADAPTER = str(Path(__file__).resolve().parent / "peers" / "classifier.c")
DATA_SETS = ("iris", "wine", "breast_cancer", "digits")
BOARDS = ("uno", "pico")
SPLITS = 20
TIMED_ROWS = 20
VECTORS = 10_000
OURS: dict[str, dict[str, Any]] = {"linear": {}, "ternary": {"bits": 2}, "32 hidden units": {"hidden": [32]}}


@dataclass(frozen=True)
class Peer:
    estimator: Any
    macro: str  # selects its call in peers/classifier.c
    reads_bytes: bool = False

    def inputs(self, train: Any, test: Any) -> list[Any]:
        """In the form that suits it best. emlearn cuts a threshold's half off, so bytes are kept even."""
        scaler = (MinMaxScaler((0, 127), clip=True) if self.reads_bytes else StandardScaler()).fit(train)
        scaled = [scaler.transform(rows) for rows in (train, test)]
        return [2 * np.rint(rows) for rows in scaled] if self.reads_bytes else scaled

    def source(self, fitted: Any) -> str:
        import emlearn
        import m2cgen

        if self.macro == "M2CGEN":
            return str(m2cgen.export_to_c(fitted))
        options = {"method": "inline", "dtype": "uint8_t"} if self.reads_bytes else {}
        return str(emlearn.convert(fitted, **options).save(name="model"))


PEERS = {
    "m2cgen, logistic regression": Peer(LogisticRegression(max_iter=1000), "M2CGEN"),
    "emlearn, one tree": Peer(DecisionTreeClassifier(random_state=0), "ONE_TREE", True),
    "emlearn, 10 trees": Peer(RandomForestClassifier(10, random_state=0), "EMLEARN", True),
    "emlearn, 8 hidden units": Peer(MLPClassifier((8,), learning_rate_init=0.01, random_state=0), "EMLEARN"),
}


def splits(name: str) -> Iterator[list[Any]]:
    readings, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
    for seed in range(SPLITS):
        yield train_test_split(readings, labels, test_size=0.3, stratify=labels, random_state=seed)


def link_peer(build: Build, row_bytes: int, source: str, macros: list[str], adapter: str = ADAPTER) -> Linked:
    """With GCC at -O2 and its own libraries, under the stopwatch and the runtime that time nnembed."""
    includes = [f"-I{import_module('emlearn').includedir}"] if find_spec("emlearn") else []
    is_avr = build.board.chip.port[0].name == "avr"
    compiler = "avr-gcc -mmcu=atmega328p" if is_avr else "arm-none-eabi-gcc -mcpu=cortex-m0plus -mthumb"
    common = f"{compiler} -std=gnu11 -ffunction-sections -fdata-sections".split()
    peer = [
        "-O2",
        "-I.",
        *includes,
        *(f"-D{macro}" for macro in macros),
        "-c",
        adapter,
        "-oclassifier.o",
    ]
    link = "-Os -ffreestanding -fno-jump-tables -nostdlib -Tlink.ld firmware.c classifier.o"
    link += " -Wl,--gc-sections,-z,muldefs,--start-group -lm -lc -lgcc -Wl,--end-group"
    with TemporaryDirectory() as folder:
        for name, text in {**support.stopwatch_sources(build, row_bytes), "model.h": source}.items():
            Path(folder, name).write_text(text, "utf-8")
        for arguments in (peer, link.split()):
            done = subprocess.run([*common, *arguments], cwd=folder, capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        return read_elf(Path(folder, "a.out").read_bytes(), build.board.chip)


def peer_row(peer: Peer, name: str, builds: list[Build]) -> list[str]:
    accuracies = []
    for train, test, train_labels, labels in reversed(
        list(splits(name))
    ):  # the first split is left for timing
        train, test = peer.inputs(train, test)
        fitted = clone(peer.estimator).fit(train, train_labels)
        accuracies.append(fitted.score(test, labels))
    cells = [f"{np.mean(accuracies):.1%}"]
    for build in builds:
        has_doubles = peer.macro == "M2CGEN" and build.board.chip.port[0].name != "avr"
        rows = test[:TIMED_ROWS].astype("u1" if peer.reads_bytes else "<f8" if has_doubles else "<f4")
        macros = [peer.macro, f"FEATURES={rows.shape[1]}", f"CLASSES={len(fitted.classes_)}"]
        linked = link_peer(build, rows[0].nbytes, peer.source(fitted), macros)
        if linked.ram_bytes > build.board.chip.ram_bytes or len(linked.flash) > build.board.flash_bytes:
            cells += ["does not fit", ""]
            continue
        classes, cycles = support.time_image(build, linked.elf, rows)
        # Not all: emlearn and scikit-learn send a reading that equals a threshold different ways.
        assert np.mean(classes == fitted.predict(test[:TIMED_ROWS])) >= 0.85, "the peer is called wrongly"
        size = len(linked.flash) - len(link_peer(build, rows[0].nbytes, "", []).flash)
        cells += [f"{cycles.max():,}", f"{size:,}"]
    return cells


def our_row(options: dict[str, Any], name: str, folder: Path) -> tuple[list[str], list[Build]]:
    accuracies = []
    for train, test, train_labels, labels in reversed(list(splits(name))):
        model = nnembed.train(support.as_data_set(train, train_labels), **options).model
        accuracies.append(np.mean(model.classify(test) == labels))
    cells = [f"{np.mean(accuracies):.1%}"]
    builds = [nnembed.build(model, board=board, folder=folder / board) for board in BOARDS]
    for build in builds:
        classes, cycles = support.time_kernel(build, model.features(test[:TIMED_ROWS]))
        assert np.array_equal(classes, model.classify(test[:TIMED_ROWS]))
        assert cycles.max() <= build.manifest.inference_cycles
        cells += [f"{cycles.max():,}", f"{build.manifest.model_bytes:,}"]
    return cells, builds


def peers(folder: Path) -> Iterator[list[str]]:
    yield ["Data set", "Model", "Accuracy", "Uno cycles", "Uno bytes", "Pico cycles", "Pico bytes"]
    for name in DATA_SETS:
        for title, options in OURS.items():
            if "hidden" not in options or name == "digits":
                cells, builds = our_row(options, name, folder)
                yield [name, f"**nnembed, {title}**", *cells]
        for title, peer in PEERS.items():
            yield [name, title, *peer_row(peer, name, builds)]


def agreement(folder: Path) -> Iterator[list[str]]:
    yield ["Model", "Vectors", "Differing on the Uno", "on the Pico", "in exported C"]
    wine, digits = (
        support.as_data_set(*load(return_X_y=True)) for load in (datasets.load_wine, datasets.load_digits)
    )
    models = {
        "wine, linear": nnembed.train(wine).model,
        "digits, linear": nnembed.train(digits).model,
        "random, 8 hidden units of every kind": support.random_classifier(0, 5, 8, 3),
        "random, 20 hidden units of every kind": support.random_classifier(0, 21, 20, 4),
        "random, 3-bit weights": support.layered((21, 12, 4), 3),
        "further bytes, 16-bit weights": support.with_further_bytes(),
    }
    for number, (title, model) in enumerate(models.items()):
        rows = support.vectors(model, VECTORS)
        builds = (nnembed.build(model, board=board, folder=folder / board) for board in BOARDS)
        results = [support.chip_verdicts(booted(build), rows) for build in builds]
        results.append(support.Exported(model, folder / str(number)).verdicts(rows))
        expected = support.plain_verdicts(model, rows)
        yield [title, f"{len(rows):,}", *(str((got != expected).any(axis=1).sum()) for got in results)]


def training(folder: Path) -> Iterator[list[str]]:
    yield ["Rows of 16 features", "`train --hidden 0`", "`train --hidden 16`", "`train`", "`predict`"]
    sheet, model = folder / "data.csv", folder / "model.json"
    for rows in (1000, 100_000, 1_000_000):
        readings, labels = datasets.make_classification(
            rows, 16, n_informative=10, n_classes=4, random_state=0
        )
        header = ",".join([*(f"x{at}" for at in range(16)), "kind"])
        np.savetxt(sheet, np.column_stack([readings, labels]), "%.5g", ",", header=header, comments="")
        train = ["train", sheet, "--label", "kind", "-o", model]
        seconds = []
        for arguments in (
            [*train, "--hidden", "0"],
            [*train, "--hidden", "16"],
            train,
            ["predict", model, sheet],
        ):
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-m", "nnembed", *map(str, arguments)], check=True, capture_output=True
            )
            seconds.append(time.perf_counter() - started)
        yield [f"{rows:,}", *(f"{each:.1f} s" for each in seconds)]


def exports(folder: Path) -> Iterator[list[str]]:
    """A whole program for an ATmega328P that calls model_predict(), beside what `export` reports."""
    yield ["Linear model of 300 real features", "`export` says", "avr-gcc `-Os`"]
    (folder / "main.c").write_text(
        '#include "model.h"\nint main(void) { return model_predict((float *)256); }'
    )
    for classes in (2, 3, 4):
        chance, labels = np.random.default_rng(0), np.arange(600) % classes
        readings = chance.normal(size=(classes, 300))[labels] + chance.normal(size=(600, 300))
        readings = readings * chance.lognormal(0, 2, 300) + chance.normal(0, 30, 300)
        cost = nnembed.export(support.as_data_set(readings, labels), hidden=[0], folder=folder).cost
        subprocess.run(["avr-gcc", "-mmcu=atmega328p", "-Os", "main.c", "model.c"], check=True)
        listing = subprocess.run(["avr-size", "a.out"], capture_output=True, text=True, check=True).stdout
        assert cost
        yield [f"{classes} classes", f"{cost.flash_bytes:,}", f"{int(listing.split()[6]):,}"]


def main() -> None:
    warnings.filterwarnings("ignore", module="sklearn")
    parts: dict[str, Callable[[Path], Iterator[list[str]]]] = {
        f.__name__: f for f in (peers, agreement, training, exports)
    }
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as folder, chdir(folder):  # emlearn leaves files where it runs
            for number, cells in enumerate(parts[name](Path(folder))):
                print(
                    f"| {' | '.join(cells)} |" + ("" if number else "\n" + "|---" * len(cells) + "|"),
                    flush=True,
                )
        print()


if __name__ == "__main__":
    main()
