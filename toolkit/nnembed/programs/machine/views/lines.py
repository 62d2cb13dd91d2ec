"""Lists a machine's transitions as a state table does, with a dash for an input that makes no difference."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import Machine


class TableLine(NamedTuple):
    """Holds one line of a state table, which may stand for several rows of inputs."""

    state: int
    condition: str  # Each input has a 0, a 1, or a dash if it makes no difference.
    successor: int  # This is negative if the next state is not specified.
    outputs: str  # Each output has a 0, a 1, or a dash if it is not specified.

    def cells(self, machine: Machine, *divider: str) -> list[str]:
        """Returns the state's name, the inputs, any `divider`, the next state's name and the outputs."""
        successor = machine.states[self.successor] if self.successor >= 0 else "-"
        return [machine.states[self.state], *self.condition, *divider, successor, *self.outputs]


def table_lines(machine: Machine) -> Iterator[TableLine]:
    """Yields the lines of the state table, state by state, without those that specify nothing."""
    digits = np.where(machine.care, machine.values + ord("0"), ord("-")).astype(np.uint8)
    for state, successors in enumerate(machine.successors.tolist()):
        outcomes = [(to, row.tobytes().decode()) for to, row in zip(successors, digits[state], strict=True)]
        for condition, (successor, outputs) in sorted(
            _cubes(outcomes), key=lambda cube: cube[0].replace("-", "0")
        ):
            if successor >= 0 or outputs.strip("-"):
                yield TableLine(state, condition, successor, outputs)


def _cubes(outcomes: list[tuple[int, str]]) -> list[tuple[str, tuple[int, str]]]:
    """Covers the rows with patterns of 0, 1 and dash, each of which has one outcome.

    It splits on the first input, and joins again whatever the two halves have in common.
    """
    if len(outcomes) == 1:
        return [("", outcomes[0])]
    low, high = (
        dict(_cubes(half)) for half in (outcomes[: len(outcomes) // 2], outcomes[len(outcomes) // 2 :])
    )
    both = low.items() & high.items()
    return [
        *((("-" if cube in both else "0") + cube[0], cube[1]) for cube in low.items()),
        *(("1" + cube[0], cube[1]) for cube in high.items() if cube not in both),
    ]
