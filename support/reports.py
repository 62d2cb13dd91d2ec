"""A class's report, with the faults that make it widest."""

from pathlib import Path

import nnembed
from nnembed.kits.result import Check, KitResult, WrongRow
from nnembed.views.report.file import open_reports, save_reports
from nnembed.views.report.kits import KITS


def class_report(spec, path, count=30):
    """Every third kit has an input stuck, and so many wrong rows."""
    table = nnembed.read(spec).problem
    width, answers = len(table.inputs), table.values.astype(int).tolist()
    wrong = tuple(
        WrongRow(row, tuple(map(int, f"{row:0{width}b}")), tuple(answers[row]), tuple(answers[row | 1]))
        for row in range(2**width)
        if answers[row] != answers[row | 1]
    )
    logic = Check("logic", 2**width, 2**width, method="rows sent over serial; the pins were left alone")
    kits = [
        KitResult(
            port=f"/dev/cu.usbserial-A5069RR{number:02}",
            name=f"bench {number}",
            board="uno",
            build_id="5f0c2a9e41d7b368",
            inputs=table.inputs,
            outputs=table.outputs,
            checks=(logic, Check("pins", 2**width, 2**width, *[len(wrong), wrong] * (number % 3 == 0))),
            diagnoses=(f"input {table.inputs[-1]} (D9) is stuck at 1",) * (number % 3 == 0),
        )
        for number in range(count)
    ]
    save_reports(open_reports(path, spec, True, KITS), kits)
    return Path(path)
