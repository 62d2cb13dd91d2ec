"""What a way of learning must supply. Each file in rules/ has one."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from nnembed.core.conversion import ConversionSteps
from nnembed.core.errors import InputError, choices
from nnembed.core.model import Model
from nnembed.core.options import ActivationName, Training, TrainingProgress, flag_of
from nnembed.core.problem import DataSet, Integers, TruthTable
from nnembed.core.registry import RULES

if TYPE_CHECKING:
    from nnembed.learn.mlp.descent import Descent
    from nnembed.learn.one_unit.run import Run
    from nnembed.learn.synth.synthesis import Synthesis
    from nnembed.programs.classifier.learn.training import ClassifierResult


class Mistakes(NamedTuple):
    rows: dict[str, Integers]
    text: str


@dataclass(frozen=True, eq=False)
class Learned:
    """A model and how it came about. At most one of the records is set; none if the spec gave the model."""

    model: Model
    synthesis: "Synthesis | None" = None  # the rule exact
    runs: "tuple[Run, ...]" = ()  # hebb, perceptron and delta: one for each output
    descent: "Descent | None" = None  # backprop
    classifier: "ClassifierResult | None" = None  # a data set with no rule
    conversion: ConversionSteps = ()  # from the weights on paper to the model's, where they differ
    mistakes: Mistakes | None = None  # as found by a kind of program that learns for itself


@dataclass(frozen=True)
class Rule:
    name: str
    title: str
    settings: tuple[str, ...]  # the training options that it uses
    train: Callable[[TruthTable, Training, TrainingProgress | None], Learned]
    train_on_data: Callable[[DataSet, Training, TrainingProgress | None], Learned] | None = None


def refuse_unused(training: Training, user: str, usable: Collection[str]) -> None:
    """To ignore an option would mislead. `user` names what is about to train, such as "a classifier"."""
    for name in (name for name in training.given() if name not in usable):
        rules = (rule for rule in RULES if "rule" in usable or rule.train_on_data)
        takers = ", ".join(rule.name for rule in rules if name in rule.settings)
        remedy = f"Leave it out, or choose a --rule that has: {takers}." if takers else "Leave it out."
        raise InputError(f"{user} has no use for {flag_of(name)}. {remedy}")


def activation_of(training: Training, user: str, known: Sequence[ActivationName]) -> ActivationName:
    """The first that is known is the default."""
    wanted: ActivationName = training.activation or known[0]
    if wanted not in known:
        raise InputError(f"{user} cannot train a {wanted!r} unit. {choices(wanted, known)}")
    return wanted
