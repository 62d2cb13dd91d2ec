"""Plants every single fault in virtual kits, and counts what `verify` makes of them, as Markdown tables.

    python -m benchmarks.faults [wiring] [line] [sweep] [fuzz] [weights]

Exits 1 if a fault is missed or misdiagnosed, or a good kit fails. `fuzz` needs gcc.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import nnembed
from nnembed.firmware.manifest import Build
from nnembed.kits.result import MAX_WRONG_ROWS
from support.fuzz import PROGRAMS, compiled, fuzz, host_sources
from support.rig import Rig, impostor, line_faults, mutants, try_wiring_faults

BOARDS = ("uno", "rp2040")
BUILT_INS = (
    *("and", "or", "nand", "nor", "xor", "xnor", "not", "half-adder", "full-adder"),
    *("seven-segment", "seven-segment-hex", "majority:5", "parity:4", "comparator:2", "adder:2", "mux:4"),
)
LINE_RUNS = 1000
FUZZ_LINES = 1_000_000
SCRATCH = TemporaryDirectory()

Row = dict[str, object]


def built(spec: str, board: str) -> Build:
    return nnembed.build(spec, board=board, folder=mkdtemp(dir=SCRATCH.name))


def wiring() -> list[Row]:
    rows: list[Row] = []
    for board in BOARDS:
        fates = Counter(fate for spec in BUILT_INS for _, fate in try_wiring_faults(built(spec, board)))
        counts = {fate: fates[fate] for fate in ("harmless", "diagnosed", "MISSED", "MISDIAGNOSED")}
        rows.append({"board": board, "wiring faults": fates.total(), **counts})
    return rows


def weights() -> list[Row]:
    rows: list[Row] = []
    for board in BOARDS:
        caught = []
        for build in (built(spec, board) for spec in BUILT_INS):
            for mutant, flipped in mutants(build.model):
                rig = Rig(impostor(build, mutant))
                found = [[row.row for row in check.wrong_rows] for check in rig.verify(pads=rig).checks]
                caught.append(found == [flipped[:MAX_WRONG_ROWS]] * 2)
                rig.chip.close()
        rows.append(
            {"board": board, "mutants": len(caught), "caught": sum(caught), "MISSED": caught.count(False)}
        )
    return rows


def line() -> list[Row]:
    rows: list[Row] = []
    for board, share in zip(BOARDS, (0.3, 0.7), strict=True):
        build, runs = built("adder:4", board), range(round(share * LINE_RUNS))
        mutant, flipped = min(mutants(build.model), key=lambda pair: len(pair[1]))
        bad, good = Rig(impostor(build, mutant)), Rig(build)
        passes = invented = gave_up = failures = 0
        longest = 0.0
        for seed in runs:
            bad.plant(*line_faults(seed), seed=seed)
            started, result = bad.monotonic(), bad.verify()
            longest = max(longest, bad.monotonic() - started)
            passes, gave_up = passes + result.passed, gave_up + bool(result.problems)
            invented += any(row.row not in flipped for check in result.checks for row in check.wrong_rows)
            good.plant("damage:0.001", seed=seed)
            failures += not good.verify().passed
        rows.append(
            {
                "board": board,
                "runs": len(runs),
                "FALSE PASSES": passes,
                "RIGHT ROWS CALLED WRONG": invented,
                "line given up on": gave_up,
                "longest run, s": f"{longest:.1f}",
                "GOOD KIT FAILED AT 1 IN 1,000": failures,
            }
        )
    return rows


def sweep() -> list[Row]:
    rows: list[Row] = []
    build = built("parity:16", "uno")
    for faults in ((), ("damage:0.001",)):
        rig = Rig(build, delay=0.002)
        rig.plant(*faults)
        passed = rig.verify().passed
        seconds = f"{rig.monotonic():.2f}"
        rows.append(
            {
                "parity:16 on an Uno": "".join(faults) or "clean",
                "kit's time, s": seconds,
                "FAILED": not passed,
            }
        )
    return rows


def parser() -> list[Row]:
    rows: list[Row] = []
    for kind in PROGRAMS:
        program = compiled(host_sources(kind, Path(mkdtemp(dir=SCRATCH.name))))
        answers = sum(fuzz(program, seed, FUZZ_LINES // 10) for seed in range(10))
        rows.append({"firmware": kind, "lines of abuse": FUZZ_LINES, "lines answered": answers})
    return rows


def main() -> None:
    parts = {"wiring": wiring, "line": line, "sweep": sweep, "fuzz": parser, "weights": weights}
    failed = False
    for name in sys.argv[1:] or parts:
        rows = parts[name]()
        lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
        print("".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines), flush=True)
        failed |= any(count for row in rows for heading, count in row.items() if heading.isupper())
    sys.exit(failed)


if __name__ == "__main__":
    main()
