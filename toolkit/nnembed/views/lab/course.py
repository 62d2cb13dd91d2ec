"""What a spec gives a student to work through. `lab` writes it out, and `grade` marks against it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from nnembed.core.capability import Capability
from nnembed.core.errors import InputError
from nnembed.core.options import Training
from nnembed.core.spec import Spec
from nnembed.learn.learning import Outcome, train_spec
from nnembed.learn.mlp.descent import descent_of
from nnembed.learn.one_unit.run import Run, runs_of
from nnembed.views.lab.answer_key import MAX_VARIANTS, AnswerKey, WorksheetFormat
from nnembed.views.lab.exercises import Exercises
from nnembed.views.lab.section import Section


class Course(Capability, ABC):
    """Supplies the exercises of a lab sheet. Nothing is trained until it is asked for."""

    attribute, lack = "course", "which has no lab sheet."
    kit_is_trained = True  # The kit runs the trained model, and so its code gives answers away.

    @abstractmethod
    def section(self) -> Section:
        """Returns the kind's own part of the sheet, which shows the network. A `KindLesson` is enough."""

    @cached_property
    def trained(self) -> Outcome:
        """The outcome of training the spec, which the exercises work through. The first use trains it."""
        return train_spec(self.spec)

    @cached_property
    def finished(self) -> Outcome:
        """The outcome whose model goes on the kit: `trained`, or `finish()` if --epochs left rows wrong."""
        return self.finish() if self.trained.wrong_rows and self.spec.training.epochs else self.trained

    def finish(self) -> Outcome:
        """Returns the outcome for the kit when --epochs has stopped the rule before it was right.

        A subclass may train on to the end. By default it returns `trained` as it is.
        """
        return self.trained

    def check_worksheet(self) -> None:
        """Raises InputError if this spec has nothing for a student to fill in."""

    def title(self) -> str:
        """Returns the sheet's title if the spec's name makes none. By default it lists the outputs."""
        return ", ".join(self.trained.model.outputs)

    def demonstrations(self, seed: dict[str, int]) -> Sequence[Run]:
        """Returns runs of a one-unit rule for the sheet to trace, when no such rule made the model.

        `seed` holds the training option that draws a variant's starting weights, or else is empty.
        """
        return ()

    def answer_key(self, variant: int, worksheet: WorksheetFormat) -> AnswerKey:
        """Returns the questions and answers of one variant's worksheet."""
        return self.exercises(variant, worksheet).key()

    def exercises(self, variant: int, worksheet: WorksheetFormat | None) -> Exercises:
        """Plans one variant's exercises, for a worksheet of this format or, with None, for a lab sheet.

        Variants count from 1, and each draws its own starting weights. A sheet without variants has 0.
        """
        learned, training = self.trained.learned, self.spec.training
        seed = {"seed": training.seed * MAX_VARIANTS + variant} if variant else {}
        if variant and training.start:
            raise InputError("--start and --variants both give the starting weights. Keep one.")
        descent = descent_of(learned)
        if variant and (runs_of(learned) or (descent and descent.optimiser == "plain")):
            learned = train_spec(with_training(self.spec, training.chosen | seed)).learned
        section = self.section().for_worksheet(worksheet) if worksheet else self.section()
        runs = runs_of(learned) or self.demonstrations(seed)
        exercises = Exercises(worksheet, variant, section, runs, descent_of(learned))
        return exercises.with_training(has_chosen_epochs=bool(training.epochs))


def with_training(spec: Spec, options: dict[str, Any]) -> Spec:
    """Returns the spec with its training options replaced by these. One whose value is None is left out."""
    given = {name: value for name, value in options.items() if value is not None}
    return replace(spec, training=Training(**given))
