"""Trains one unit for each output, by Hebb's, the perceptron or the delta rule."""

from nnembed.learn.one_unit.quantize import quantize_unit
from nnembed.learn.one_unit.run import Run
from nnembed.learn.rules.delta import delta
from nnembed.learn.rules.hebb import hebb
from nnembed.learn.rules.perceptron import perceptron
from nnembed.model import Model
from nnembed.problem import TruthTable
from nnembed.settings import Progress, Training


def single_layer(
    table: TruthTable, training: Training, progress: Progress | None
) -> tuple[Model, tuple[Run, ...]]:
    runs: list[Run] = []
    units = []

    def report(share_of_run: float) -> None:
        if progress:
            progress((len(runs) + share_of_run) / len(table.outputs), len(runs) + 1)

    for column in range(len(table.outputs)):
        report(0)
        if training.rule == "perceptron":  # the only one whose epochs can take long
            runs.append(perceptron(table, column, training, report))
        else:
            runs.append((hebb if training.rule == "hebb" else delta)(table, column, training))
        units.append(quantize_unit(runs[-1]))
    return Model(table.inputs, tuple(units), {name: name for name in table.outputs}), tuple(runs)
