"""The value that every reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike

from nnembed.core.conversion import ConversionSteps
from nnembed.core.machine import Machine
from nnembed.core.model import Model, Signal
from nnembed.core.options import Engine, Observer, Training
from nnembed.core.problem import DataSet, NewRows, TruthTable


@dataclass(frozen=True)
class Spec:
    """A problem to learn, a finished model, or both: the model is then checked against the problem."""

    name: str  # the file, built-in or equations, as messages show it
    problem: TruthTable | DataSet | Machine | None = None
    model: Model | None = None
    training: Training = field(default_factory=Training)
    board: str | None = None
    engine: Engine = "auto"
    signals: Mapping[str, Signal] = field(default_factory=dict)
    kind: str | None = None  # of program, if not the usual one
    conversion: ConversionSteps = ()  # from weights written by hand to the model's
    is_starter: bool = False  # no spec was given and none was found
    test: NewRows | None = None  # separate rows, on which a classifier is judged
    notes: tuple[str, ...] = ()  # These tell the user what the reader of a table passed over, or chose.
    observer: Observer = field(default_factory=Observer, compare=False)

    @property
    def has_table(self) -> bool:
        """Whether its outputs are a function of bits, so that every row can be listed."""
        return (
            not (self.model.label is not None or self.own_kind)
            if self.model
            else isinstance(self.problem, TruthTable)
        )

    @property
    def own_kind(self) -> str | None:
        """The kind of program that learns it, if it is neither a table nor a data set."""
        return getattr(self.model or self.problem, "kind", None)

    @property
    def clock(self) -> str | None:
        return getattr(self.model or self.problem, "clock", None)

    @property
    def kind_name(self) -> str:
        return self.kind or self.own_kind or ("gates" if self.has_table else "classifier")

    @property
    def signal_names(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Its inputs and its outputs."""
        source = self.problem or self.model
        assert source
        if isinstance(source, DataSet):
            return source.features, source.classes
        return source.inputs, tuple(source.outputs)

    @staticmethod
    def of_model(name: str, model: Model) -> "Spec":
        return Spec(name, model=model, board=model.board, signals=model.signals)


# None stands for nnembed.toml in the current folder or, failing that, the starter kit.
SpecSource = Spec | TruthTable | DataSet | Machine | Model | str | PathLike[str] | None
