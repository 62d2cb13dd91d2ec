from pathlib import Path

import numpy as np

from nnembed.core.problem import all_rows
from nnembed.firmware.program import Planner, Program
from nnembed.firmware.wiring import Wiring
from nnembed.kits.verify import Checker


def _sum(link, row):
    return int.from_bytes(bytes.fromhex(link.request("U", bytes(map(int, row)), digits=2)), signed=True)


class SumPlanner(Planner):
    def plan(self, model, board):
        folder, context = Path(__file__).parent, {"model": model, "unit": model.units[0]}
        yield Program(
            "sums",
            folder,
            board,
            Wiring((), ()),
            "none",
            ("sums.c",),
            context,
            ("Sums.",),
            latency=lambda _: 0,
        )


class SumChecker(Checker):
    def check(self, trial):
        rows = all_rows(len(trial.model.inputs))
        answers = ((np.array([[_sum(trial.link, row)]]), False) for row in rows)
        trial.gather("logic", "the first unit's sums", rows, trial.model.scores(rows), answers)

    def shape(self, link):
        return 2, 1

    def evaluate(self, link, model, values):
        return {"sum": _sum(link, values)}
