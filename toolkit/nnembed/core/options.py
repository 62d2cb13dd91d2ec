"""Every option, declared once.

Its keyword argument, its key in nnembed.toml, its flag, its help and the check of its value all follow.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, Unpack, get_args

from nnembed.core.registry import Registry

ActivationName = Literal["step", "signum", "linear", "relu", "sigmoid", "tanh"]
Engine = Literal["auto", "network", "table", "pio"]
Effort = Literal["default", "high"]
Missing = Literal["zero", "dont-care"]
DecimalMark = Literal["point", "comma"]
Values = Literal["binary", "bipolar", "binary-bipolar", "bipolar-binary"]  # A pair names the inputs first.
Firing = Literal["at-or-above", "above"]
Optimiser = Literal["adam", "plain"]
TrainingProgress = Callable[[float, int], None]  # It gets the fraction done, and the units so far.

MAX_EPOCHS = 100_000
# The options only check a rule's name. learn/rule.py has this registry as RULES, with its type.
RULE_REGISTRY: Registry[Any] = Registry("rule", "nnembed.learn.rules")


class Observer:
    """Hears what an operation has to tell its user as it runs. This base class shows nothing."""

    def training(self, is_long: bool = False) -> AbstractContextManager[TrainingProgress | None]:
        """Returns a context that lasts as long as a training, and gives the function for its progress."""
        return nullcontext()

    def note(self, text: str) -> None:
        """Is called with a remark for the user, such as that a column was passed over."""

    def emulating(self) -> None:
        """Is called many times a second while a student's program runs in an emulator, to show progress."""

    def report(self, text: str) -> None:
        """Is called with a remark on how a data set was read, and by default passes it to `note`.

        `nnembed train` makes it part of its report instead.
        """
        self.note(text)


class Option(NamedTuple):
    """Says how one option is shown in --help, and how its value is checked."""

    help: str  # If it is empty, --help leaves the option out.
    metavar: str | None = None
    limits: tuple[float, float] = (1, math.inf)  # A number, or each number of a list, must lie within these.
    default: Any = None  # For a training option, None leaves the default to the rule.
    registry: Registry[Any] | None = None  # The value must name an entry of this registry.
    has_opposite: bool = False  # The option is a flag that --no-NAME turns off.


class ReadingOptions(TypedDict, total=False):
    """The options that say how a spec's file is to be read, and how its signals are wired."""

    inputs: Annotated[Sequence[str], Option("The inputs, or a data set's features.", "A,B")]
    outputs: Annotated[Sequence[str], Option("The outputs to learn.", "A,B")]
    inputs_active: Annotated[
        Literal["low", "high"], Option("The level that means 1, at every input and the clock.")
    ]
    inputs_pull: Annotated[
        Literal["up", "down", "external"],
        Option("What holds every input and the clock while its button is open."),
    ]
    outputs_active: Annotated[
        Literal["low", "high"], Option("The level that means 1, at every output: low for common anodes.")
    ]
    missing: Annotated[Missing, Option("What unlisted rows mean.")]
    minimised: Annotated[bool, Option("The rows are product terms, as Logic Friday and Digital export them.")]
    kind: Annotated[
        str, Option("What SPEC is.  [default: what it can only be]", "[gates|machine|classifier|learner]")
    ]
    label: Annotated[str, Option("A data set's column of classes: a name, first, last or N.", "COLUMN")]
    targets: Annotated[
        Sequence[str], Option("Read SPEC as a data set, with a rule's targets in these.", "A,B")
    ]
    ignore: Annotated[Sequence[str], Option("Columns that are not features.", "A,B")]
    group: Annotated[str, Option("The column of people or recordings to hold out whole, or none.", "COLUMN")]
    decimal: Annotated[DecimalMark, Option("A data set's decimal mark.")]
    adc_bits: Annotated[int, Option("The features are counts of an N-bit ADC.", "N")]
    takes: Annotated[bool, Option("The rows between blank lines are one example.", has_opposite=True)]
    test: Annotated[str, Option("Judge a classifier on this sheet, folder or zip.", "FILE")]
    window: Annotated[str | int, Option("Classify windows of so many rows, or so long a time.", "[100|2s]")]
    sample_rate: Annotated[
        float, Option("A recording's rows a second.  [default: from its times]", "HZ", (1e-3, 1e6))
    ]
    unit: Annotated[str, Option("A recording's unit, such as g, mg or m/s2.  [default: the file's]", "U")]
    sensor: Annotated[str, Option("The I2C sensor that a kit reads, such as mpu6050, or its file.", "S")]


class TrainingOptions(TypedDict, total=False):
    """The options that say how a problem is to be learned."""

    rule: Annotated[str, Option("How to learn.  [default: exact, for a table]", registry=RULE_REGISTRY)]
    values: Annotated[
        Values, Option("0 and 1, or ±1: for the inputs, then the targets.  [default: the file's]")
    ]
    # Sums are kept to nine decimals, and must fit 32 bits as integers.
    rate: Annotated[float, Option("The learning rate.", limits=(1e-7, 1e3))]
    start: Annotated[Sequence[float], Option("Starting weights, then bias.", "W,W,B", (-1e4, 1e4))]
    epochs: Annotated[int, Option("The most passes over the rows.", "N", (1, MAX_EPOCHS))]
    seed: Annotated[
        int, Option("Seeds every random choice, and draws starting weights.", "N", (0, math.inf), default=0)
    ]
    hidden: Annotated[
        Sequence[int], Option("The size of each hidden layer; 0 for none.", "N,N", (0, math.inf))
    ]
    activation: Annotated[ActivationName, Option("The units' activation.")]
    threshold: Annotated[float, Option("Fire from a fixed sum of T, and learn no bias.", "T", (-1e4, 1e4))]
    fires: Annotated[Firing, Option("Whether a sum just at the threshold fires.  [default: at-or-above]")]
    dead_band: Annotated[float, Option("The perceptron gives 0 for sums within ±T.", "T", (0, 1e4))]
    optimiser: Annotated[Optimiser, Option("How backprop steps; plain is row by row.  [default: adam]")]
    effort: Annotated[Effort, Option("How long to seek fewer units.", default="default")]
    max_weight: Annotated[int, Option("Keep every weight within ±N.", "N")]
    max_fan_in: Annotated[int, Option("Let no unit read more than N signals.", "N")]
    bits: Annotated[int, Option("A classifier's bits per weight; 2 is ternary.  [default: 8]", "N", (2, 8))]
    unknown: Annotated[
        bool, Option("Choose no class for a window when the network is unsure.", default=False)
    ]


class BuildOptions(TypedDict, total=False):
    """The options that say what firmware is to be built, and for which board."""

    board: Annotated[str, Option("A name from `nnembed boards`, or a board file.", "B")]
    clock: Annotated[
        str,
        Option(
            "What makes a state machine tick, or the rate at which a spiking network reads its pins.  "
            "[default: button, for a machine]",
            "[button|edge|2Hz]",
        ),
    ]
    engine: Annotated[Engine, Option("How the pin loop gets its answer.  [default: the fastest that fits]")]
    on_chip: Annotated[bool, Option("The kit learns by --rule at its own buttons.")]


class Options(ReadingOptions, TrainingOptions, BuildOptions, total=False):
    """The keyword arguments of every operation that takes a spec. Each overrides the spec's own file."""

    observer: Observer


DECLARED: dict[str, tuple[Any, Option]] = {
    name: get_args(hint) for name, hint in Options.__annotations__.items() if get_args(hint)
}
_UNTRAINED = {name: DECLARED[name][1].default for name in TrainingOptions.__annotations__}


class Training(SimpleNamespace):
    """Holds every training option as an attribute, and in `chosen` those that the user gave.

    With `finish`, a search that Ctrl-C stopped runs again.
    """

    # A type checker cannot derive attributes from `TrainingOptions`, so their types are repeated here.
    chosen: TrainingOptions
    finish: bool
    rule: str | None
    values: Values | None
    rate: float | None
    start: Sequence[float] | None
    epochs: int | None
    seed: int
    hidden: Sequence[int] | None
    activation: ActivationName | None
    threshold: float | None
    fires: Firing | None
    dead_band: float | None
    optimiser: Optimiser | None
    effort: Effort
    max_weight: int | None
    max_fan_in: int | None
    bits: int | None
    unknown: bool

    def __init__(self, finish: bool = False, **options: Unpack[TrainingOptions]) -> None:
        super().__init__(finish=finish, chosen=options, **_UNTRAINED | options)

    def given(self) -> list[str]:
        """Lists the names of the options whose values differ from their defaults."""
        return [name for name, default in _UNTRAINED.items() if getattr(self, name) != default]

    def changed(self, **changes: Any) -> "Training":
        """Returns a copy in which these options have these values."""
        options: dict[str, Any] = {"finish": self.finish, **self.chosen, **changes}
        return Training(**options)


def flag_of(name: str) -> str:
    """Returns an option's name as it is typed at the command line, as in --max-weight."""
    return f"--{name.replace('_', '-')}"
