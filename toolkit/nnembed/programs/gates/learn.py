"""Learns a truth table by a rule, and compares a network with that table on every row."""

from collections.abc import Mapping

import numpy as np

from nnembed.core.model import Model
from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import Bits, Integers, TruthTable, all_rows
from nnembed.core.spec import Spec
from nnembed.core.wording import counted
from nnembed.learn.learned import Learned
from nnembed.learn.learning import Learning, Mistakes
from nnembed.learn.rule import chosen_rule
from nnembed.programs.logic.prediction import LogicPredictor
from nnembed.views.mistakes import row_text, rows_text
from nnembed.views.text import printable

_MOST_OUTPUTS = 8  # A message lists the wrong rows of this many outputs, and only names any others.


def table_of(spec: Spec) -> TruthTable:
    """Returns the spec's truth table or, if it has only a model, the table that the model computes."""
    if isinstance(spec.problem, TruthTable):
        return spec.problem
    assert spec.model
    return spec.model.table()


class GateLearning(Learning):
    """Trains by --rule, and demands that the integer model is right on every row of the table."""

    def learn(self, training: Training, progress: TrainingProgress | None) -> Learned:
        return chosen_rule(training).train(table_of(self.spec), training, progress)

    def mistakes(self, learned: Learned) -> Mistakes | None:
        """Returns each output's wrong rows, with a message, or None if there are none or no table."""
        if not isinstance(table := self.spec.problem, TruthTable):
            return None
        wrong = table.wrong(learned.model.answers(all_rows(len(table.inputs))))
        by_output = zip(table.outputs, wrong.T, strict=True)
        rows = {name: np.flatnonzero(is_wrong) for name, is_wrong in by_output if is_wrong.any()}
        if not rows:
            return None
        remedy = self._remedy_for_given_weights() if self.spec.model else learned.remedy()
        return Mistakes(rows, _mistakes_text(table, rows, dict.fromkeys(rows, remedy) | learned.remedies()))

    def _remedy_for_given_weights(self) -> str:
        remedy, values = "Change its weights, or the table.", self.spec.training.values
        if values == "binary":
            return f'{remedy} If they are meant for -1 and +1, set values = "bipolar".'
        return f'{remedy} If they are meant for 0 and 1, set values = "binary".' if values else remedy


class GatePredictor(LogicPredictor[Model]):
    """Answers each row by itself, and writes a false output as the table's own file does."""

    def bits(self, model: Model, rows: Bits) -> Bits:
        return model.answers(rows)

    def written_low(self) -> int | None:
        """Returns 0 or −1, whichever the table's file writes for false, or None if the spec has no table."""
        if not isinstance(table := self.spec.problem, TruthTable):
            return None
        return min(table.written.targets or table.written.inputs, default=0)


def _mistakes_text(table: TruthTable, wrong_rows: Mapping[str, Integers], remedies: Mapping[str, str]) -> str:
    """Returns a message with a line for each wrong output. Outputs with the same remedy share it."""
    by_remedy: dict[str, list[str]] = {}
    for output, rows in list(wrong_rows.items())[:_MOST_OUTPUTS]:
        listed = rows_text(rows, lambda row: row_text(row, len(table.inputs)))
        line = f"{output} is wrong on {counted(len(rows), 'row')}: {' '.join(table.inputs)} = {listed}."
        by_remedy.setdefault(remedies[output], []).append(printable(line))
    lines = [line for remedy, outputs in by_remedy.items() for line in (*outputs, remedy)]
    if len(wrong_rows) > _MOST_OUTPUTS:
        lines.append(printable(f"Also wrong: {', '.join(list(wrong_rows)[_MOST_OUTPUTS:])}."))
    return "\n".join(["the model does not match the table.", *lines])
