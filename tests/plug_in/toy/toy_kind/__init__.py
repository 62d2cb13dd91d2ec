"""A kit with no pins, which tells the sum of its first unit."""

from pathlib import Path

import numpy as np

from nnembed.core.problem import all_rows
from nnembed.firmware.program import Program, ProgramKind
from nnembed.firmware.wiring import Wiring


def _sum(link, row):
    return int.from_bytes(bytes.fromhex(link.request("U", bytes(map(int, row)), digits=2)), signed=True)


class Sums(ProgramKind):
    name, title, templates, has_buttons = "sums", "a unit's sums", Path(__file__).parent, False

    def plan(self, model, board, spec):
        context = {"model": model, "unit": model.units[0]}
        yield Program(
            self.name,
            self.templates,
            board,
            Wiring((), ()),
            "none",
            ("sums.c",),
            context,
            ("Sums.",),
            latency=lambda _: 0,
        )

    def check(self, trial):
        rows = all_rows(len(trial.model.inputs))
        answers = ((np.array([[_sum(trial.link, row)]]), False) for row in rows)
        trial.gather("logic", "the first unit's sums", rows, trial.model.evaluate(rows)[0][:, :1], answers)

    def shape(self, link):
        return 2, 1

    def evaluate(self, link, model, values):
        return {"sum": _sum(link, values)}


PROVIDES = (Sums(),)
