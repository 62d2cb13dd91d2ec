"""The tables that have a name, such as xor and adder:4."""

from collections.abc import Callable, Sequence
from string import ascii_lowercase

import numpy as np

from nnembed.core.errors import InputError
from nnembed.core.machine import Machine
from nnembed.core.problem import MAX_INPUTS, Bits, TruthTable, all_rows, row_bits, row_numbers
from nnembed.formats.machines.built_in import MACHINE_NAMES, built_in_machine

# The segments that each digit lights. Segment a is at the top, b to f follow clockwise, g is in the middle.
_DIGITS = (
    *("abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc"),
    *("abcdefg", "abcdfg", "abcefg", "cdefg", "adef", "bcdeg", "adefg", "aefg"),
)


def _table(inputs: Sequence[str], outputs: dict[str, Bits], care: Bits | None = None) -> TruthTable:
    values = np.column_stack(list(outputs.values()))
    cared = np.ones_like(values) if care is None else np.column_stack([care] * len(outputs))
    return TruthTable(tuple(inputs), tuple(outputs), values & cared, cared)


def _bus(name: str, width: int) -> list[str]:
    return [f"{name}{bit}" for bit in reversed(range(width))]


def _gate(function: Callable[[Bits, Bits], Bits]) -> Callable[[], TruthTable]:
    return lambda: _table("ab", {"y": function(*all_rows(2).T)})


def starter_kit() -> TruthTable:
    a, b = all_rows(2).T
    return _table("ab", {"a_and_b": a & b, "a_or_b": a | b, "not_a": ~a, "a_xor_b": a ^ b})


def _half_adder() -> TruthTable:
    a, b = all_rows(2).T
    return _table("ab", {"sum": a ^ b, "carry": a & b})


def _full_adder() -> TruthTable:
    total = all_rows(3).sum(axis=1)
    return _table(["a", "b", "cin"], {"sum": total % 2 == 1, "cout": total >= 2})


def _seven_segment(digit_count: int) -> TruthTable:
    segments = {segment: np.array([segment in lit for lit in _DIGITS]) for segment in "abcdefg"}
    return _table(_bus("d", 4), segments, care=np.arange(16) < digit_count)


def _majority(size: int) -> TruthTable:
    return _table(ascii_lowercase[:size], {"y": 2 * all_rows(size).sum(axis=1) > size})


def _parity(size: int) -> TruthTable:
    return _table(ascii_lowercase[:size], {"y": all_rows(size).sum(axis=1) % 2 == 1})


def _comparator(width: int) -> TruthTable:
    a, b = np.divmod(np.arange(4**width), 2**width)
    return _table(_bus("a", width) + _bus("b", width), {"y": a > b})


def _adder(width: int) -> TruthTable:
    a, b = np.divmod(np.arange(4**width), 2**width)
    outputs = dict(zip(["cout", *_bus("s", width)], row_bits(a + b, width + 1).T, strict=True))
    return _table(_bus("a", width) + _bus("b", width), outputs)


def _mux(size: int) -> TruthTable:
    width = (size - 1).bit_length()
    rows = all_rows(width + size)
    chosen = row_numbers(rows[:, :width])
    inputs = _bus("s", width) + [f"d{number}" for number in range(size)]
    return _table(inputs, {"y": rows[np.arange(len(rows)), width + chosen % size]}, care=chosen < size)


_FIXED: dict[str, Callable[[], TruthTable]] = {
    "and": _gate(lambda a, b: a & b),
    "or": _gate(lambda a, b: a | b),
    "nand": _gate(lambda a, b: ~(a & b)),
    "nor": _gate(lambda a, b: ~(a | b)),
    "xor": _gate(lambda a, b: a ^ b),
    "xnor": _gate(lambda a, b: ~(a ^ b)),
    "not": lambda: _table("a", {"y": np.array([True, False])}),
    "starter": starter_kit,
    "half-adder": _half_adder,
    "full-adder": _full_adder,
    "seven-segment": lambda: _seven_segment(10),
    "seven-segment-hex": lambda: _seven_segment(16),
}
# Each family with its least and greatest N.
_FAMILIES: dict[str, tuple[Callable[[int], TruthTable], int, int]] = {
    "majority": (_majority, 1, MAX_INPUTS),
    "parity": (_parity, 1, MAX_INPUTS),
    "comparator": (_comparator, 1, MAX_INPUTS // 2),
    "adder": (_adder, 1, MAX_INPUTS // 2),
    "mux": (_mux, 2, 12),  # 12 data inputs and 4 that select
}
BUILT_IN_NAMES = (*_FIXED, *(f"{family}:N" for family in _FAMILIES), *MACHINE_NAMES)


def built_in(name: str) -> TruthTable | Machine | None:
    """The table or machine of that name, if there is one."""
    name = name.strip().lower().replace("_", "-")
    if name in _FIXED:
        return _FIXED[name]()
    family, _, size = name.partition(":")
    if family not in _FAMILIES:
        return built_in_machine(name)
    make, least, most = _FAMILIES[family]
    if size not in map(str, range(least, most + 1)):
        raise InputError(
            f"{family}:N takes an N from {least} to {most}, as in {family}:4. "
            f"The limit is {MAX_INPUTS} inputs."
        )
    return make(int(size))
