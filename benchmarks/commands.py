"""The wall time of each command and API call, on a small and a large input, as Markdown tables.

    python -m benchmarks.commands [RUNS]

Every run starts in an empty folder with nothing stored, so it trains and compiles afresh. The figure is the
median. The last table needs Debian's arduino-builder and arduino-core-avr.
"""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

import nnembed
from benchmarks import peers
from support.classifiers import compiled_sketch

TABLES = ("xor", "adder:5")  # 4 rows, and 1,024 rows of 6 outputs
MACHINES = ("detector:110", "counter:9")  # 4 states, and 512
LEARNED = ("or", "majority:5")
DATA_SETS = ((150, 4), (20_000, 32))  # rows and features


def command(line: str) -> None:
    subprocess.run([sys.executable, "-m", "nnembed", *shlex.split(line)], check=True, capture_output=True)


def serve(line: str) -> None:
    """Until its first URL."""
    arguments = [sys.executable, "-m", "nnembed", *shlex.split(line)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout.readline().startswith(b"rfc2217://")
        server.terminate()


def simulate(spec: str) -> None:
    with nnembed.simulate(spec, board="uno"):
        pass


def write_data(size: tuple[int, int]) -> None:
    """Three overlapping classes."""
    (rows, features), chance = size, np.random.default_rng(0)
    classes = np.arange(rows) % 3
    readings = chance.normal(size=(3, features))[classes] + chance.normal(size=(rows, features))
    header = ",".join([*(f"x{at}" for at in range(features)), "kind"])
    np.savetxt("data.csv", np.column_stack([readings, classes]), "%.4g", ",", header=header, comments="")


def write_model(size: tuple[int, int]) -> None:
    write_data(size)
    command("train data.csv --label kind -o model.json")


def seconds(work: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(RUNS):
        with TemporaryDirectory() as folder, chdir(folder):
            os.environ["NNEMBED_HOME"] = str(Path(folder, "home"))
            prepare()
            started = time.perf_counter()
            work()
            times.append(time.perf_counter() - started)
    return median(times)


def show(title: str, *times: float | None) -> None:
    print(f"| {title} | {' | '.join('' if t is None else f'{t:.3f}' for t in times)} |", flush=True)


def main() -> None:
    print("| Seconds | Command, small | Command, large | API, small | API, large |\n|---|--:|--:|--:|--:|")
    for line in ("--help", "init", "boards", "kits"):
        show(f"`{line}`", seconds(partial(command, line)), None, None, None)
    for line, call in {
        "train": nnembed.train,
        "explain": nnembed.explain,
        "export": nnembed.export,
        "lab --board pico": partial(nnembed.lab, board="pico"),
        "build --board uno": partial(nnembed.build, board="uno"),
        "build --board pico": partial(nnembed.build, board="pico"),
        "verify --board uno --sim": partial(nnembed.verify, board="uno", sim=True),
        "verify --board pico --sim": partial(nnembed.verify, board="pico", sim=True),
        "sim --board uno": simulate,
    }.items():
        run = serve if call is simulate else command
        by_command = [seconds(partial(run, f"{line} {table}")) for table in TABLES]
        seconds(partial(call, TABLES[0]))  # so that the next ones import nothing
        show(f"`{line}`", *by_command, *(seconds(partial(call, table)) for table in TABLES))
    on_chip = {"on_chip": True, "rule": "delta", "board": "uno"}
    for title, line, call, specs in (
        ("`train`, a machine", "train", nnembed.train, MACHINES),
        (
            "`build --board uno`, a machine",
            "build --board uno",
            partial(nnembed.build, board="uno"),
            MACHINES,
        ),
        (
            "`verify --board uno --sim`, a machine",
            "verify --board uno --sim",
            partial(nnembed.verify, board="uno", sim=True),
            MACHINES,
        ),
        (
            "`verify --board uno --sim --on-chip`",
            "verify --board uno --sim --on-chip --rule delta",
            partial(nnembed.verify, sim=True, **on_chip),
            LEARNED,
        ),
    ):
        by_command = [seconds(partial(command, f"{line} {spec}")) for spec in specs]
        show(title, *by_command, *(seconds(partial(call, spec)) for spec in specs))
    for line, call, prepare in (
        ("train data.csv --label kind", partial(nnembed.train, "data.csv", label="kind"), write_data),
        ("predict model.json data.csv", partial(nnembed.predict, "model.json", "data.csv"), write_model),
    ):
        works = (partial(command, line), call)
        show(f"`{line}`", *(seconds(work, partial(prepare, size)) for work in works for size in DATA_SETS))

    def write_sketch() -> None:
        peers.write_sketch(nnembed.build("xor", board="uno"), Path())

    build = partial(command, "build xor --board uno")
    print("\n| XOR for an Uno | Seconds |\n|---|--:|")
    show("`arduino-builder`, cold", seconds(partial(compiled_sketch, "sketch"), write_sketch))
    show("`nnembed build`, cold, with training", seconds(build))
    show("`nnembed build`, when the folder is current", seconds(build, build))


if __name__ == "__main__":
    RUNS = int(sys.argv[1]) if sys.argv[1:] else 5
    main()
