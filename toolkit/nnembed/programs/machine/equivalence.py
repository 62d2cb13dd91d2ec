"""Finds out which states of a machine can be told apart, and merges those that cannot."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nnembed.core.machine import UNSPECIFIED, Machine
from nnembed.core.problem import Bits, Integers


def minimize(machine: Machine) -> Machine:
    """Returns the machine with its equivalent states merged. With no don't-cares, no smaller one exists.

    States are merged only if their don't-cares are the same too.
    """
    asked = np.packbits(np.concatenate([machine.values, machine.care], 1).reshape(len(machine.states), -1), 1)
    groups = _numbered(asked)
    while True:
        finer = _numbered(np.column_stack([groups, np.append(groups, UNSPECIFIED)[machine.successors]]))
        if finer.max() == groups.max():
            break
        groups = finer
    members = [np.flatnonzero(groups == group).tolist() for group in range(groups.max() + 1)]
    firsts = [group[0] for group in members]
    merged = merge_states(machine, members, np.append(groups, UNSPECIFIED)[machine.successors[firsts]])
    return replace(merged, codes={name: bits[firsts] for name, bits in machine.codes.items()})


def merge_states(machine: Machine, members: Sequence[list[int]], successors: Integers) -> Machine:
    """Returns a machine with one state for each group in `members`, which lead to `successors`.

    A merged state has its first member's name, and the outputs that any member asks for. Codes are dropped.
    """
    return replace(
        machine,
        states=tuple(machine.states[group[0]] for group in members),
        successors=successors,
        values=np.array([machine.values[group].any(axis=0) for group in members]),
        care=np.array([machine.care[group].any(axis=0) for group in members]),
        codes={},
    )


def separation(machine: Machine) -> tuple[Integers, Bits]:
    """Finds the shortest inputs that make each pair of states give different outputs.

    Returns two arrays of states × states. One has the first row of those inputs, or -1 if no inputs tell the
    pair apart. The other says whether that row shows the difference at once, with no tick.
    """
    on, off = machine.values, machine.care & ~machine.values
    clash = np.einsum("sro,tro->str", on, off)
    clash = clash | clash.transpose(1, 0, 2)
    at_once = clash.any(axis=2)
    first_rows, is_apart = np.full(at_once.shape, -1), np.zeros_like(at_once)
    while (is_new := clash.any(axis=2) & ~is_apart).any():
        first_rows[is_new], is_apart = clash[is_new].argmax(axis=1), is_apart | is_new
        # A row also tells two states apart if it leads them to two that are. The padding is for UNSPECIFIED.
        clash = np.pad(is_apart, (0, 1))[machine.successors[:, None], machine.successors]
    return first_rows, at_once


def _numbered(lines: NDArray[Any]) -> Integers:
    """Returns a number for each line. Equal lines get the same, counting up in the order of appearance."""
    numbers: dict[bytes, int] = {}
    return np.array([numbers.setdefault(line.tobytes(), len(numbers)) for line in lines])
