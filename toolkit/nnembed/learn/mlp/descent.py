"""Records how backpropagation trained a network."""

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

MAX_RECORDED_WEIGHTS = 100  # A larger network's weights are not kept for each epoch.


@dataclass(frozen=True, eq=False)
class Descent(Learned):
    """The result of one try of backpropagation. Each array has an entry for the start and for each epoch."""

    patterns: Patterns
    optimiser: Optimiser
    rate: float
    start: Network
    network: Network
    errors: Floats
    wrong_counts: Integers  # These count the wrong rows before quantization.
    history: Floats  # It has all the weights, or no columns if they exceed MAX_RECORDED_WEIGHTS.
    mistakes: int  # The integer model has this many wrong answers.
    tries: int = 1  # Training made this many tries in all.
    advice: str = ""  # This says whether more epochs can help, should the model be wrong.

    @property
    def epochs(self) -> int:
        """The number of epochs that this try ran."""
        return len(self.errors) - 1

    @property
    def measure(self) -> str:
        """The name of the loss function whose values are in `errors`."""
        return "cross-entropy" if self.optimiser == "adam" else "half the squared error"

    @property
    def rows_in_an_epoch(self) -> int:
        """The number of rows that are trained on, which are those that specify some output."""
        return int(self.patterns.care.any(axis=1).sum())

    def record(self) -> dict[str, Any]:
        """Returns the epochs, the optimiser and the values, such as "bipolar", for the model file."""
        return {"epochs": self.epochs, "values": name_of(self.patterns.lows), "optimiser": self.optimiser}

    def remedy(self) -> str:
        """Returns advice on training if the real weights get rows wrong, and otherwise advice on rounding."""
        return self.advice if self.wrong_counts[-1] else ROUNDING_REMEDY

    def units(self) -> list[tuple[str, tuple[str, ...]]]:
        """Returns each unit's name and the names of its sources, in the order of the network's weights."""
        layers = self.network.unit_names(self.patterns.input_names, self.patterns.output_names)
        return [(unit, layers[depth]) for depth, units in enumerate(layers[1:]) for unit in units]

    def steps(self) -> Iterator[tuple[int, RowStep]]:
        """Replays plain descent, and yields each row's step with its epoch, which counts from 1."""
        replay = PlainDescent(self.start, self.patterns, self.rate)
        return ((epoch + 1, step) for epoch in range(self.epochs) for step in replay.traced_epoch())


def descent_of(learned: Learned) -> Descent | None:
    """Returns the result itself if backpropagation made it, and otherwise None."""
    return learned if isinstance(learned, Descent) else None
