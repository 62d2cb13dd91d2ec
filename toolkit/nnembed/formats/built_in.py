"""The truth tables and state machines that have a name, such as xor, adder:4 and counter:3."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from string import ascii_lowercase

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import MAX_INPUTS, Bits, Integers, TruthTable, all_rows, row_bits, row_numbers
from nnembed.formats.sheets.names import numbered_bits

GATES: dict[str, Callable[[Bits, Bits], Bits]] = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xor": lambda a, b: a ^ b,
    "xnor": lambda a, b: ~(a ^ b),
}
_MOST_BITS = 12
_LONGEST_PATTERN = 32
# Each digit lights these segments. Segment a is at the top, b to f follow clockwise, and g is in the middle.
_DIGITS = (
    *("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc"),
    *("abcdefg", "abcdfg", "abcefg", "cdefg", "adef", "bcdeg", "adefg", "aefg"),
)


def _table(inputs: Sequence[str], outputs: dict[str, Bits], care: Bits | None = None) -> TruthTable:
    """Makes a table from each output's column. `care` marks the rows that matter, by default all."""
    values = np.column_stack(list(outputs.values()))
    cared = np.ones_like(values) if care is None else np.column_stack([care] * len(outputs))
    return TruthTable(tuple(inputs), tuple(outputs), values & cared, cared)


def _gates(**outputs: str) -> TruthTable:
    """Makes a table of the inputs a and b, in which each output is the gate that its keyword names."""
    return _table("ab", {name: GATES[gate](*all_rows(2).T) for name, gate in outputs.items()})


def starter_kit() -> TruthTable:
    """Returns the table that is used when no spec is given: AND, OR and XOR of a and b, and NOT a."""
    a, b = all_rows(2).T
    return _table("ab", {"a_and_b": a & b, "a_or_b": a | b, "not_a": ~a, "a_xor_b": a ^ b})


def _full_adder() -> TruthTable:
    total = all_rows(3).sum(axis=1)
    return _table(["a", "b", "cin"], {"sum": total % 2 == 1, "cout": total >= 2})


def _seven_segment(digit_count: int) -> TruthTable:
    segments = {segment: np.array([segment in lit for lit in _DIGITS]) for segment in "abcdefg"}
    return _table(numbered_bits("d", 4), segments, care=np.arange(16) < digit_count)


def _majority(size: int) -> TruthTable:
    return _table(ascii_lowercase[:size], {"y": 2 * all_rows(size).sum(axis=1) > size})


def _parity(size: int) -> TruthTable:
    return _table(ascii_lowercase[:size], {"y": all_rows(size).sum(axis=1) % 2 == 1})


def _comparator(width: int) -> TruthTable:
    a, b = np.divmod(np.arange(4**width), 2**width)
    return _table(numbered_bits("a", width) + numbered_bits("b", width), {"y": a > b})


def _adder(width: int) -> TruthTable:
    a, b = np.divmod(np.arange(4**width), 2**width)
    outputs = dict(zip(["cout", *numbered_bits("s", width)], row_bits(a + b, width + 1).T, strict=True))
    return _table(numbered_bits("a", width) + numbered_bits("b", width), outputs)


def _mux(size: int) -> TruthTable:
    width = (size - 1).bit_length()
    rows = all_rows(width + size)
    chosen = row_numbers(rows[:, :width])
    inputs = numbered_bits("s", width) + [f"d{number}" for number in range(size)]
    return _table(inputs, {"y": rows[np.arange(len(rows)), width + chosen % size]}, care=chosen < size)


def _moore(
    inputs: Sequence[str], outputs: Sequence[str], states: Sequence[str], successors: Integers, shown: Bits
) -> Machine:
    """Makes a machine whose outputs depend only on its state. `shown` gives them as states × outputs."""
    values = shown[:, None].repeat(1 << len(inputs), 1)
    return Machine(tuple(inputs), tuple(outputs), tuple(states), successors, values, np.ones_like(values))


def _register(
    inputs: Sequence[str], bits: Sequence[str], step: Callable[[Integers, Integers], Integers]
) -> Machine:
    """Makes a machine whose outputs are its state bits.

    `step` takes the number of the state and that of the row of inputs, and returns that of the next state.
    """
    codes, (states, rows) = all_rows(len(bits)), np.indices((1 << len(bits), 1 << len(inputs)))
    names = [f"{state:0{len(bits)}b}" for state in range(len(codes))]
    machine = _moore(inputs, bits, names, step(states, rows), codes)
    return replace(machine, codes=dict(zip(bits, codes.T, strict=True)))


def _counter(width: int) -> Machine:
    return _register((), numbered_bits("q", width), lambda q, _: (q + 1) % 2**width)


def _shift_register(width: int) -> Machine:
    return _register("d", numbered_bits("q", width), lambda q, d: (2 * q + d) % 2**width)


def _set_or_reset(inputs: str, both: Callable[[Integers], Integers | int]) -> Machine:
    """Makes a flip-flop whose inputs set it and reset it. `both` gives its next state if both are on."""
    return _register(inputs, "q", lambda q, row: np.select([row == 0, row < 3], [q, row - 1], both(q)))


def _traffic_light() -> Machine:
    lamps = np.array([[1, 0, 0], [1, 1, 0], [0, 0, 1], [0, 1, 0]], np.bool_)
    states = ("stop", "ready", "go", "slow")
    return _moore((), ("red", "amber", "green"), states, np.array([[1], [2], [3], [0]]), lamps)


def _detector(pattern: str) -> Machine:
    """Makes a machine that signals each match of the pattern in its input, even if matches overlap.

    Its state is the longest prefix of the pattern that the input has ended with.
    """
    seen = [pattern[:length] for length in range(len(pattern) + 1)]
    successors = [
        [max(len(each) for each in seen if (state + bit).endswith(each)) for bit in "01"] for state in seen
    ]
    found = np.array([[state == pattern] for state in seen])
    return _moore("x", "y", [f"saw {state or 'nothing'}" for state in seen], np.array(successors), found)


_TABLES: dict[str, Callable[[], TruthTable]] = {
    **{name: partial(_gates, y=name) for name in GATES},
    "not": lambda: _table("a", {"y": np.array([True, False])}),
    "starter": starter_kit,
    "half-adder": lambda: _gates(sum="xor", carry="and"),
    "full-adder": _full_adder,
    "seven-segment": lambda: _seven_segment(10),
    "seven-segment-hex": lambda: _seven_segment(16),
}
# Each family has the function that makes it, and its least and greatest N.
_TABLE_FAMILIES: dict[str, tuple[Callable[[int], TruthTable], int, int]] = {
    "majority": (_majority, 1, MAX_INPUTS),
    "parity": (_parity, 1, MAX_INPUTS),
    "comparator": (_comparator, 1, MAX_INPUTS // 2),
    "adder": (_adder, 1, MAX_INPUTS // 2),
    "mux": (_mux, 2, 12),  # The largest has 12 data inputs and 4 that select.
}
_MACHINES: dict[str, Callable[[], Machine]] = {
    "sr-latch": lambda: _set_or_reset("sr", both=lambda _: UNSPECIFIED),
    "d-flip-flop": lambda: _register("d", "q", lambda _, d: d),
    "jk-flip-flop": lambda: _set_or_reset("jk", both=lambda q: 1 - q),
    "traffic-light": _traffic_light,
}
_MACHINE_FAMILIES = {"counter": _counter, "shift-register": _shift_register}
BUILT_IN_NAMES = (*_TABLES, *(f"{family}:N" for family in _TABLE_FAMILIES))
BUILT_IN_NAMES += (*_MACHINES, *(f"{family}:N" for family in _MACHINE_FAMILIES), "detector:1011")


def built_in(name: str) -> TruthTable | Machine | None:
    """Returns the table or machine of that name, or None if there is none.

    Case is ignored, and an underscore counts as a hyphen. Raises InputError if a family such as adder:N is
    given a size that it does not have.
    """
    name = name.strip().lower().replace("_", "-")
    if name in _TABLES:
        return _TABLES[name]()
    family, _, size = name.partition(":")
    if family not in _TABLE_FAMILIES:
        return built_in_machine(name)
    make, least, most = _TABLE_FAMILIES[family]
    if size not in map(str, range(least, most + 1)):
        raise InputError(
            f"{family}:N takes an N from {least} to {most}, as in {family}:4. "
            f"The limit is {MAX_INPUTS} inputs."
        )
    return make(int(size))


def built_in_machine(name: str) -> Machine | None:
    """Returns the machine of exactly that name, or None. Raises InputError for a bad size or pattern."""
    family, _, rest = name.partition(":")
    if family == "detector":
        if not re.fullmatch(f"[01]{{1,{_LONGEST_PATTERN}}}", rest):
            raise InputError(
                f"a detector takes a pattern of up to {_LONGEST_PATTERN} bits, as in detector:1011."
            )
        return _detector(rest)
    if family in _MACHINE_FAMILIES:
        if rest not in map(str, range(1, _MOST_BITS + 1)):
            raise InputError(
                f"{family}:N takes an N from 1 to {_MOST_BITS} bits, as in {family}:4. "
                f"More would be too many states."
            )
        return _MACHINE_FAMILIES[family](int(rest))
    return _MACHINES[name]() if name in _MACHINES else None
