"""The exercises that a truth table gives a student."""

from collections.abc import Sequence
from functools import cached_property

from nnembed.core.options import Training
from nnembed.learn.learning import Outcome, train_spec
from nnembed.learn.one_unit.run import Run, runs_of
from nnembed.learn.rule import RULES
from nnembed.programs.gates.learn import table_of
from nnembed.programs.gates.views.lab.proofs import one_unit_verdicts
from nnembed.programs.gates.views.lab.section import GateSection
from nnembed.programs.gates.views.rows import rows_for_a_page
from nnembed.views.lab.answer_key import Convention
from nnembed.views.lab.course import Course, with_training
from nnembed.views.lab.lessons import MOST_LESSONS, MOST_TRACED_INPUTS

_EPOCHS_SHOWN_IF_HOPELESS = 3
_MOST_ROWS_LEARNED_IN_FULL = 256


class GateCourse(Course):
    """Has the student work the network's sums, trace a rule, and prove where one unit is not enough."""

    @cached_property
    def trained(self) -> Outcome:
        """The outcome of training the spec, for the exercises. The exact search ignores --epochs."""
        spec = self.spec
        if spec.training.rule in (None, "exact"):  # --epochs is then for the perceptron's attempts.
            spec = with_training(spec, spec.training.chosen | {"epochs": None})
        return train_spec(spec)

    def finish(self) -> Outcome:
        """Runs the exact search in place of the spec's rule, and returns its outcome."""
        return train_spec(with_training(self.spec, {"rule": "exact"}))

    def section(self) -> GateSection:
        return self._section

    def demonstrations(self, seed: dict[str, int]) -> Sequence[Run]:
        """Trains a perceptron on each of the first few outputs, and returns the records of those runs.

        An output that one unit cannot compute is tried too, by default for three epochs.
        """
        table, runs = self._section.table, list[Run]()
        count = MOST_LESSONS if len(table.inputs) <= MOST_TRACED_INPUTS else 1
        for column, verdict in enumerate(self._section.verdicts[:count]):
            to_the_end = verdict.unit and table.care[:, column].sum() <= _MOST_ROWS_LEARNED_IN_FULL
            epochs = self.spec.training.epochs or (None if to_the_end else _EPOCHS_SHOWN_IF_HOPELESS)
            training = Training().changed(**seed, epochs=epochs)
            if table.written.is_mixed:  # The sheet's own rule accepts such a file, so this one must too.
                training = training.changed(values="binary")
            runs += runs_of(RULES["perceptron"].train(table.only([column]), training, None))
        return runs

    @cached_property
    def _section(self) -> GateSection:
        table, runs = table_of(self.spec), runs_of(self.trained.learned)
        network, convention = None if runs else self.finished.checked_model(), Convention()
        if runs:
            convention = Convention(runs[0].examples.patterns.lows.input, runs[0].examples.response)
        is_by_hand, verdicts = bool(self.spec.model), one_unit_verdicts(table)
        return GateSection(table, *rows_for_a_page(table), network, is_by_hand, convention, verdicts)
