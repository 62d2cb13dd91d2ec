"""Makes a rule for a whole table out of one that trains a single unit."""

from collections.abc import Callable

from nnembed.core.model import Model
from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import TruthTable
from nnembed.learn.one_unit.quantize import quantize_unit
from nnembed.learn.one_unit.run import Run, RunProgress
from nnembed.learn.rule import Learned, Rule


def one_unit_rule(
    name: str, title: str, run: Callable[[TruthTable, int, Training, RunProgress], Run]
) -> Rule:
    def train(table: TruthTable, training: Training, progress: TrainingProgress | None) -> Learned:
        runs: list[Run] = []

        def report(share_of_run: float) -> None:
            if progress:
                progress((len(runs) + share_of_run) / len(table.outputs), len(runs) + 1)

        for column in range(len(table.outputs)):
            report(0)
            runs.append(run(table, column, training, report))
        model = Model(table.inputs, tuple(map(quantize_unit, runs)), {name: name for name in table.outputs})
        return Learned(model, runs=tuple(runs))

    return Rule(name, title, ("rate", "epochs", "start", "activation"), train)
