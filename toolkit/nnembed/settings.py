"""What a user can set, in nnembed.toml, on the command line or as keyword arguments."""

from collections.abc import Callable, Sequence
from typing import Literal, TypedDict

import msgspec

Rule = Literal["exact", "hebb", "perceptron", "delta", "backprop"]
Effort = Literal["default", "high"]
Engine = Literal["auto", "network", "table", "pio"]
Missing = Literal["zero", "dont-care"]
DecimalMark = Literal["point", "comma"]
Level = Literal["low", "high"]
Pull = Literal["up", "down", "external"]  # "external": a resistor or another chip holds the pin
Progress = Callable[[float, int], None]  # of training: the fraction done, and the units so far

_ONE_UNIT = ("rate", "epochs", "start", "activation")
RULE_SETTINGS: dict[Rule, tuple[str, ...]] = {
    "exact": ("effort", "max_weight", "max_fan_in", "seed"),
    "hebb": _ONE_UNIT,
    "perceptron": _ONE_UNIT,
    "delta": _ONE_UNIT,
    "backprop": (*_ONE_UNIT, "hidden", "seed"),
}


class Training(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None stands for the rule's own default."""

    rule: Rule | None = None
    rate: float | None = None
    epochs: int | None = None
    start: tuple[float, ...] | None = None  # a single unit's starting weights, then its bias
    seed: int = 0
    hidden: tuple[int, ...] | None = None  # the size of each hidden layer
    activation: str | None = None
    effort: Effort = "default"
    max_weight: int | None = None
    max_fan_in: int | None = None
    bits: int | None = None  # of a classifier's weights


class Signal(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """How one input or output is to be wired. The planner chooses whatever is left as None."""

    pin: str | None = None
    active: Level | None = None
    pull: Pull | None = None
    debounce_ms: int = 0


class Options(TypedDict, total=False):
    """The keyword arguments of every operation that takes a spec. Each overrides the spec's own file."""

    inputs: Sequence[str]
    outputs: Sequence[str]
    missing: Missing
    minimised: bool
    label: str
    ignore: Sequence[str]
    decimal: DecimalMark
    adc_bits: int
    board: str
    engine: Engine
    rule: Rule
    rate: float
    epochs: int
    start: Sequence[float]
    seed: int
    hidden: Sequence[int]
    activation: str
    effort: Effort
    max_weight: int
    max_fan_in: int
    bits: int
