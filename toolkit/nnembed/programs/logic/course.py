"""What a spec gives a student to work through. `lab` writes it out, and `grade` marks against it."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nnembed.api.train import Trained, train
from nnembed.core.errors import InputError
from nnembed.core.options import Training
from nnembed.core.spec import Spec
from nnembed.views.lab.answer_key import MAX_VARIANTS, AnswerKey, WorksheetFormat

if TYPE_CHECKING:
    from nnembed.views.lab.exercises import Exercises
    from nnembed.views.lab.proofs import Separability


class Course:
    """Nothing is trained until it is asked for."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._epochs = spec, spec.training.epochs
        if spec.has_table and spec.training.rule in (None, "exact"):
            # --epochs is then for the perceptron's attempts.
            self._spec = _with_training(spec, spec.training.chosen | {"epochs": None})

    @cached_property
    def trained(self) -> Trained:
        return train(self._spec)

    @cached_property
    def finished(self) -> Trained:
        """For the kit. Where --epochs stops the rule too soon, the search takes over, or the rule runs on."""
        spec = self._spec
        if not (self.trained.wrong_rows and spec.training.epochs):
            return self.trained
        if spec.has_table:
            return train(_with_training(spec, {"rule": "exact"}))
        whole = train(_with_training(spec, spec.training.chosen | {"epochs": None}))
        epochs = whole.descent.epochs if whole.descent else max(run.epochs for run in whole.runs)
        return train(spec, epochs=epochs)

    def answer_key(self, variant: int, worksheet: WorksheetFormat) -> AnswerKey:
        return self.exercises(variant, worksheet).key()

    def exercises(self, variant: int, worksheet: WorksheetFormat | None) -> "Exercises":
        """Plans one variant's exercises.

        Variants from 1 draw their own weights, and a plain sheet has no format.
        """
        from nnembed.views.lab.lessons import demonstrations
        from nnembed.views.lab.planning import Material, plan_exercises

        trained, table = self.trained, self.trained.table if self._spec.has_table else None
        drawn = {"seed": self._spec.training.seed * MAX_VARIANTS + variant} if variant else {}
        if variant and self._spec.training.start:
            raise InputError("--start and --variants both give the starting weights. Keep one.")
        if variant and (trained.runs or (trained.descent and trained.descent.optimiser == "plain")):
            trained = train(_with_training(self._spec, self._spec.training.chosen | drawn))
        runs = list(trained.runs)
        if table and not runs:
            are_separable = [verdict.unit is not None for verdict in self._verdicts]
            runs = demonstrations(table, are_separable, drawn | {"epochs": self._epochs})
        material = Material(
            table=table,
            runs=runs,
            descent=trained.descent,
            verdicts=self._verdicts,
            network=None if trained.runs or not table else self.finished.checked_model(),
            own=trained.views.lesson(trained, self._spec) if trained.views else None,
            is_by_hand=bool(self._spec.model),
            keeps_epochs=bool(self._epochs and not trained.descent),
        )
        return plan_exercises(material, variant, worksheet)

    @cached_property
    def _verdicts(self) -> "list[Separability]":
        from nnembed.views.lab.proofs import one_unit_verdicts

        return one_unit_verdicts(self.trained.table) if self._spec.has_table else []


def _with_training(spec: Spec, options: dict[str, Any]) -> Spec:
    return replace(
        spec, training=Training(**{name: each for name, each in options.items() if each is not None})
    )
