"""Pin-to-pin latency and kernel cycles, beside emlearn and a plain Arduino sketch, as Markdown tables.

    python -m benchmarks.latency

Needs `pip install emlearn scikit-learn`, and Debian's gcc-avr, arduino-builder and arduino-core-avr.
"""

from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from elftools.elf.elffile import ELFFile

import nnembed
from benchmarks import peers
from nnembed.core.board import find_board
from nnembed.firmware.manifest import Build
from nnembed.kits.pads import FLOATING
from nnembed.targets.avr.emulator.chip import AvrEmulator
from support.classifiers import compiled_sketch
from support.probe import Probe
from support.random_builds import random_table

JOBS = {
    name: name
    for name in ["xor", "full-adder", "majority:5", "seven-segment-hex", "comparator:4", "parity:8"]
}
JOBS |= {f"random, {size} by {size}": random_table(size, size, 0, 24 / 2**size) for size in (6, 8)}
TRIALS = 2000
RETURN = bytes.fromhex("0895")


def latency(build: Build, image: Path, cycles: int, trials: int = TRIALS) -> int:
    """Of any image that has the build's function on the build's pins."""
    manifest = build.manifest
    probe = Probe(
        build.board,
        build.board.chip.read_image(image),
        manifest.inputs,
        manifest.outputs,
        build.model.table().values,
    )
    assert probe.wrong_rows(cycles) == []
    return probe.worst_latency(trials, cycles)


def our_latency(build: Build) -> str:
    promised = build.manifest.latency_cycles
    return f"{latency(build, build.image, 2 * promised + 16)} ({promised})"


def machine_code(elf: Path, function: str) -> bytes:
    with elf.open("rb") as file:
        parsed = ELFFile(file)
        (symbol,) = parsed.get_section_by_name(".symtab").get_symbol_by_name(function)
        section = parsed.get_section(symbol["st_shndx"])
        return section.data()[symbol["st_value"] - section["sh_addr"] :][: symbol["st_size"]]


def longest_call(code: bytes, folder: Path) -> int:
    (folder / "kernel.bin").write_bytes(code)
    board = find_board("uno")
    chip = AvrEmulator(board, board.chip.read_image(peers.gcc(folder, peers.HERE / "stopwatch.S")))
    chip.record()
    chip.run(2**16 * 1000)
    _, *edges, end = chip.changes()
    assert (len(edges), end.drive) == (2**17, FLOATING)
    return max(fall.cycle - rise.cycle for rise, fall in zip(edges[::2], edges[1::2], strict=True))


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def main(scratch: str) -> None:
    def folder() -> Path:
        return Path(mkdtemp(dir=scratch))

    def kernel(image: Path, function: str = "kernel") -> str:
        code = machine_code(image.with_suffix(".elf"), function)
        return f"{longest_call(code, folder()) - bare_call}; {len(code):,}"

    bare_call, kernels = longest_call(RETURN, folder()), []
    print("Worst cycles from pin to pin (in brackets, what the manifest promises)\n")
    print("| Table | Arduino sketch | emlearn | tuned | Uno | Uno, `network` | Pico | Pico, `network` |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, spec in JOBS.items():
        model = nnembed.train(spec).checked_model()
        builds = [
            nnembed.build(model, board=board, engine=engine, folder=folder())
            for board in ("uno", "pico")
            for engine in ("auto", "network")
        ]
        uno = builds[1]
        emlearn = [peers.emlearn_image(uno, tuned, folder()) for tuned in (False, True)]
        sketch = compiled_sketch(peers.write_sketch(uno, folder()))
        sketch_cycles = 2000 + 800 * len(model.units) * (len(model.inputs) + len(model.units))
        theirs = latency(uno, sketch, sketch_cycles, 300), *(latency(uno, image, 400) for image in emlearn)
        print(row(name, *(f"{cycles:,}" for cycles in theirs), *map(our_latency, builds)), flush=True)
        allowance = 2 * model.connections + 6 * len(model.units)
        kernels.append(row(name, *map(kernel, emlearn), kernel(uno.image, "network"), str(allowance)))
    print("\nThe kernel alone on an ATmega328P, without its call and return: worst cycles; bytes\n")
    print(
        "| Table | emlearn | tuned | `network` | 2 a connection + 6 a unit |\n|---|--:|--:|--:|--:|",
        *kernels,
        sep="\n",
    )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch_folder:
        main(scratch_folder)
