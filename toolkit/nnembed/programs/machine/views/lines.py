"""A machine's transitions as a state table lists them, with a dash for an input that makes no difference."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnembed.core.machine import Machine


class TableLine(NamedTuple):
    state: int
    condition: str
    successor: int
    outputs: str


def table_lines(machine: Machine) -> Iterator[TableLine]:
    digits = np.where(machine.care, machine.values + ord("0"), ord("-")).astype(np.uint8)
    for state, successors in enumerate(machine.successors.tolist()):
        outcomes = [(to, row.tobytes().decode()) for to, row in zip(successors, digits[state], strict=True)]
        for condition, (successor, outputs) in sorted(
            _cubes(outcomes), key=lambda cube: cube[0].replace("-", "0")
        ):
            if successor >= 0 or outputs.strip("-"):
                yield TableLine(state, condition, successor, outputs)


def _cubes(outcomes: list[tuple[int, str]]) -> list[tuple[str, tuple[int, str]]]:
    """Splits on the first input, and joins again whatever the two halves have in common."""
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
