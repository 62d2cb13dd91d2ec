"""The cycles and the memory of a spiking network's step beside floats, and the host's speed beside snnTorch.

    python -m benchmarks.spiking FOLDER [PYTHON]

FOLDER holds the Braille graphs of the NIR paper, and their test sample. PYTHON is one that has snnTorch.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nir
import numpy as np

import nnembed
from benchmarks.classifiers import BOARDS, link_peer
from benchmarks.peers import HERE
from benchmarks.spiking_agreement import BRAILLE
from benchmarks.windows import print_table
from nnembed.core.takes import disturbed_copies
from nnembed.firmware.elf import Linked, read_elf
from nnembed.firmware.toolchain import compile_sources
from support.classifiers import stopwatch_sources, timed_rows
from support.images import with_elf
from support.spiking_kernels import Emulated, expected_states, read_variable, requests, runtime_build
from support.wire import booted

DT, TAKES, ROW_BYTES = 1e-4, 1000, 3
NO_MODEL = "uint8_t network(const uint8_t *row, int32_t *scores) { (void)row, (void)scores; return 0; }\n"


def float_numbers(path: Path, reset: str) -> dict[str, Any]:
    """Returns a Braille graph's numbers. Its neurons' gains and thresholds are all 1."""
    nodes = nir.read(path, type_check=False).nodes
    first, loop, last = (nodes[name] for name in ("fc1", "lif1.w_rec", "fc2"))
    biases = [getattr(node, "bias", np.zeros(len(node.weight))) for node in (first, loop, last)]
    numbers = {"SUBTRACTS": int(reset == "subtract"), "HAS_BIASES": int(hasattr(first, "bias"))}
    numbers |= {"INPUTS": first.weight.shape[1], "HIDDEN": len(loop.weight), "CLASSES": len(last.weight)}
    for name, node in (("HIDDEN", nodes["lif1.lif"]), ("OUTPUT", nodes["lif2"])):
        numbers[f"{name}_CURRENT_KEPT"] = float(1 - DT / node.tau_syn[0])
        numbers[f"{name}_KEPT"] = float(1 - DT / node.tau_mem[0])
    weights = {"INPUT_WEIGHTS": first, "RECURRENT_WEIGHTS": loop, "OUTPUT_WEIGHTS": last}
    numbers |= {name: node.weight.T for name, node in weights.items()}
    return numbers | {"HIDDEN_BIASES": biases[0] + biases[1], "OUTPUT_BIASES": biases[2]}


def float_header(numbers: dict[str, Any]) -> str:
    return "".join(
        f"static const FLASH float {name}[] = {{ {', '.join(map(repr, value.ravel().tolist()))} }};\n"
        if isinstance(value, np.ndarray)
        else f"#define {name} {value!r}{'f' * isinstance(value, float)}\n"
        for name, value in numbers.items()
    )


def cells(cycles: Any, bound: str, linked: Linked, bare: Linked) -> list[str]:
    sizes = len(linked.flash) - len(bare.flash), linked.ram_bytes - bare.ram_bytes
    return [f"{round(np.mean(cycles)):,}", f"{max(cycles):,}", bound, "{:,}; {:,}".format(*sizes)]


def our_cells(model: Any, board: str, sample: Any) -> list[str]:
    kernel, build = Emulated(model, board), runtime_build(board)
    states, _, cycles = kernel.run(sample)
    assert states == expected_states(model, sample)
    sources = stopwatch_sources(build, ROW_BYTES)
    sources["firmware.c"] += NO_MODEL
    bare = read_elf(compile_sources(sources, build.board.chip), build.board.chip)
    return cells(cycles, f"{kernel.bound:,}", kernel.linked, bare)


def peer_cells(board: str, source: str, macro: str, sample: Any, spikes: Any) -> list[str]:
    """`spikes` are those that it must give, as steps × neurons, with the classes last."""
    build, adapter = runtime_build(board), str(HERE / "spiking.c")
    linked = link_peer(build, ROW_BYTES, source, [macro], adapter)
    chip, cycles, found = booted(with_elf(build, linked.elf)), [], []
    for chosen, took in timed_rows(chip, requests(sample)):  # noqa: B007
        cycles.append(took)
        if "spikes" in linked.symbols:
            found.append(list(read_variable(chip, linked.symbols["spikes"])))
    chip.close()
    assert not found or np.array_equal(found[1:-1], np.hstack(spikes)), "the peer's spikes are wrong"
    assert chosen == spikes[-1].sum(axis=0).argmax(), "the peer's class is wrong"
    return cells(cycles[1:-1], "", linked, link_peer(build, ROW_BYTES, "", [], adapter))


def on_chips(folder: Path, sample: Any) -> Iterator[list[str]]:
    columns = ("mean", "most", "bound", "flash; RAM")
    yield ["Graph", "Kernel", *(f"{board.title()} {column}" for board in BOARDS for column in columns)]
    for name, reset in BRAILLE.items():
        rows = {}
        for bits in (16, 32):
            imported = nnembed.from_nir(folder / name, sample, dt=DT, reset=reset, bits=bits, min_agreement=0)
            model = imported.model
            rows[f"**nnembed, {bits} bits**"] = [our_cells(model, board, sample) for board in BOARDS]
            header, source = (path.read_text("utf-8") for path in nnembed.export(model, folder="c").files)
            source, spikes = header + source.replace('#include "model.h"', ""), [*model.run(sample).values()]
            rows[f"its export, {bits} bits"] = [
                peer_cells(b, source, "EXPORTED", sample, spikes) for b in BOARDS
            ]
        floats, source = imported.run_in_floats(sample), float_header(float_numbers(folder / name, reset))
        for title, macro in (("floats, skipping zeros", "SKIPS_ZEROS=1"), ("dense floats", "SKIPS_ZEROS=0")):
            spikes = [floats["lif1.lif"], floats["lif2"]]
            rows[title] = [peer_cells(board, source, macro, sample, spikes) for board in BOARDS]
        yield from ([reset, title, *(cell for each in row for cell in each)] for title, row in rows.items())


def seconds(work: Callable[[], Any]) -> float:
    """Returns the processor's time, with that of child processes, at the best of three tries."""

    def now() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    times = []
    for _ in range(3):
        start = now()
        work()
        times.append(now() - start)
    return min(times)


def on_host(path: Path, reset: str, sample: Any, python: str | None) -> Iterator[list[str]]:
    takes = disturbed_copies([sample], TAKES, np.random.default_rng(0))
    imported = nnembed.from_nir(path, sample, dt=DT, reset=reset, bits=32)
    imported.save(file := f"{reset}.json")
    texts = ("\n".join(",".join(map(str, row)) for row in (take * 1).tolist()) for take in takes)
    Path("takes.csv").write_text("\n\n".join(texts) + "\n")

    def output(*command: str) -> bytes:
        return subprocess.run(command, check=True, capture_output=True).stdout

    times = [seconds(lambda n=count: nnembed.predict(imported.model, takes[:n])) for count in (1, TAKES)]
    times.append(seconds(lambda: output(sys.executable, "-m", "nnembed", "predict", file, "takes.csv")))
    yield [reset, "**nnembed**", *(f"{each:.3f}" for each in times), ""]
    if python:
        np.savez("given.npz", takes=takes, **float_numbers(path, reset))
        command = python, str(HERE / "snntorch_takes.py"), "given.npz"
        classes, times = json.loads(output(*command))
        times.append(seconds(lambda: output(*command, "once")))
        same = np.mean(imported.model.choose(takes) == classes)
        yield [reset, "snnTorch", *(f"{each:.3f}" for each in times), f"{same:.1%}"]


if __name__ == "__main__":
    graphs, other_python = Path(sys.argv[1]).resolve(), [*sys.argv, None][2]
    test_sample = np.loadtxt(graphs / "braille_test_sample0.csv", delimiter=",") > 0
    with TemporaryDirectory() as scratch, chdir(scratch):
        print_table(on_chips(graphs, test_sample))
        heading = ["Graph", "Tool", "One take", f"{TAKES:,} takes", "As a command", "Same class"]
        lines = (on_host(graphs / name, reset, test_sample, other_python) for name, reset in BRAILLE.items())
        print_table(iter([heading, *(line for each in lines for line in each)]))
