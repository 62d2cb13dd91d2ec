"""The value that every reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike

from nnembed.core.conversion import ConversionSteps
from nnembed.core.kind import KINDS, ProgramKind
from nnembed.core.machine import Machine
from nnembed.core.model import Model, Signal
from nnembed.core.options import Engine, Observer, Training
from nnembed.core.problem import DataSet, NewRows, Problem, TruthTable
from nnembed.core.recordings import Recordings
from nnembed.core.takes import Takes


@dataclass(frozen=True)
class Spec:
    """Holds a problem to learn, a finished model, or both, in which case the model is checked against it."""

    name: str  # Messages show this: it is the file's name, the built-in's name or the equations.
    problem: Problem | None = None
    model: Model | None = None
    training: Training = field(default_factory=Training)
    board: str | None = None
    engine: Engine = "auto"
    signals: Mapping[str, Signal] = field(default_factory=dict)
    kind: str | None = None  # This names the kind of program, if the user chose one.
    conversion: ConversionSteps = ()  # These steps lead from weights written by hand to the model's.
    is_starter: bool = False  # No spec was given, and none was found.
    test: NewRows | Recordings | Takes | None = None  # A model is tried on these, and not trained on them.
    sensor: str | None = None  # This is the name or the file of the I²C sensor that the kit is to read.
    unit: str | None = None  # The user gave this unit for the axes of a recording.
    sample_rate: float | None = None  # And the user gave this rate for its rows.
    notes: tuple[str, ...] = ()  # These tell the user what the reader of a table passed over, or chose.
    observer: Observer = field(default_factory=Observer, compare=False)

    @property
    def subject(self) -> Model | Problem:
        """The model if the spec has one, and otherwise the problem."""
        subject = self.model or self.problem
        assert subject
        return subject

    @property
    def program_kind(self) -> ProgramKind:
        """The kind of program that the user chose, or else the usual one for the model or the problem."""
        return KINDS[self.kind or self.subject.kind]

    @property
    def signal_names(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The names of the inputs, and those of the outputs."""
        source = self.problem or self.subject
        return source.inputs, tuple(source.outputs)

    @staticmethod
    def of_model(name: str, model: Model) -> "Spec":
        """Makes a spec of a finished model, with the board and the wiring that the model remembers."""
        return Spec(name, model=model, board=model.board, signals=model.signals)


# None stands for nnembed.toml in the current folder or, failing that, the starter kit.
SpecSource = Spec | TruthTable | DataSet | Recordings | Machine | Model | str | PathLike[str] | None
