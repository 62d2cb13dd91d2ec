"""How small the exact rule's networks are, and how long it takes. Prints a Markdown table.

    python -m benchmarks.synthesis built-ins
    python -m benchmarks.synthesis random
    python -m benchmarks.synthesis four-inputs
    python -m benchmarks.synthesis mcnc FOLDER [--effort high] [--only NAME ...]

FOLDER holds the MCNC benchmark tables as .pla files. Times are processor seconds, with no stored result.
"""

import argparse
import os
import time
from collections import Counter
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from nnembed.api.read import read
from nnembed.core.errors import InputError
from nnembed.core.options import Effort, Training
from nnembed.core.problem import TruthTable
from nnembed.learn.synth.proof import inseparability_proof
from nnembed.learn.synth.search import smallest_network
from nnembed.learn.synth.single_unit import smallest_unit
from support.threshold_logic import computes, four_input_classes, numbered_table, proves, random_table

BUILT_INS = """xor full-adder seven-segment seven-segment-hex parity:7 parity:8 adder:4 mux:4 mux:5
    mux:8 mux:12 parity:16 majority:16 comparator:8 adder:8""".split()  # noqa: SIM905
RANDOM = [(6, 6), (8, 8), (10, 4), (12, 1), (12, 8), (16, 1)]  # inputs and outputs
# Units from threABC, a threshold-logic synthesiser, run after ABC's optimisation. It bounds the fan-in.
THREABC = {
    "xor5": 6,
    "rd53": 9,
    "rd73": 15,
    "rd84": 18,
    "9sym": 48,
    "con1": 5,
    "misex1": 13,
    "squar5": 17,
    "5xp1": 20,
    "sao2": 28,
    "clip": 22,
    "bw": 59,
    "inc": 28,
    "t481": 9,
    "b12": 19,
    "ex5": 109,
    "alu4": 215,
    "ex1010": 329,
}
COLUMNS = (
    "Table",
    "Inputs",
    "Outputs",
    "Units (\\* proved)",
    "Connections",
    "Largest weight",
    "Depth",
    "Seconds",
)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def measure(name: str, table: TruthTable, effort: Effort = "default", *more: object) -> int | None:
    """Prints the table's row, and returns its number of units."""
    cells: list[object] = [name, len(table.inputs), len(table.outputs)]
    start = time.process_time()
    try:
        result = smallest_network(table, Training(effort=effort))
    except InputError:
        print_row(*cells, "refused", "", "", "", f"{time.process_time() - start:.2f}", *more)
        return None
    seconds, model = time.process_time() - start, result.model
    assert computes(model.units, model.outputs.values(), table)
    largest = max((abs(weight) for unit in model.units for weight in unit.weights.values()), default=0)
    units = str(len(model.units)) + "\\*" * result.proved_minimal
    print_row(*cells, units, model.connections, largest, model.depth, f"{seconds:.2f}", *more)
    return len(model.units)


def mcnc(folder: Path, effort: Effort, only: list[str] | None) -> None:
    print_header(*COLUMNS, "threABC's units")
    ratios = []
    for name in only or sorted(path.stem for path in folder.glob("*.pla")):
        theirs = THREABC.get(name, "")
        ours = measure(name, read(folder / f"{name}.pla").problem, effort, theirs)
        if ours and theirs:
            ratios.append(theirs / ours)
    if ratios:
        print(f"\nBy geometric mean over {len(ratios)}: 1/{geometric_mean(ratios):.2f} of threABC's units.")


def four_inputs() -> None:
    separable, largest, proofs = 0, 0, Counter()
    for number in range(2**16):
        table = numbered_table(number, 4)
        if proof := inseparability_proof(table, 0):
            assert proves(proof, table)
            proofs[2 * len(proof.true_rows)] += 1
        else:
            unit = smallest_unit(table, 0)
            assert computes([unit], [unit.name], table)
            separable, largest = separable + 1, max(largest, 0, *map(abs, unit.weights.values()))
    print(f"{separable:,} tables take one unit, with no weight above {largest}.", end=" ")
    print(*(f"{count:,} have a checked proof of {rows} rows." for rows, count in proofs.items()), "\n")
    classes, tables = Counter(), Counter()
    for number, count in four_input_classes().items():
        result = smallest_network(numbered_table(number, 4), Training())
        assert result.proved_minimal
        classes[len(result.model.units)] += 1
        tables[len(result.model.units)] += count
    print_header("Fewest units", "Classes", "Tables")
    for units in sorted(classes):
        print_row(units, classes[units], f"{tables[units]:,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tables", choices=["built-ins", "random", "four-inputs", "mcnc"])
    parser.add_argument("folder", nargs="?", type=Path, default=Path())
    parser.add_argument("--effort", choices=["default", "high"], default="default")
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    if arguments.tables == "mcnc":
        mcnc(arguments.folder, arguments.effort, arguments.only)
    elif arguments.tables == "four-inputs":
        four_inputs()
    elif arguments.tables == "random":
        print_header(*COLUMNS)
        for inputs, outputs in RANDOM:
            measure("random", random_table(0, inputs, outputs), arguments.effort)
    else:
        print_header(*COLUMNS)
        for name in BUILT_INS:
            measure(name, read(name).problem, arguments.effort)


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["NNEMBED_HOME"] = home
        main()
