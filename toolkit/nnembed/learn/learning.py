"""The capability to learn, and the outcome that every later stage starts from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from nnembed.core.capability import Capability
from nnembed.core.conversion import conversion_json
from nnembed.core.errors import CheckError
from nnembed.core.model import Model
from nnembed.core.options import Training, TrainingProgress
from nnembed.core.problem import Integers
from nnembed.core.spec import Spec
from nnembed.learn.evaluation import Evaluation
from nnembed.learn.learned import Learned


class Mistakes(NamedTuple):
    """Says where a model contradicts its problem."""

    rows: dict[str, Integers]  # These are the numbers of the wrong rows, for each output that has any.
    text: str  # This names them for the user, with a remedy.


class Learning(Capability, ABC):
    """Turns a spec's problem into an integer model, and finds out whether a model solves that problem."""

    attribute, lack = "learning", "which cannot be trained."

    @abstractmethod
    def learn(self, training: Training, progress: TrainingProgress | None) -> Learned:
        """Finds a model for the spec's problem. It is not called for a spec that has a model already."""

    @abstractmethod
    def mistakes(self, learned: Learned) -> Mistakes | None:
        """Returns the rows that the model gets wrong, with a message, or None if it may be built."""

    def evaluation(self, learned: Learned) -> Evaluation | None:
        """Returns the model's accuracy on rows that it was not trained on, or None if there are none."""
        return None

    def reading_notes(self) -> list[str]:
        """Returns the notes from reading the problem, such as on skipped rows, to show before training."""
        return []

    def tell(self, learned: Learned) -> None:
        """Sends the spec's observer the choices that training made, and its warnings, for the user."""

    def model_to_build(self) -> Model:
        """Trains the spec if it has no model, and returns the model that its firmware is to run.

        Raises CheckError if that model gets rows wrong.
        """
        return train_spec(self.spec).checked_model()


@dataclass(frozen=True, eq=False)
class Outcome:
    """Holds a spec and what was learned from it."""

    spec: Spec
    learned: Learned

    @property
    def model(self) -> Model:
        """The integer model, whether it is right or not."""
        return self.learned.model

    @cached_property
    def mistakes(self) -> Mistakes | None:
        """The places where the model contradicts the spec, or None if it is right."""
        return Learning.of(self.spec).mistakes(self.learned)

    @property
    def wrong_rows(self) -> dict[str, Integers]:
        """The row numbers on which the integer model contradicts the table, for each output that has any.

        A rule must be right on every row of a data set too. Those rows count from 0, under the label's name.
        """
        return self.mistakes.rows if self.mistakes else {}

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """The accuracy on the `test` rows or else on held-out ones, or None if nothing is measured."""
        return Learning.of(self.spec).evaluation(self.learned)

    def checked_model(self) -> Model:
        """Returns the model if it is right on every row. If not, CheckError names the rows and the remedy."""
        if self.mistakes:
            raise CheckError(self.mistakes.text)
        return self.model

    def record(self) -> dict[str, Any]:
        """Returns what a model file says under "training": how the model was found, and how well it does."""
        rule = {"rule": self.spec.training.rule} if self.spec.training.rule and not self.spec.model else {}
        record = rule | self.learned.record()
        if self.evaluation:
            record["evaluation"] = self.evaluation.record()
        if self.learned.conversion:
            record["conversion"] = conversion_json(self.learned.conversion)
        if self.wrong_rows:
            record["wrong_rows"] = {output: rows.tolist() for output, rows in self.wrong_rows.items()}
        return record


def train_spec(spec: Spec, progress: TrainingProgress | None = None, finish: bool = False) -> Outcome:
    """Trains a model for the spec's problem, and returns the outcome, even if the model gets rows wrong.

    A spec that has a model keeps it. Notes and warnings go to the spec's observer. With `finish`, a search
    that Ctrl-C once stopped is run again.
    """
    learning, observer = Learning.of(spec), spec.observer
    if spec.is_starter and not spec.model:
        observer.note(
            "No SPEC and no nnembed.toml here: using the starter kit (AND, OR, NOT and XOR of a and b)."
        )
    for text in learning.reading_notes():
        observer.report(text)
    if spec.model:
        learned = Learned(spec.model, conversion=spec.conversion)
    else:
        with observer.training(is_long=spec.training.effort == "high") as shown:
            learned = learning.learn(spec.training.changed(finish=finish), progress or shown)
        learning.tell(learned)
    return Outcome(spec, replace(learned, model=learned.model.wired(spec.signals, spec.board)))
