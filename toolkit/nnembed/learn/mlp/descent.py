"""The record of how backpropagation trained a network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nnembed.core.options import Optimiser
from nnembed.core.problem import Floats, Integers
from nnembed.core.values import name_of
from nnembed.learn.learned import ROUNDING_REMEDY, Learned
from nnembed.learn.mlp.network import Network
from nnembed.learn.mlp.plain import PlainDescent, RowStep
from nnembed.learn.patterns import Patterns

MAX_RECORDED_WEIGHTS = 100  # a larger network's weights are not kept for each epoch


@dataclass(frozen=True, eq=False)
class Descent(Learned):
    """Backpropagation's best try. Each array has an entry for the start, then one after each epoch."""

    patterns: Patterns
    optimiser: Optimiser
    rate: float
    start: Network
    network: Network
    errors: Floats
    wrong_counts: Integers  # of rows, before quantization
    history: Floats  # has no columns past MAX_RECORDED_WEIGHTS
    mistakes: int = 0  # The integer model has this many wrong answers.
    tries: int = 1
    advice: str = ""  # whether more epochs can help, should the model be wrong

    @property
    def epochs(self) -> int:
        return len(self.errors) - 1

    @property
    def measure(self) -> str:
        return "cross-entropy" if self.optimiser == "adam" else "half the squared error"

    @property
    def rows_in_an_epoch(self) -> int:
        return int(self.patterns.care.any(axis=1).sum())

    def record(self) -> dict[str, Any]:
        return {"epochs": self.epochs, "values": name_of(self.patterns.lows), "optimiser": self.optimiser}

    def remedy(self) -> str:
        return self.advice if self.wrong_counts[-1] else ROUNDING_REMEDY

    def units(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each unit's name and sources, in the order of the network's weights."""
        layers = self.network.unit_names(self.patterns.input_names, self.patterns.output_names)
        return [(unit, layers[depth]) for depth, units in enumerate(layers[1:]) for unit in units]

    def steps(self) -> Iterator[tuple[int, RowStep]]:
        """Replays plain descent. Each step comes with its epoch."""
        replay = PlainDescent(self.start, self.patterns, self.rate)
        return ((epoch + 1, step) for epoch in range(self.epochs) for step in replay.traced_epoch())


def descent_of(learned: Learned) -> Descent | None:
    """Returns the result itself if backpropagation made it, and otherwise None."""
    return learned if isinstance(learned, Descent) else None
