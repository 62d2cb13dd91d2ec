"""The machines that have a name, such as counter:4."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers, all_rows

_MOST_BITS = 12
_LONGEST_PATTERN = 32


def _register(
    inputs: Sequence[str], bits: Sequence[str], step: Callable[[Integers, Integers], Integers]
) -> Machine:
    """Its outputs are its state. `step` gets the number of the state and that of the row."""
    codes, (states, rows) = all_rows(len(bits)), np.indices((1 << len(bits), 1 << len(inputs)))
    names = [f"{state:0{len(bits)}b}" for state in range(len(codes))]
    return _moore(inputs, bits, names, step(states, rows), codes, dict(zip(bits, codes.T, strict=True)))


def _moore(
    inputs: Sequence[str],
    outputs: Sequence[str],
    states: Sequence[str],
    successors: Integers,
    shown: Bits,
    codes: dict[str, Bits],
) -> Machine:
    values = shown[:, None].repeat(1 << len(inputs), 1)
    return Machine(
        tuple(inputs), tuple(outputs), tuple(states), successors, values, np.ones_like(values), codes
    )


def _bus(width: int) -> list[str]:
    return [f"q{bit}" for bit in reversed(range(width))]


def _traffic_light() -> Machine:
    lamps = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 0]], np.bool_)
    states = ("stop", "ready", "go", "slow")
    return _moore((), ("red", "amber", "green"), states, np.array([[1], [2], [3], [0]]), lamps, {})


def _detector(pattern: str) -> Machine:
    """A state is the longest start of the pattern that the input has ended with. Matches may overlap."""
    seen = [pattern[:length] for length in range(len(pattern) + 1)]
    successors = [
        [max(len(each) for each in seen if (state + bit).endswith(each)) for bit in "01"] for state in seen
    ]
    found = np.array([[state == pattern] for state in seen])
    return _moore("x", "y", [f"saw {state or 'nothing'}" for state in seen], np.array(successors), found, {})


_FIXED: dict[str, Callable[[], Machine]] = {
    "sr-latch": lambda: _register(
        "sr", "q", lambda q, row: np.select([row == 0, row < 3], [q, row - 1], UNSPECIFIED)
    ),
    "d-flip-flop": lambda: _register("d", "q", lambda _, d: d),
    "jk-flip-flop": lambda: _register(
        "jk", "q", lambda q, row: np.select([row == 0, row < 3], [q, row - 1], 1 - q)
    ),
    "traffic-light": _traffic_light,
}
_FAMILIES: dict[str, Callable[[int], Machine]] = {
    "counter": lambda bits: _register((), _bus(bits), lambda q, _: (q + 1) % 2**bits),
    "shift-register": lambda bits: _register("d", _bus(bits), lambda q, d: (2 * q + d) % 2**bits),
}
MACHINE_NAMES = (*_FIXED, *(f"{family}:N" for family in _FAMILIES), "detector:1011")


def built_in_machine(name: str) -> Machine | None:
    family, _, rest = name.partition(":")
    if family == "detector":
        if not re.fullmatch(f"[01]{{1,{_LONGEST_PATTERN}}}", rest):
            raise InputError(
                f"a detector takes a pattern of up to {_LONGEST_PATTERN} bits, as in detector:1011."
            )
        return _detector(rest)
    if family in _FAMILIES:
        if rest not in map(str, range(1, _MOST_BITS + 1)):
            raise InputError(
                f"{family}:N takes an N from 1 to {_MOST_BITS} bits, as in {family}:4. "
                f"More would be too many states."
            )
        return _FAMILIES[family](int(rest))
    return _FIXED[name]() if name in _FIXED else None
