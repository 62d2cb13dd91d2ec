"""The value that every reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike

from nnembed.model import Model
from nnembed.problem import DataSet, TruthTable
from nnembed.settings import Engine, Signal, Training


@dataclass(frozen=True)
class Spec:
    """A problem to learn, a finished model, or both: the model is then checked against the problem."""

    name: str  # the file, built-in or equations, as messages show it
    problem: TruthTable | DataSet | None = None
    model: Model | None = None
    training: Training = field(default_factory=Training)
    board: str | None = None
    engine: Engine = "auto"
    signals: Mapping[str, Signal] = field(default_factory=dict)
    is_starter: bool = False  # no spec was given and none was found

    @staticmethod
    def of_model(name: str, model: Model) -> "Spec":
        return Spec(name, model=model, board=model.board, signals=model.signals)


# None stands for nnembed.toml in the current folder or, failing that, the starter kit.
SpecSource = Spec | TruthTable | DataSet | Model | str | PathLike[str] | None
