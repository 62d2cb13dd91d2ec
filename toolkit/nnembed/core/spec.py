"""The value that every reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike

from nnembed.core.conversion import ConversionSteps
from nnembed.core.model import Model, Signal
from nnembed.core.options import Engine, Observer, Training
from nnembed.core.problem import DataSet, NewRows, TruthTable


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
    kind: str | None = None  # of program, if not the usual one
    conversion: ConversionSteps = ()  # from weights written by hand to the model's
    is_starter: bool = False  # no spec was given and none was found
    test: NewRows | None = None  # separate rows, on which a classifier is judged
    observer: Observer = field(default_factory=Observer, compare=False)

    @property
    def has_table(self) -> bool:
        """Whether it reads bits, so that every row can be listed. If not, it classifies measurements."""
        return self.model.label is None if self.model else isinstance(self.problem, TruthTable)

    @property
    def kind_name(self) -> str:
        return self.kind or ("gates" if self.has_table else "classifier")

    @staticmethod
    def of_model(name: str, model: Model) -> "Spec":
        return Spec(name, model=model, board=model.board, signals=model.signals)


# None stands for nnembed.toml in the current folder or, failing that, the starter kit.
SpecSource = Spec | TruthTable | DataSet | Model | str | PathLike[str] | None
