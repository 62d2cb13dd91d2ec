"""Takes of input spikes, and the way in which a spiking network is run on many of them at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.errors import InputError
from nnembed.core.problem import Bits

Take = Bits  # It has a row for each step, and a column for each input.

_TAKES_AT_ONCE = 512  # The state of so many stays in the processor's cache.
NOT_A_SPIKE = (
    "An input is 1 at a step with a spike, and otherwise 0. Turn counts or readings into spikes first."
)


@dataclass(frozen=True, eq=False)
class Takes:
    """The takes that a user has given."""

    inputs: tuple[str, ...]
    takes: list[Take]
    labels: Sequence[str | None] = ()  # These are their true classes, if a column gave any.


def as_takes(rows: Any, width: int) -> list[Take]:
    """Returns an array of steps × inputs as one take, or a sequence of such arrays as several.

    Raises InputError unless each has `width` inputs, at least one step, and only 0s and 1s.
    """
    try:
        is_several = not hasattr(rows, "columns") and np.ndim(rows[0]) == 2
        arrays = [np.asarray(each, float) for each in (rows if is_several else [rows])]
    except (TypeError, ValueError, IndexError, KeyError):
        raise InputError("a take must be an array of steps × inputs, and several a list of those.") from None
    for number, array in enumerate(arrays, 1):
        if array.ndim != 2 or array.shape[1] != width or not len(array):
            raise InputError(
                f"take {number:,} must be steps × {width:,} inputs, but its shape is {array.shape}."
            )
        if len(wrong := array[(array != 0) & (array != 1)]):
            raise InputError(f"take {number:,} holds {wrong[0]:g}. {NOT_A_SPIKE}")
    return [array == 1 for array in arrays]


def totals_over(takes: Sequence[Take], run: Callable[[Bits], Iterator[NDArray[Any]]]) -> NDArray[Any]:
    """Returns, for each take, the sum of what `run` yields at each of its steps, as takes × columns.

    `run` gets takes side by side, as steps × takes × inputs. The shorter ones end in silence, which is not
    counted.
    """
    order, parts, done = sorted(range(len(takes)), key=lambda at: -len(takes[at])), [], 0
    while done < len(order):
        longest = takes[order[done]]
        batch = [
            takes[at] for at in order[done : done + _TAKES_AT_ONCE] if 2 * len(takes[at]) >= len(longest)
        ]
        rows = np.zeros((len(longest), len(batch), longest.shape[1]), bool)
        for column, take in enumerate(batch):
            rows[: len(take), column] = take
        lengths = np.array([[len(take)] for take in batch])
        parts.append(sum(values * (step < lengths).astype(int) for step, values in enumerate(run(rows))))
        done += len(batch)
    return np.concatenate(parts)[np.argsort(order)]


# The quotes keep NumPy from loading its random module for commands that draw nothing.
def disturbed_copies(takes: Sequence[Take], count: int, rng: "np.random.Generator") -> list[Take]:
    """Returns copies of the takes in turn, each moved in time, with spikes dropped and others added.

    Every second copy also has its inputs shuffled, so that even one take leads to many classes.
    """
    copies = []
    for number in range(count):
        take, share = takes[number // 2 % len(takes)], rng.uniform(0, 0.3)
        copy = np.roll(take, rng.integers(-(len(take) // 10), len(take) // 10 + 1), axis=0)
        chances = rng.random(take.shape)
        copy = np.where(copy, chances >= share, chances < share * max(take.mean(), 0.02))
        copies.append(copy[:, rng.permutation(take.shape[1])] if number % 2 else copy)
    return copies
