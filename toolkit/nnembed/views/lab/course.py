"""What a spec gives a student to work through. `lab` writes it out, and `grade` marks against it."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from nnembed.core.capability import Capability
from nnembed.core.errors import InputError
from nnembed.core.options import Training
from nnembed.core.spec import Spec
from nnembed.learn.learning import Outcome, train_spec
from nnembed.learn.mlp.descent import descent_of
from nnembed.learn.one_unit.run import runs_of
from nnembed.views.lab.answer_key import MAX_VARIANTS, AnswerKey, WorksheetFormat
from nnembed.views.lab.exercises import Exercises
from nnembed.views.lab.kind_lesson import KindLesson
from nnembed.views.lab.planning import Material, plan_exercises


class Course(Capability):
    """Supplies the exercises of a lab sheet. Nothing is trained until it is asked for."""

    attribute, lack = "course", "which has no lab sheet."
    kit_is_trained = True  # The kit runs the trained model, and so its code gives answers away.

    @cached_property
    def trained(self) -> Outcome:
        """The training that the exercises work through."""
        return train_spec(self.spec)

    @cached_property
    def finished(self) -> Outcome:
        """The training whose model goes on the kit. --epochs may stop the exercises' own too soon."""
        return self.finish() if self.trained.wrong_rows and self.spec.training.epochs else self.trained

    def finish(self) -> Outcome:
        """Trains the model for the kit, when --epochs has stopped the rule before it was right."""
        return self.trained

    def check_worksheet(self) -> None:
        """Raises InputError if this spec has nothing for a student to fill in."""

    def title(self) -> str:
        """Returns the sheet's title, for a spec whose own name says nothing."""
        return ", ".join(self.trained.model.outputs)

    def lesson(self) -> KindLesson | None:
        """Returns the part of the sheet that shows the network."""
        return None

    def summary(self, outcome: Outcome) -> str:
        """Describes the network in a few lines."""
        return ""

    def material(self, outcome: Outcome, drawn: dict[str, Any]) -> Material:
        """Gathers what exercises can be made of. `drawn` has the seed of a variant's starting weights."""
        descent = descent_of(outcome.learned)
        return Material(
            table=None,
            runs=runs_of(outcome.learned),
            descent=descent,
            verdicts=[],
            network=None,
            own=self.lesson(),
            is_by_hand=bool(self.spec.model),
            keeps_epochs=bool(self.spec.training.epochs and not descent),
        )

    def answer_key(self, variant: int, worksheet: WorksheetFormat) -> AnswerKey:
        """Returns the questions and answers of one variant's worksheet."""
        return self.exercises(variant, worksheet).key()

    def exercises(self, variant: int, worksheet: WorksheetFormat | None) -> Exercises:
        """Plans one variant's exercises. Variants from 1 draw their weights. A plain sheet has no format."""
        trained, training = self.trained, self.spec.training
        drawn = {"seed": training.seed * MAX_VARIANTS + variant} if variant else {}
        if variant and training.start:
            raise InputError("--start and --variants both give the starting weights. Keep one.")
        descent = descent_of(trained.learned)
        if variant and (runs_of(trained.learned) or (descent and descent.optimiser == "plain")):
            trained = train_spec(with_training(self.spec, training.chosen | drawn))
        return plan_exercises(self.material(trained, drawn), variant, worksheet)


def with_training(spec: Spec, options: dict[str, Any]) -> Spec:
    """Returns the spec with just these training options. One whose value is None is left out."""
    given = {name: value for name, value in options.items() if value is not None}
    return replace(spec, training=Training(**given))
