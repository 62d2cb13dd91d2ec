"""Times the readers on the largest tables that nnembed takes, and the lab sheet.

python -m benchmarks.reading
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from openpyxl import Workbook

import nnembed
from nnembed.core.problem import all_rows

OUTPUTS = 8


def write_tables(folder, values):
    inputs, outputs = [f"x{at}" for at in range(16)], [f"y{at}" for at in range(OUTPUTS)]
    rows = np.hstack([all_rows(16), values]).astype(int).tolist()
    words = ["".join(map(str, row)) for row in rows]
    texts = {
        "table.csv": [",".join(inputs + outputs), *map(",".join, words)],
        "logisim.txt": [f"x[15..0] | y[{OUTPUTS - 1}..0]", *(f"{word[:16]} | {word[16:]}" for word in words)],
        "table.pla": [".i 16", f".o {OUTPUTS}", *(f"{word[:16]} {word[16:]}" for word in words)],
    }
    for name, lines in texts.items():
        (folder / name).write_text("\n".join(lines))
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (inputs + outputs, *rows):
        sheet.append(row)
    book.save(folder / "table.xlsx")
    return [folder / name for name in (*texts, "table.xlsx")]


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return result, time.process_time() - start


def main():
    values = np.random.default_rng(0).random((2**16, OUTPUTS)) < 0.5
    print("| Job | Size | CPU seconds |\n|---|---:|---:|")
    with TemporaryDirectory() as name:
        for path in write_tables(Path(name), values):
            spec, seconds = timed(nnembed.read, path)
            assert (spec.problem.values == values).all()
            print(f"| read {path.name}, 65,536 rows | {path.stat().st_size / 1e6:.1f} MB | {seconds:.2f} |")
        for spec in ("xor", "full-adder", "seven-segment", "adder:8"):
            (page,), seconds = timed(nnembed.lab, spec, board="mega", path=Path(name, "lab.html"))
            print(f"| lab {spec} | {page.stat().st_size / 1e3:.0f} kB | {seconds:.2f} |")


if __name__ == "__main__":
    main()
