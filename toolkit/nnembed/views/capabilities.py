"""The capabilities with which a kind of program shows a trained model: as text, explained, and drawn."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nnembed.core.capability import Capability
from nnembed.learn.learning import Outcome
from nnembed.learn.synth.proof import Proof


class Reporter(Capability, ABC):
    """Writes what `train` prints."""

    attribute, lack = "reporter", "which has no report to print."

    @abstractmethod
    def text(self, outcome: Outcome) -> str:
        """Returns the report on a trained model: what it is, how it was found, and how well it does."""

    def remark(self, outcome: Outcome) -> str:
        """Returns what a user should still be told when `train --json` prints only the model file."""
        return ""


@dataclass(frozen=True, eq=False)
class Explanation(ABC):
    """Says why a model gives its answers. Each kind that can explain has a subclass."""

    trained: Outcome

    @abstractmethod
    def text(self) -> str:
        """Returns what `explain` prints."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """Returns the kind's own entries of what `explain --json` prints."""

    @property
    def separable(self) -> dict[str, bool]:
        """Whether one unit is enough, for each output of a truth table."""
        return {}

    @property
    def proof(self) -> dict[str, Proof]:
        """The proof for each output that one unit cannot compute: true and false rows with equal totals."""
        return {}


class Explainer(Capability, ABC):
    """Makes the explanation that `explain` returns."""

    attribute = "explainer"
    lack = "and explain works on truth tables and state machines. `nnembed train` shows the accuracy."

    @abstractmethod
    def explain(self, outcome: Outcome) -> Explanation:
        """Returns the explanation of this trained model."""


class Plotter(Capability, ABC):
    """Draws the pictures of --plot."""

    attribute, lack = "plotter", "which has no pictures."
    pictures: tuple[str, ...]  # --picture may name these.
    suffixes: tuple[str, ...] = (".svg", ".png")  # The file's name must end in one of these.

    def check(self, pictures: Sequence[str]) -> None:
        """Raises InputError, before any training, if one of these cannot be drawn for this spec."""

    @abstractmethod
    def draw(self, outcome: Outcome, pictures: Sequence[str], suffix: str) -> bytes:
        """Returns the bytes of an image of the type `suffix`, with these pictures or the usual ones."""
